"""Searching a package's versions, newest first, without looking at each of its hundreds."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from typing import overload

from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import Version

parse_version = cache(Version)


class UnparsedVersions(Sequence[Version]):
    """Each text is parsed when it is first looked at."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[Version]:
        return map(parse_version, self._texts)

    @overload
    def __getitem__(self, index: int) -> Version: ...

    @overload
    def __getitem__(self, index: slice) -> list[Version]: ...

    def __getitem__(self, index: int | slice) -> Version | list[Version]:
        if isinstance(index, slice):
            return list(map(parse_version, self._texts[index]))
        return parse_version(self._texts[index])


def newer_than(versions: Sequence[Version], version: Version) -> Sequence[Version]:
    """The start of `versions`, which are newest first, up to that version."""
    return versions[: _count_newer(versions, version)]


def position(versions: Sequence[Version], version: Version) -> int | None:
    """The index of a version in `versions`, which are newest first. None if it is absent."""
    found = _count_newer(versions, version)
    return found if found < len(versions) and versions[found] == version else None


def allowed_bits(versions: Sequence[Version], specifier: SpecifierSet) -> int:
    """Bit n is set where the specifier allows `versions[n]`, be that a pre-release or not."""
    bits = (1 << len(versions)) - 1
    for clause in specifier:
        bits &= _allowed_by(versions, clause)
    return bits


def _allowed_by(versions: Sequence[Version], clause: Specifier) -> int:
    """But for `===`, what a clause allows or rules out is one unbroken run of versions."""
    operator, end = clause.operator, len(versions)
    if operator == "===":
        return sum(clause.contains(each, True) << n for n, each in enumerate(versions))

    def is_inside(version: Version) -> bool:
        return clause.contains(version, prereleases=True) != (operator == "!=")

    if operator in (">", ">="):
        return (1 << bisect_left(versions, True, key=lambda each: not is_inside(each))) - 1
    if operator in ("==", "!=", "~="):
        lowest = parse_version(clause.version.replace(".*", ".dev0"))
        end = bisect_left(versions, True, key=lowest.__gt__)
    run = (1 << end) - (1 << bisect_left(versions, True, hi=end, key=is_inside))
    return ~run if operator == "!=" else run


def _count_newer(versions: Sequence[Version], version: Version) -> int:
    # Most pins are the newest release.
    if versions and versions[0] <= version:
        return 0
    return bisect_left(versions, True, key=version.__ge__)
