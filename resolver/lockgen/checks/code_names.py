"""A name that the user's code imports, and that the locked release no longer has."""

from collections.abc import Iterator, Sequence
from functools import partial

from lockgen.checks.check import Check, each_release, wheel_finding
from lockgen.checks.dependency_names import by_owner
from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import TOO_MUCH_CODE
from lockgen.model.edges import find_edge
from lockgen.model.releases import Release
from lockgen.rules.findings import Gap, Outcome
from lockgen.rules.rule import Case

_QUESTION = "what your code imports from {}"


def _read_ahead(pinned: Pinned) -> None:
    for release, names in _names_by_package(pinned).items():
        pinned.facts.ahead(partial(pinned.facts.missing_names, release, names))


def _find(pinned: Pinned) -> Iterator[Outcome]:
    for release, names in _names_by_package(pinned).items():
        yield from each_release(pinned, [release], partial(_inspect, names), "code", _QUESTION)


def _names_by_package(pinned: Pinned) -> dict[Release, list[str]]:
    """An import in a function is left out, since nothing may call that function."""
    names = {
        ".".join(filter(None, (each.module, each.name)))
        for each in pinned.resources.code_imports
        if not each.is_in_function
    }
    wheels = (pin for pin in pinned.installed_over_the_image if pin.files[0].is_wheel)
    return by_owner(sorted(names), wheels)


def _inspect(names: Sequence[str], pinned: Pinned, release: Release) -> Iterator[Outcome]:
    """A name counts only if an older release is certain to have it."""
    facts, versions = pinned.facts, pinned.provider.versions(release.name)
    if not facts.looked_up(release, names).is_whole:
        yield Gap("code", (release.name,), _QUESTION, TOO_MUCH_CODE)
    if not (missing := facts.missing_names(release, names)):
        return
    older = (v for v in versions if v < release.version and not v.is_prerelease)
    path = list(pinned.wheels(release.name, older))

    def restored_by(other: Release) -> list[str]:
        lacking = facts.missing_names(other, missing, or_unknown=True)
        return [n for n in missing if not any(f"{n}.".startswith(f"{m}.") for m in lacking)]

    last, cure = find_edge(release, path, lambda other: bool(restored_by(other)))
    if cure is None:
        return
    lost = restored_by(cure)
    case = Case((f"{release.name}>={last.version.public},<={release.version.public}",))
    reason = f"Your code imports {lost[0]}, which {release} does not have."
    if newer := sorted({*facts.missing_names(cure, names)} - {*missing}):
        remedy = f"{cure} has it, but lacks {newer[0]}, so change the code."
        yield wheel_finding("code", release, case, reason, remedy=remedy, strength="advise")
    else:
        yield wheel_finding(
            "code",
            release,
            case,
            reason,
            strength="steer",
            gives_way=release.name,
            is_shown_to_work=True,
        )


CHECK = Check(_find, _read_ahead)
