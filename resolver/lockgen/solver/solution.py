"""The answer to a request, with what the search learned about it."""

from collections.abc import Mapping, Sequence
from datetime import date

import msgspec
from packaging.version import Version

from lockgen.model.requirements import UserRequirement
from lockgen.rules.findings import Finding, Gap
from lockgen.solver.graph import Graph
from lockgen.solver.holdbacks import Holdback
from lockgen.solver.problem import Problem


class Solution(msgspec.Struct, frozen=True):
    problem: Problem
    graph: Graph
    holdbacks: dict[str, Holdback]
    slides: dict[str, date]
    """Ancient pins that nothing could avoid, each with the day that it falls before."""
    breaks: Sequence[UserRequirement] = ()
    """What the image's packages require and no set of pins could keep."""
    advisories: Sequence[Finding] = ()
    """What the checks found in these pins that is no reason to move them."""
    gaps: Sequence[Gap] = ()
    """What those checks could not tell."""

    def is_past_its_day(self, name: str) -> bool:
        """Whether the package is locked at a later release than that of the preferred day."""
        pin = self.graph.pins.get(name)
        own = self.problem.policy.of_the_day(name) if pin else None
        return bool(pin and own and pin.version > own.version)

    def lacks_an_api_of(self, versions: Mapping[str, Version]) -> bool:
        """Whether the project's code goes without something that one of these releases has."""
        image, locked = self.problem.request.image, self.graph.versions
        return any(
            not each.broken_by({**locked, name: versions[name]}, image)
            for each in self.unheeded()
            if each.cured_by and (name := each.cured_by[0]) in versions
        )

    def unheeded(self) -> list[Finding]:
        """The cases that do not bind, and that these pins break."""
        request, locked = self.problem.request, self.graph.versions
        return [
            finding
            for finding in (*request.cases, *self.advisories)
            if not finding.binds and finding.broken_by(locked, request.image)
        ]
