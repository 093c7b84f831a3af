"""What each rule did to a solution, for the summary and the lock."""

from collections.abc import Iterator
from typing import NamedTuple

from lockgen.lockfile.record import AppliedRule
from lockgen.model.requirements import with_extras, without_marker
from lockgen.rules.findings import Finding
from lockgen.rules.same_fault import distinct
from lockgen.solver.holdbacks import with_indirect
from lockgen.solver.solve import Solution


class RuleEffect(NamedTuple):
    finding: Finding
    package: str
    """Empty for an advisory, which moves no package."""
    did: str


def rule_effects(solution: Solution) -> Iterator[RuleEffect]:
    """What each rule did, and to which package."""
    graph, request = solution.graph, solution.problem.request
    holdbacks = with_indirect(solution.problem, graph, solution.holdbacks)
    for name, pin in graph.pins.items():
        edges = graph.edges[name]
        only_rules = all(isinstance(edge.parent, Finding) for edge in edges)
        for edge in edges:
            if not isinstance(edge.parent, Finding):
                continue
            if edge.parent.is_from_a_wheel and not (only_rules or edge.requirement.specifier):
                continue
            if edge.requirement.extras:
                did = f"added {with_extras(name, edge.requirement.extras)} {pin.version}"
            elif not only_rules:
                did = f"requires {without_marker(edge.requirement)}, met by {pin.version}"
            elif request.image.get(name) not in (None, pin.version):
                did = f"replaced the image's {name} with {pin.version}"
            elif request.image.get(name):
                did = f"requires the image's {pin}"
            else:
                did = f"added {pin}"
            yield RuleEffect(edge.parent, name, did + _in_case(edge.parent))
        if holdback := holdbacks.get(name):
            for finding in distinct(holdback.cases):
                yield RuleEffect(finding, name, f"holds {name} at {pin.version}{_in_case(finding)}")
    for name, pin in graph.pins.items():
        for finding in () if name in holdbacks else distinct(_movers(solution, name)):
            yield RuleEffect(finding, name, f"moved {name} to {pin.version}")
    for finding in distinct(each for each in solution.unheeded() if each.id):
        doubtful = {m.name for m in finding.case.members} & set(request.target.unconfirmed)
        doubt = "".join(f" ({name} is unconfirmed in this image)" for name in sorted(doubtful))
        yield RuleEffect(finding, "", finding.text + doubt)


def _movers(solution: Solution, name: str) -> Iterator[Finding]:
    """What rules out the release that was to be kept, or the earlier one of the preferred day."""
    request, locked = solution.problem.request, solution.graph.versions
    own = solution.problem.policy.of_the_day(name)
    is_past_its_day = name not in request.kept and solution.is_past_its_day(name)
    for finding in (each for each in request.binding if name in each.case.names):
        rules_out_kept = finding.kind == "code" and finding.broken_by(request.kept, {})
        if rules_out_kept or (
            own and is_past_its_day and finding.broken_by({**locked, name: own.version}, {})
        ):
            yield finding


def _in_case(finding: Finding) -> str:
    if not finding.is_a_guess:
        return ""
    return f", in case your code uses {finding.uses[0]}"


def applied_rules(effects: list[RuleEffect]) -> Iterator[AppliedRule]:
    for rule_id in sorted({finding.id for finding, _, _ in effects}):
        own = [(finding, did) for finding, _, did in effects if finding.id == rule_id]
        finding = own[0][0]
        yield AppliedRule(
            id=rule_id,
            effect=finding.effect if finding.binds else "advise",
            did="; ".join(dict.fromkeys(did for _, did in own)),
            reason=finding.reason,
            source=finding.source or "",
            security=finding.security if finding.binds else None,
            lines=tuple(dict.fromkeys(line for each, _ in own for line in each.lines)),
        )
