"""A package that cannot be imported without one of several frameworks, and declares none."""

from collections.abc import Iterator

from packaging.specifiers import SpecifierSet

from lockgen.checks.check import Check, only, wheel_finding
from lockgen.checks.packages import has_an_edition, known_package
from lockgen.checks.pinned import Pinned
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.rules.findings import Finding
from lockgen.rules.rule import Case


def _find(pinned: Pinned) -> Iterator[Finding]:
    for release in pinned.pins.values():
        yield from _inspect(pinned, release)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Finding]:
    known, code = known_package(release.name), pinned.resources.code_names
    backends = [each for each in known.backends if release.version in SpecifierSet(each.releases)]
    if not (backends and (variable := known.backend_variable)):
        return
    default, *others = backends
    named = [each for each in backends if {variable, each.name} <= code.names]
    installed = {*pinned.pins, *pinned.requested, *pinned.request.image}
    present = [
        each
        for each in named or backends
        if each.name in installed or has_an_edition(each.name, installed)
    ]
    if not present:
        needed = (named or backends)[0]
        reason = f"{release.name} cannot be imported without a backend, and declares none."
        choices = listed((each.name for each in others), "or")
        if others and not named:
            reason += f" To use {choices} instead, ask for that and set {variable}."
        # Where any release of the backend will do, going back to an older package is no way out.
        users = release.name + (needed.releases if needed.needs != needed.name else "")
        case = Case((users,), (needed.needs,))
        yield wheel_finding("backend", release, case, reason)
    elif default not in present and variable not in code.names:
        reason = f"{release.name} imports {default.name}, which is not locked, by default."
        advice = f"Set {variable}={present[0].name} before importing it."
        yield wheel_finding(
            "backend", release, only(release), reason, remedy=advice, strength="advise"
        )


CHECK = Check(_find)
