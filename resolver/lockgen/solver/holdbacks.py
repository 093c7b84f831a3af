"""Why a pin is not the newest release that its requirements allow."""

from dataclasses import dataclass
from datetime import date

from lockgen.rules.scope import Clause
from lockgen.solver.graph import Graph
from lockgen.solver.policy import NEAR
from lockgen.solver.problem import Problem
from lockgen.values.releases import Obstacle, Release


@dataclass(frozen=True)
class Holdback:
    pin: Release
    newest: Release
    obstacle: Obstacle | None
    clauses: tuple[Clause, ...]
    """Rules that a newer release would break, were the other pins to stay."""

    @property
    def floor(self) -> date | None:
        """The day before which a release is ancient, if the pin is."""
        if self.pin.uploaded and self.newest.uploaded:
            floor = self.newest.uploaded - NEAR
            return floor if self.pin.uploaded < floor else None
        return None


def find_holdback(problem: Problem, graph: Graph, name: str) -> Holdback | None:
    pin, request = graph.pins[name], problem.request
    versions = problem.catalog.versions(name)
    newer = [
        version
        for version in versions[: versions.index(pin.version)]
        if request.pre or not version.is_prerelease
    ]
    for limit in graph.limits(name) if newer else ():
        newer = list(limit.requirement.specifier.filter(newer, prereleases=True))
    releases = [problem.catalog.release(name, version) for version in newer]
    usable = [release for release in releases if not problem.obstacle(release)]
    relevant = [c for c in request.binding if any(m.name == name for m in c.case.members)]
    pinned = graph.versions if relevant and usable else {}
    clauses = tuple(
        clause
        for clause in relevant
        if all(need.name in pinned or need.name in request.image for need in clause.case.needed)
        and any(clause.broken_by({**pinned, name: r.version}, request.image) for r in usable)
    )
    if usable:
        return Holdback(pin, usable[0], None, clauses)
    for release in releases:
        obstacle = problem.obstacle(release)
        if obstacle and obstacle.kind in ("files", "gpu", "metadata"):
            return Holdback(pin, release, obstacle, ())
    return None


def opponents(problem: Problem, graph: Graph, holdback: Holdback) -> list[Release]:
    """The pins that the newest release cannot live with."""
    request, catalog = problem.request, problem.catalog
    names = {r.name for c in holdback.clauses for r in (*c.case.members, *c.case.needed)}
    if holdback.obstacle is None:
        metadata = catalog.metadata(holdback.newest)
        for extra in ("", *graph.extras[holdback.pin.name]):
            for need in request.dependencies(metadata, extra):
                pin = graph.pins.get(need.name)
                if pin and not need.specifier.contains(pin.version, prereleases=True):
                    names.add(need.name)
    return [graph.pins[name] for name in sorted(names & graph.pins.keys() - {holdback.pin.name})]


def is_slide(problem: Problem, graph: Graph, holdback: Holdback) -> bool:
    """An old pin is no slide when it was asked to stay, or is as old as what holds it there."""
    pin = holdback.pin
    if not holdback.floor or not pin.uploaded or pin.name in problem.request.near:
        return False
    if pin.version == problem.policy.favourite(pin.name):
        return False
    if holdback.obstacle and holdback.obstacle.kind == "gpu":
        return False
    days = [other.uploaded for other in opponents(problem, graph, holdback) if other.uploaded]
    return not days or pin.uploaded < min(days) - NEAR
