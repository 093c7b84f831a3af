"""Settings such as uv's `exclude-newer`, which rule out the files uploaded after some moment."""

import re
from datetime import UTC, date, datetime, timedelta

import msgspec

from lockgen.model.errors import BadInput, Place

_UNITS = {
    "weeks": ("w", "wk", "wks", "week", "weeks"),
    "days": ("d", "day", "days"),
    "hours": ("h", "hr", "hrs", "hour", "hours"),
    "minutes": ("m", "min", "mins", "minute", "minutes"),
    "seconds": ("s", "sec", "secs", "second", "seconds"),
}
_UNIT_OF = {spelling: unit for unit, spellings in _UNITS.items() for spelling in spellings}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) *([a-z]+)[, ]*")
_ISO_DURATION = re.compile(r"p((?:\d+[wd])*)(?:t((?:[\d.]+[hms])+))?")


class DateLimit(msgspec.Struct, frozen=True):
    """What one tool's settings say. None stands for no limit."""

    place: Place
    default: datetime | None
    packages: dict[str, datetime | None] = {}
    indexes: dict[str, datetime | None] = {}
    admits_undated: bool = False
    """The user's own tool lets a file pass whose index gives no upload time."""

    def admits(self, name: str, page_url: str, uploaded: str | None) -> bool | None:
        """None where the file would need an upload time, and has none."""
        cutoff = self._cutoff(name, page_url)
        if cutoff is None:
            return True
        try:
            return _timestamp(uploaded or "") < cutoff
        except ValueError:
            return self.admits_undated or None

    def _cutoff(self, name: str, page_url: str) -> datetime | None:
        if name in self.packages:
            return self.packages[name]
        for index, cutoff in self.indexes.items():
            if f"{page_url}/".startswith(index.rstrip("/") + "/"):
                return cutoff
        return self.default


def parse_cutoff(value: object, place: Place, *, includes_day: bool = True) -> datetime | None:
    """A date counts in UTC, so that every host gives the same lock.

    uv takes a bare date to include that day, and pip and PDM do not.
    """
    text = str(value).strip()
    if value is None or text.lower() == "false":
        return None
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            day = date.fromisoformat(text) + timedelta(days=includes_day)
            return _timestamp(day.isoformat())
        if re.match(r"\d{4}-", text):
            return _timestamp(text.upper())
        return datetime.now(UTC) - _duration(text.lower())
    except (ValueError, OverflowError):
        raise BadInput(
            f"{text!r} is not a date, a time or a duration",
            'write it like "2024-09-01", "2024-09-01T12:00:00Z" or "30 days"',
            place=place,
        ) from None


def _timestamp(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _duration(text: str) -> timedelta:
    text = text.lstrip("+-").removesuffix(" ago")
    if iso := _ISO_DURATION.fullmatch(text):
        text = iso[1] + (iso[2] or "")
    amounts = _AMOUNT.findall(text)
    if not amounts or _AMOUNT.sub("", text) or any(unit not in _UNIT_OF for _, unit in amounts):
        raise ValueError(text)
    return timedelta(**{_UNIT_OF[unit]: float(number) for number, unit in amounts})
