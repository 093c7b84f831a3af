"""The chosen releases, and who needs each."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.rules.rule import Installed, covers
from lockgen.rules.scope import Clause
from lockgen.solver.request import Catalog, Request
from lockgen.values.releases import Release
from lockgen.values.requirements import Demand, parse_requirement


@dataclass(frozen=True)
class Need:
    by: Demand | Release | Clause
    requirement: Requirement


class Graph:
    """Walks out from the user's requirements, so whatever nothing needs is left behind."""

    def __init__(self, request: Request, catalog: Catalog, chosen: Mapping[str, Release]) -> None:
        self._request = request
        self._catalog = catalog
        self._chosen = chosen
        self.pins: dict[str, Release] = {}
        self.extras: defaultdict[str, set[str]] = defaultdict(set)
        self.needs: defaultdict[str, list[Need]] = defaultdict(list)
        queue = [Need(d, request.overridden(d.requirement)) for d in request.requirements]
        while queue:
            while queue:
                queue += self._follow(queue.pop())
            queue = self._needs_of_rules()
        self.pins = dict(sorted(self.pins.items()))

    @property
    def versions(self) -> Installed:
        return {name: None if r.unlocked else r.version for name, r in self.pins.items()}

    def limits(self, name: str) -> list[Need]:
        """Everything that bounds a package's version, whether or not it asks for the package."""
        request = self._request
        limits = [Need(d, request.overridden(d.requirement)) for d in request.constraints]
        for fixed, version in request.target.fixed.items():
            if fixed not in self.pins:
                release = self._catalog.release(fixed, Version(version))
                needs = request.dependencies(self._catalog.metadata(release))
                limits += [Need(release, requirement) for requirement in needs]
        return self.needs[name] + [limit for limit in limits if limit.requirement.name == name]

    def _follow(self, need: Need) -> list[Need]:
        name = need.requirement.name
        self.needs[name].append(need)
        fresh = sorted(need.requirement.extras - self.extras[name])
        self.extras[name].update(fresh)
        if name not in self.pins:
            self.pins[name] = self._chosen[name]
            fresh.append("")
        release = self.pins[name]
        return [
            Need(release, requirement)
            for extra in fresh
            for requirement in self._request.dependencies(self._catalog.metadata(release), extra)
        ]

    def _needs_of_rules(self) -> list[Need]:
        locked, image = self.versions, self._request.image
        needs = []
        for clause in self._request.binding:
            if not clause.concerns(locked, image):
                continue
            wanted = clause.case.needed
            if clause.broken_by(locked, image):
                # The search may have settled it by replacing one of the image's packages.
                members = [m.name for m in clause.case.members if m.name not in locked]
                wanted += [parse_requirement(n) for n in members if self._replaces_image(n)]
            needs += [
                Need(clause, requirement)
                for requirement in wanted
                if requirement.name in self._chosen
                and Need(clause, requirement) not in self.needs[requirement.name]
                and covers(requirement, self._chosen[requirement.name].version)
            ]
        return needs

    def _replaces_image(self, name: str) -> bool:
        return name in self._chosen and self._chosen[name].version != self._request.image[name]
