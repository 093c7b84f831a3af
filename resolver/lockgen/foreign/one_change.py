"""The one change that mends a file of pins, so that no fix leads into another problem."""

from collections.abc import Collection

from lockgen.foreign.pinned_file import PinnedFile
from lockgen.model.errors import Inconclusive
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.rules.findings import Finding
from lockgen.session.session import Session
from lockgen.solver.graph import Graph
from lockgen.solver.solve import Conflict, solve
from lockgen.targets.gpus import is_cuda_library


def one_change(session: Session, pinned: PinnedFile, at_fault: Collection[str]) -> str | None:
    """It names what the user has to choose, and leaves what follows from that to their resolver."""
    exact, roots = pinned.exact, pinned.roots(session)
    try:
        graph = solve(pinned.request(session, roots), session.provider).graph
    except (Conflict, Inconclusive):
        return None
    if new_prereleases(graph, pinned):
        return None
    moved = [
        name
        for name, pin in graph.pins.items()
        if name in exact and not exact[name].requirement.specifier.contains(pin.version, True)
    ]
    chosen = {each.name for each in roots} | {n for n in at_fault if not is_cuda_library(n)}
    leaders = [name for name in moved if name in chosen or not _follows(name, moved, graph, pinned)]
    added = [
        name
        for name in graph.pins
        if name not in exact and any(isinstance(e.parent, Finding) for e in graph.edges[name])
    ]
    parts = [
        f"{verb} {listed(f'{name}=={graph.pins[name].version}' for name in names)}"
        for verb, names in (("use", leaders), ("add", added))
        if names
    ]
    gone = pinned.releases(session).keys() - graph.pins.keys()
    if parts and (gone or len(leaders) < len(moved)):
        parts.append("then resolve again, since other pins follow")
    return "; ".join(parts) or None


def new_prereleases(graph: Graph, pinned: PinnedFile) -> list[Release]:
    """Those that would take the place of a final release."""
    return [
        pin
        for name, pin in graph.pins.items()
        if pin.version.is_prerelease and pin.origin == "index"
        if name in pinned.versions and not pinned.versions[name].is_prerelease
    ]


def _follows(name: str, moved: Collection[str], graph: Graph, pinned: PinnedFile) -> bool:
    """Whether another package's new release no longer allows the old pin."""
    return any(
        isinstance(edge.parent, Release)
        and (edge.parent.name in moved or edge.parent.name not in pinned.exact)
        and not edge.requirement.specifier.contains(pinned.versions[name], prereleases=True)
        for edge in graph.edges[name]
    )
