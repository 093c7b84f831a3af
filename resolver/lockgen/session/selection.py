"""The parts of the user's selection that need the index, or the names of their URLs."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from lockgen.inputs.selection import DependencyEdit, Selection
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.solver.request import Provider

if TYPE_CHECKING:
    from lockgen.index.direct_urls import DirectUrl


def edits_for_links(
    selection: Selection, direct: Mapping[str, "DirectUrl"]
) -> Iterator[DependencyEdit]:
    for name, each in direct.items():
        if each.link in selection.links_without_dependencies:
            yield DependencyEdit(parse_requirement(name), None)


def alternatives_as_constraints(
    selection: Selection, provider: Provider
) -> Iterator[UserRequirement]:
    """Each as one range, less the releases that fall between its alternatives."""
    for alternatives in selection.alternatives:
        versions = list(provider.versions(alternatives.name))
        allowed = list(filter(alternatives.allows, versions))
        clauses = [str(alternatives.ranges[0])]
        if allowed:
            oldest, newest = min(allowed), max(allowed)
            between = (each for each in reversed(versions) if oldest < each < newest)
            gaps = [f"!={each}" for each in between if not alternatives.allows(each)]
            clauses = [f">={oldest.public}", f"<={newest.public}", *gaps]
        limit = parse_requirement(alternatives.name + ",".join(clauses))
        yield UserRequirement(limit, alternatives.place)
