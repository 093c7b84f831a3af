"""An old pin with a function that uses a name which its dependency has since removed.

The function may never be called, so the dependency goes back only where that costs nothing.
"""

from collections.abc import Iterator

from lockgen.derived.missing_names import GAP, by_owner, first_of, lost_names, nearest_with
from lockgen.derived.pinned import Pinned, derived_rule
from lockgen.model.releases import Release
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase


def function_rules(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    for dependency, names in _names_by_dependency(pinned, release).items():
        lost, path = lost_names(pinned, release, dependency, names)
        if not lost or path[-1].version > dependency.version:
            continue
        edge, lacking = nearest_with(pinned, dependency, lost, path)
        reason = f"A function of {release} uses {first_of(lost)}, which {dependency} does not have."
        yield derived_rule(
            f"functions-{dependency.name}",
            release,
            Case((f"{release.name}=={release.version}", lacking)),
            reason,
            strength="soft" if pinned.explores and _costs_nothing(pinned, edge) else "advisory",
            gives_way=dependency.name,
        )


def _names_by_dependency(pinned: Pinned, release: Release) -> dict[Release, list[str]]:
    later = (
        each
        for each in pinned.installed_over_the_image
        if each.name not in pinned.held and each.files[0].is_wheel
        if each.uploaded and release.uploaded and each.uploaded - release.uploaded > GAP
    )
    return by_owner(pinned.imports(release).in_functions, later)


def _costs_nothing(pinned: Pinned, older: Release) -> bool:
    """Whether all that the user left free to be the newest, and what that needs, can stay."""
    pending = list(pinned.requested - pinned.held)
    seen = set(pending)
    if older.name in seen:
        return False
    while pending:
        for asked in pinned.dependencies(pinned.pins[pending.pop()]):
            if asked.name == older.name and not asked.specifier.contains(older.version, True):
                return False
            if asked.name in pinned.pins and asked.name not in seen:
                seen.add(asked.name)
                pending.append(asked.name)
    return True
