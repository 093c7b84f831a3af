"""Modules that a release imports without declaring them, since they once came anyway."""

from collections.abc import Iterator
from datetime import date

from packaging.utils import canonicalize_name
from packaging.version import Version

from lockgen.derived.packages import has_an_edition
from lockgen.derived.pinned import Pinned, derived_rule, only
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.rules.exercises import built_in_exercise
from lockgen.rules.modules import known_distribution, known_modules
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase

# By then, most maintainers had met a Python 3.12 environment with no setuptools.
_LAST_DAY_INSPECTED = date(2025, 6, 30)
_MOST_BYTES = 4 * 2**20
_REMOVED_IN = {
    "3.12": ("asynchat", "asyncore", "distutils"),
    "3.13": ("aifc", "audioop", "cgi", "chunk", "imghdr", "pipes", "sunau"),
}


def could_import_a_removed_module(pinned: Pinned, release: Release) -> bool:
    """Only what the user asked for is certain to be imported. An image has its own setuptools."""
    file, target = release.files[0], pinned.target
    return (
        release.name in pinned.requested
        and (
            (release.uploaded or date.max) <= _LAST_DAY_INSPECTED or _lacks_a_need(pinned, release)
        )
        and file.is_wheel
        and 0 < (file.size or 0) <= _MOST_BYTES
        and not (target.image or target.fixed)
    )


def _lacks_a_need(pinned: Pinned, release: Release) -> bool:
    """Its exercise names what it leaves to the user, as skorch does torch, in new releases too."""
    exercise = built_in_exercise(release.name)
    return bool(exercise and set(exercise.needs) - pinned.pins.keys())


def import_rules(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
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
        yield derived_rule("imports", release, case, reason, strength="soft")
