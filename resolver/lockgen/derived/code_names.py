"""A name that the user's code imports, and that the locked release no longer has."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from lockgen.derived.missing_names import by_owner
from lockgen.derived.pinned import Pinned, derived_rule
from lockgen.inputs.code import CodeImport
from lockgen.model.releases import Release
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase


def names_by_package(pinned: Pinned, imports: Sequence[CodeImport]) -> dict[Release, list[str]]:
    """An import in a function is left out, since nothing may call that function."""
    names = (".".join(filter(None, (i.module, i.name))) for i in imports if not i.is_in_function)
    wheels = (p for p in pinned.installed_over_the_image if p.files[0].is_wheel)
    return by_owner(sorted(set(names)), wheels)


def code_rules(pinned: Pinned, release: Release, names: Sequence[str]) -> Iterator[ActiveCase]:
    """A name counts only if an older release is certain to have it."""
    facts, versions = pinned.facts, pinned.provider.versions(release.name)
    if not (missing := facts.missing_names(release, names)):
        return
    older = (v for v in versions if v < release.version and not v.is_prerelease)
    path = list(pinned.wheels(release.name, older))

    def restored_by(other: Release) -> list[str]:
        lacking = facts.missing_names(other, missing, or_unknown=True)
        return [n for n in missing if not any(f"{n}.".startswith(f"{m}.") for m in lacking)]

    strides = (min(2**n, len(path)) - 1 for n in range(len(path).bit_length() + bool(path)))
    if (far := next((each for each in strides if restored_by(path[each])), None)) is None:
        return
    lost = restored_by(path[far])
    steps = bisect_left(path, True, hi=far, key=lambda other: restored_by(other) == lost)
    first = [release, *path][steps].version
    case = Case((f"{release.name}>={first.public},<={release.version.public}",))
    reason = f"Your code imports {lost[0]}, which {release} does not have."
    if newer := sorted({*facts.missing_names(path[steps], names)} - {*missing}):
        advice = f"{path[steps]} has it, but lacks {newer[0]}, so change the code."
        yield derived_rule("code", release, case, reason, advice=advice, strength="advisory")
    else:
        yield derived_rule("code", release, case, reason, strength="soft", gives_way=release.name)
