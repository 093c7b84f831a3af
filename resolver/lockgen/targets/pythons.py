"""Which Pythons there were on a day."""

from collections.abc import Collection, Iterable
from datetime import date, timedelta

from packaging.specifiers import SpecifierSet

# The newest whose standard library is described in `knowledge/`.
NEWEST_KNOWN = 13
OLDEST = 6
_RELEASED = {6: date(2016, 12, 23), 7: date(2018, 6, 27)}
# Few packages have wheels for a Python in its first months, and little code is written on it.
_TIME_TO_ARRIVE = timedelta(days=180)


def released(minor: int) -> date:
    """From 3.8 on there has been one every October."""
    return _RELEASED.get(minor) or date(2011 + minor, 10, 15)


def pythons_for(day: date) -> list[str]:
    """Every Python that lockgen supports: the day's own, the older ones, and then the newer."""
    minors = range(OLDEST, date.today().year - 2010)
    existing = [each for each in minors if released(each) <= date.today()]
    in_use = [e for e in existing if e <= NEWEST_KNOWN and released(e) + _TIME_TO_ARRIVE <= day]
    return [f"3.{each}" for each in (*reversed(in_use), *existing[len(in_use) :])]


def outside(ranges: Collection[str], pythons: Iterable[str]) -> list[str]:
    """Those of the Pythons that none of the ranges covers."""
    return [each for each in pythons if not any(each in SpecifierSet(text) for text in ranges)]
