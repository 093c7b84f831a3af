"""Metadata cannot have foreseen a major release that came years after it."""

from collections.abc import Iterator
from datetime import date, timedelta

from lockgen.checks.check import Check
from lockgen.checks.pinned import Pinned
from lockgen.model.releases import Release
from lockgen.model.text import some_of
from lockgen.rules.findings import Finding, note
from lockgen.solver.request import Provider

UNTRIED = "untried"
"""The kind of this finding, which a verification answers."""
_YEARS_BEHIND = timedelta(days=730)


def _find(pinned: Pinned) -> Iterator[Finding]:
    behind: dict[str, str] = {}
    later: dict[Release, None] = {}
    for name, pin in pinned.pins.items():
        if not (name in pinned.requested and pin.uploaded and pin.origin == "index"):
            continue
        for dependency in pinned.dependencies(pin):
            other = pinned.pins.get(dependency.name)
            if other and _is_a_later_major(pinned.provider, other, pin.uploaded):
                behind[name] = f"{pin} ({pin.uploaded.year})"
                later[other] = None
    if behind:
        text = (
            f"{some_of(behind.values())} came years before {some_of(map(str, later), 3)}, and "
            "nothing has shown that they work together; --verify tries them"
        )
        yield note(UNTRIED, text, *behind)


def _is_a_later_major(provider: Provider, release: Release, day: date) -> bool:
    major = release.version.major
    # A version that is a year or a date has no majors.
    if not 0 < major < 1000 or (release.uploaded or date.min) < day + _YEARS_BEHIND:
        return False
    first = min(each for each in provider.versions(release.name) if each.major == major)
    return (provider.release(release.name, first).uploaded or date.min) > day


CHECK = Check(_find, steers=False)
