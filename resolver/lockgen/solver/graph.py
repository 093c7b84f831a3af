"""The chosen releases, and who needs each."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import msgspec
from packaging.requirements import Requirement

from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.rules.findings import Finding
from lockgen.rules.rule import Versions, covers
from lockgen.solver.request import Provider, Request


class Edge(msgspec.Struct, frozen=True):
    parent: UserRequirement | Release | Finding
    requirement: Requirement

    @property
    def source(self) -> str:
        """The file and line, release or rule that asks."""
        if isinstance(self.parent, UserRequirement):
            return str(self.parent.place)
        return str(self.parent) if isinstance(self.parent, Release) else self.parent.id


class Graph:
    """Walks out from the user's requirements, so whatever nothing needs is left behind."""

    def __init__(self, request: Request, provider: Provider, chosen: Mapping[str, Release]) -> None:
        self._request = request
        self._provider = provider
        self._chosen = chosen
        self.pins: dict[str, Release] = {}
        self.extras: defaultdict[str, set[str]] = defaultdict(set)
        self.edges: defaultdict[str, list[Edge]] = defaultdict(list)
        queue = [Edge(d, request.overridden(d.requirement)) for d in request.requirements]
        while queue:
            while queue:
                queue += self._follow(queue.pop())
            queue = self._edges_of_rules()
        self.pins = dict(sorted(self.pins.items()))

    @property
    def versions(self) -> Versions:
        return {name: None if r.unlocked else r.version for name, r in self.pins.items()}

    def limits(self, name: str) -> list[Edge]:
        """Everything that bounds a package's version, whether or not it asks for the package."""
        own = self.edges[name]
        return own + [e for e in self._other_limits if e.requirement.name == name and e not in own]

    @cached_property
    def _other_limits(self) -> list[Edge]:
        request = self._request
        limits = [Edge(each, request.overridden(each.requirement)) for each in request.constraints]
        return limits + [Edge(*pair) for pair in request.image_limits(self._provider)]

    def _follow(self, edge: Edge) -> list[Edge]:
        name = edge.requirement.name
        self.edges[name].append(edge)
        fresh = sorted(edge.requirement.extras - self.extras[name])
        self.extras[name].update(fresh)
        if name not in self.pins:
            self.pins[name] = self._chosen[name]
            fresh.append("")
        release = self.pins[name]
        return [
            Edge(release, requirement)
            for extra in fresh
            for requirement in self._request.dependencies(self._provider.metadata(release), extra)
        ]

    def _edges_of_rules(self) -> list[Edge]:
        locked, image = self.versions, self._request.image
        edges = []
        for finding in self._request.binding:
            if not finding.concerns(locked, image):
                continue
            wanted = finding.case.required
            if finding.broken_by(locked, image):
                # The search may have settled it by replacing one of the image's packages.
                members = [m.name for m in finding.case.members if m.name not in locked]
                wanted += [parse_requirement(n) for n in members if self._replaces_image(n)]
            edges += [
                Edge(finding, requirement)
                for requirement in wanted
                if requirement.name in self._chosen
                and Edge(finding, requirement) not in self.edges[requirement.name]
                and covers(requirement, self._chosen[requirement.name].version)
            ]
        return edges

    def _replaces_image(self, name: str) -> bool:
        return name in self._chosen and self._chosen[name].version != self._request.image[name]
