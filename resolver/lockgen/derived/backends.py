"""A package that cannot be imported without one of several frameworks, and declares none."""

from collections.abc import Iterator

from packaging.specifiers import SpecifierSet

from lockgen.derived.packages import has_an_edition, known_package
from lockgen.derived.pinned import Pinned, derived_rule, only
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase, CodeNames


def backend_rules(pinned: Pinned, release: Release, code: CodeNames) -> Iterator[ActiveCase]:
    known = known_package(release.name)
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
        yield derived_rule("backend", release, case, reason)
    elif default not in present and variable not in code.names:
        reason = f"{release.name} imports {default.name}, which is not locked, by default."
        advice = f"Set {variable}={present[0].name} before importing it."
        yield derived_rule(
            "backend", release, only(release), reason, advice=advice, strength="advisory"
        )
