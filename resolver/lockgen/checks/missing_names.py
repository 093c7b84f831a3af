"""A package that imports a name which the locked release of its dependency does not have."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from lockgen.checks.check import Check, each_release, wheel_finding
from lockgen.checks.dependency_names import (
    IMPORTS_QUESTION,
    by_owner,
    distribution_of,
    first_of,
    import_errors,
    lost_names,
    nearest_with,
)
from lockgen.checks.drift import far_apart, has_drifted, requested_and_drifted, why_unread
from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import TOO_MUCH_CODE, Unreadable
from lockgen.model.releases import Release
from lockgen.rules.findings import Finding, Gap, Outcome
from lockgen.rules.rule import Case


def _read_ahead(pinned: Pinned) -> None:
    for release in requested_and_drifted(pinned):
        pinned.facts.ahead(partial(_look_up_ahead, pinned, release))


def _find(pinned: Pinned) -> Iterator[Outcome]:
    """What the user asked for is certain to be imported, and so is whatever that imports."""
    reached = [pin for pin in pinned.installed_over_the_image if pin.name in pinned.requested]
    seen: set[Release] = set()
    while reached:
        seen.update(reached)
        drifted = [release for release in reached if has_drifted(pinned, release)]
        for release in reached:
            if release in drifted:
                pinned.facts.ahead(partial(_look_up_ahead, pinned, release))
            if cause := why_unread(pinned, release):
                yield Gap("names", (release.name,), IMPORTS_QUESTION, cause)
        found = list(each_release(pinned, drifted, _inspect, "names", IMPORTS_QUESTION))
        yield from found
        if pinned.must_move(found):
            return
        reached = [each for each in _imported_by(pinned, drifted) if each not in seen]


def _look_up_ahead(pinned: Pinned, release: Release) -> None:
    for dependency, names in _names_by_dependency(pinned, release).items():
        pinned.facts.ahead(partial(pinned.facts.missing_names, dependency, names))


def _names_by_dependency(pinned: Pinned, release: Release) -> dict[Release, list[str]]:
    others = far_apart(pinned, release, pinned.installed_over_the_image)
    return by_owner(pinned.imports(release).names, others)


def _imported_by(pinned: Pinned, releases: Sequence[Release]) -> list[Release]:
    imported: dict[Release, None] = {}
    for release in releases:
        with suppress(Unreadable):  # `_inspect` has given the gap
            names = set(map(distribution_of, pinned.imports(release).names))
            pins = (pin for pin in pinned.installed_over_the_image if pin.name in names)
            imported |= dict.fromkeys(pins)
    return list(imported)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Outcome]:
    is_whole = pinned.imports(release).is_whole
    for dependency, names in _names_by_dependency(pinned, release).items():
        is_whole &= pinned.facts.looked_up(dependency, names).is_whole
        yield from _compare(pinned, release, dependency, names)
    if not is_whole:
        yield Gap("names", (release.name,), IMPORTS_QUESTION, TOO_MUCH_CODE)


def _compare(
    pinned: Pinned, release: Release, dependency: Release, names: Sequence[str]
) -> Iterator[Finding]:
    lost, path = lost_names(pinned, release, dependency, names)
    if not lost:
        return

    def needs_one(other: Release) -> bool:
        return not set(lost).isdisjoint(pinned.facts.imports(other).names)

    _, lacking = nearest_with(pinned, dependency, lost, path)
    was_removed = path[-1].version < dependency.version
    if was_removed:
        users, mover = f"{release.name}<={release.version.public}", dependency.name
    else:
        users, mover = pinned.span(release, needs_one).requirement, release.name
    yield wheel_finding(
        "names",
        release,
        Case((users, lacking)),
        f"{release} imports {first_of(lost)}, which {dependency} does not have.",
        beside=dependency.name,
        strength="steer",
        symptom=import_errors(lost),
        gives_way=mover,
        is_shown_to_work=was_removed,
    )


CHECK = Check(_find, _read_ahead)
