"""OSV's records, and which releases each of them affects."""

from collections.abc import Iterable, Iterator
from datetime import datetime

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

ECOSYSTEM = "PyPI"
_EARLIEST = Version("0.dev0")


class _Range(msgspec.Struct, frozen=True):
    type: str
    events: list[dict[str, str]] = []

    def edges(self) -> list[tuple[Version, str]]:
        """In order. A range of git commits has none."""
        found = (
            (_EARLIEST if text == "0" else _parsed(text), kind)
            for event in self.events
            for kind, text in event.items()
            if self.type != "GIT"
        )
        # A version that ends one span and starts the next is affected.
        order = {"fixed": 0, "introduced": 1, "last_affected": 2}
        edges = [(version, kind) for version, kind in found if version and kind in order]
        return sorted(edges, key=lambda edge: (edge[0], order[edge[1]]))

    def holds(self, version: Version) -> bool:
        passed = [
            kind
            for edge, kind in self.edges()
            if edge < version or (edge == version and kind != "last_affected")
        ]
        return passed[-1:] == ["introduced"]


class _Package(msgspec.Struct, frozen=True):
    name: str = ""
    ecosystem: str = ""


class _Affected(msgspec.Struct, frozen=True):
    package: _Package = _Package()
    ranges: list[_Range] = []
    versions: list[str] = []


class Record(msgspec.Struct, frozen=True):
    id: str
    modified: datetime
    withdrawn: str | None = None
    aliases: list[str] | None = None
    summary: str = ""
    details: str = ""
    affected: list[_Affected] | None = None

    @property
    def ids(self) -> set[str]:
        return {self.id, *(self.aliases or ())}

    def entries(self) -> Iterator[tuple[str, _Affected]]:
        for each in self.affected or ():
            if each.package.ecosystem == ECOSYSTEM:
                yield canonicalize_name(each.package.name), each

    def affects(self, name: str, version: Version) -> bool:
        version = Version(version.public)
        return any(
            any(each.holds(version) for each in entry.ranges)
            or version in map(_parsed, entry.versions)
            for package, entry in self.entries()
            if package == name
        )

    def fixes(self, name: str) -> list[Version]:
        ranges = (r for package, entry in self.entries() if package == name for r in entry.ranges)
        return [version for each in ranges for version, kind in each.edges() if kind == "fixed"]


class Advisory(msgspec.Struct, frozen=True):
    """One vulnerability, which several databases may each have a record of."""

    records: list[Record]

    @property
    def id(self) -> str:
        return min((r.id for r in self.records), key=lambda id: (not id.startswith("PYSEC"), id))

    @property
    def ids(self) -> set[str]:
        return {id for record in self.records for id in record.ids}

    @property
    def summary(self) -> str:
        texts = (*(r.summary for r in self.records), *(r.details for r in self.records))
        return next(filter(None, texts), "")

    def affects(self, name: str, version: Version) -> bool:
        return any(record.affects(name, version) for record in self.records)

    def first_fix(self, name: str, after: Version) -> Version | None:
        fixes = (v for record in self.records for v in record.fixes(name) if v > after)
        return min((v for v in fixes if not self.affects(name, v)), default=None)


def merged(records: Iterable[Record]) -> list[Advisory]:
    """Withdrawn records are dropped, and those that share an alias become one."""
    advisories: list[Advisory] = []
    for record in (each for each in records if not each.withdrawn):
        same = [each for each in advisories if each.ids & record.ids]
        advisories = [each for each in advisories if each not in same]
        advisories.append(Advisory([record, *(r for each in same for r in each.records)]))
    return sorted(advisories, key=lambda each: each.id)


def _parsed(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None
