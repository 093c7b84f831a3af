"""Modules that a release imports without declaring them, since they once came anyway."""

from collections.abc import Iterator
from datetime import date
from functools import partial

from packaging.utils import canonicalize_name
from packaging.version import Version

from lockgen.checks.check import Check, each_release, only, wheel_finding
from lockgen.checks.dependency_names import IMPORTS_QUESTION, import_errors
from lockgen.checks.drift import requested_and_drifted
from lockgen.checks.packages import has_an_edition
from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import TOO_MUCH_CODE, too_large
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.rules.exercises import built_in_exercise
from lockgen.rules.findings import Gap, Outcome
from lockgen.rules.modules import known_distribution, known_modules
from lockgen.rules.rule import Case

# By then, most maintainers had met a Python 3.12 environment with no setuptools.
_LAST_DAY_INSPECTED = date(2025, 6, 30)
_MOST_BYTES = 4 * 2**20
_REMOVED_IN = {
    "3.12": ("asynchat", "asyncore", "distutils"),
    "3.13": ("aifc", "audioop", "cgi", "chunk", "imghdr", "pipes", "sunau"),
}


def _read_ahead(pinned: Pinned) -> None:
    for release in _suspects(pinned):
        if not _why_unread(pinned, release):
            pinned.facts.ahead(partial(pinned.imports, release))


def _find(pinned: Pinned) -> Iterator[Outcome]:
    return each_release(pinned, _suspects(pinned), _inspect, "imports", IMPORTS_QUESTION)


def _suspects(pinned: Pinned) -> Iterator[Release]:
    """Only what the user asked for is certain to be imported. An image has its own setuptools."""
    if pinned.target.image or pinned.target.fixed:
        return
    for release in pinned.installed_over_the_image:
        if release.name in pinned.requested and release.files[0].is_wheel:
            is_old = (release.uploaded or date.max) <= _LAST_DAY_INSPECTED
            if is_old or release in requested_and_drifted(pinned) or _lacks_a_need(pinned, release):
                yield release


def _why_unread(pinned: Pinned, release: Release) -> str | None:
    is_read_anyway = release in requested_and_drifted(pinned)
    return None if is_read_anyway else too_large(release, _MOST_BYTES)


def _lacks_a_need(pinned: Pinned, release: Release) -> bool:
    """Its exercise names what it leaves to the user, as skorch does torch, in new releases too."""
    exercise = built_in_exercise(release.name)
    return bool(exercise and set(exercise.needs) - pinned.pins.keys())


def _inspect(pinned: Pinned, release: Release) -> Iterator[Outcome]:
    if cause := _why_unread(pinned, release):
        yield Gap("imports", (release.name,), IMPORTS_QUESTION, cause)
        return
    if not pinned.imports(release).is_whole:
        yield Gap("imports", (release.name,), IMPORTS_QUESTION, TOO_MUCH_CODE)
    python = pinned.request.interpreter.version
    gone = {
        module: known_distribution(module) or module
        for since, modules in _REMOVED_IN.items()
        for module in modules
        if python >= Version(since)
    }
    gone |= {"pkg_resources": "setuptools<82"}
    # Under any other name, some other locked package could provide the module.
    gone |= {m: d for m, d in known_modules().items() if canonicalize_name(m) == d}
    versions = {name: pin.version for name, pin in pinned.pins.items()}
    installed = {**pinned.request.image, **versions}
    modules = [m for m in pinned.imports(release).modules if not has_an_edition(m, installed)]
    used = [m for m in modules if m in gone and Case((), (gone[m],)).broken_by(installed)]
    needed = {gone[m] for m in used} - ({"setuptools"} if "pkg_resources" in used else set())
    case = Case(only(release).packages, tuple(sorted(needed)))
    if needed:
        reason = f"{release} imports {listed(used)}, which it does not declare."
        yield wheel_finding(
            "imports", release, case, reason, strength="steer", symptom=import_errors(used)
        )


CHECK = Check(_find, _read_ahead)
