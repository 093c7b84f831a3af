"""An old pin with a function that uses a name which its dependency has since removed.

The function may never be called, so the dependency goes back only where that costs nothing.
"""

from collections.abc import Iterator
from dataclasses import replace

from lockgen.checks.check import Check, each_release, wheel_finding
from lockgen.checks.dependency_names import (
    IMPORTS_QUESTION,
    by_owner,
    first_of,
    import_errors,
    lost_names,
    nearest_with,
)
from lockgen.checks.drift import GAP, requested_and_drifted
from lockgen.checks.pinned import Pinned
from lockgen.model.releases import Release
from lockgen.rules.findings import Finding, Outcome
from lockgen.rules.rule import Case, covers
from lockgen.solver.graph import Graph


def _find(pinned: Pinned) -> Iterator[Outcome]:
    return each_release(pinned, requested_and_drifted(pinned), _inspect, "names", IMPORTS_QUESTION)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Finding]:
    for dependency, names in _names_by_dependency(pinned, release).items():
        lost, path = lost_names(pinned, release, dependency, names)
        if not lost or path[-1].version > dependency.version:
            continue
        edge, lacking = nearest_with(pinned, dependency, lost, path)
        reason = f"A function of {release} uses {first_of(lost)}, which {dependency} does not have."
        yield wheel_finding(
            "functions",
            release,
            Case((f"{release.name}=={release.version}", lacking)),
            reason,
            strength="steer" if pinned.explores and _costs_nothing(pinned, edge) else "advise",
            beside=dependency.name,
            symptom=import_errors(lost),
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
    free = [each for each in pinned.request.requirements if each.name not in pinned.held]
    if any(each.name == older.name for each in free):
        return False
    graph = Graph(
        replace(pinned.request, requirements=free, cases=()), pinned.provider, pinned.pins
    )
    return all(covers(edge.requirement, older.version) for edge in graph.edges[older.name])


CHECK = Check(_find)
