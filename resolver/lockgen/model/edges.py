"""Finding where a fault ends among a package's releases, with as few tries as possible.

The search assumes that the fault has no gaps. Whatever it leads to is checked in its turn.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lockgen.model.releases import Release


class Edge(NamedTuple):
    last_faulty: Release
    first_free: Release | None
    """None where the fault lasts to the end of the path."""


def find_edge(
    faulty: Release,
    path: Sequence[Release],
    is_free: Callable[[Release], bool | None],
    *,
    ends_free: bool = False,
) -> Edge:
    """The two neighbours between which the fault ends, on a path that leads away from `faulty`.

    It takes ever longer strides until a release is free, and then narrows the rest down. With
    `ends_free`, the last release is known to be free. `is_free` gives None for a release that it
    cannot judge, which is then left out.
    """
    releases = [faulty, *path]
    low, high, stride = 0, len(releases) - ends_free, 1
    while low + 1 < high:
        is_striding = high == len(releases)
        position = min(low + stride, high - 1) if is_striding else next_to_try(releases, low, high)
        verdict = is_free(releases[position])
        if verdict is None:
            del releases[position]
            high -= 1
        elif verdict:
            high = position
        else:
            low, stride = position, stride * 2
    return Edge(releases[low], releases[high] if high < len(releases) else None)


def next_to_try(releases: Sequence[Release], low: int, high: int) -> int:
    """The most telling position strictly between two that differ.

    Most faults come or go with a new major version or series, so those boundaries come first.
    """
    for parts in (1, 2):
        starts = [
            position
            for position in range(low + 1, high + 1)
            if series(releases[position])[:parts] != series(releases[position - 1])[:parts]
        ]
        if inner := [position for position in starts if position != high]:
            return inner[len(inner) // 2]
        if starts:
            return high - 1
    return (low + high + 1) // 2


def series(release: Release) -> tuple[int, ...]:
    """The major and minor version."""
    return release.version.release[:2]


def range_between(first: Release, second: Release) -> str:
    """A requirement that covers two releases of one package, and all between them."""
    low, high = sorted([first.version, second.version])
    if low == high:
        return f"{first.name}=={low.public}"
    return f"{first.name}>={low.public},<={high.public}"
