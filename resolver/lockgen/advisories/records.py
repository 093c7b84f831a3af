"""OSV's records, and which releases each of them affects."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

ECOSYSTEM = "PyPI"
_EARLIEST = Version("0.dev0")
# A version that ends one span and starts the next is affected.
_EDGE_ORDER = {"fixed": 0, "introduced": 1, "last_affected": 2}
_LETTERED = re.compile(r"(v?\d+(?:\.\d+)+|\d{4})[a-z]+\d*", re.IGNORECASE)


class _Range(msgspec.Struct, frozen=True):
    type: str
    events: list[dict[str, str]] = []

    def texts(self, kind: str) -> list[str]:
        """A range of git commits says nothing about versions."""
        return [event[kind] for event in self.events if kind in event and self.type != "GIT"]

    def unreadable(self) -> list[str]:
        return [text for kind in _EDGE_ORDER for text in self.texts(kind) if not _parsed(text)]

    def edges(self) -> list[tuple[Version, str]]:
        """In order, and as wide as an unreadable edge leaves possible."""
        edges = []
        for kind in _EDGE_ORDER:
            for text in self.texts(kind):
                if text != "0" and (version := _parsed(text)):
                    edges.append((version, kind))
                elif kind == "introduced":
                    edges.append((_EARLIEST, kind))
        return sorted(edges, key=lambda edge: (edge[0], _EDGE_ORDER[edge[1]]))

    def holds(self, version: Version) -> bool:
        # "*" is no version, and stands for no limit.
        limits = [_parsed(text) for text in self.texts("limit")]
        if limits and all(limit and version >= limit for limit in limits):
            return False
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

    def holds(self, version: Version) -> bool:
        """The list of versions stands in for a range that cannot be read."""
        ranges = [each for each in self.ranges if not (self.versions and each.unreadable())]
        return any(each.holds(version) for each in ranges) or version in map(_parsed, self.versions)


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
        return any(entry.holds(version) for package, entry in self.entries() if package == name)

    def doubt(self, name: str, version: Version) -> str | None:
        """An edge that is no version, where only that keeps `affects` from being certain."""
        version, edge = Version(version.public), None
        for package, entry in self.entries():
            if package != name or not entry.holds(version):
                continue
            holding = [each.unreadable() for each in entry.ranges if each.holds(version)]
            if entry.versions or not all(holding):
                return None
            edge = holding[0][0]
        return edge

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
    """The release that a text names. `2.6.0-cu124` and `2.6.0+cu124` are builds of 2.6.0."""
    ends = [separator.start() for separator in re.finditer(r"[-+_.~ ]", text)]
    for end in reversed([*ends, len(text)]):
        try:
            return Version(Version(text[:end]).public)
        except InvalidVersion:
            if lettered := _LETTERED.fullmatch(text[:end]):
                return Version(lettered[1])
    return None
