"""What each rule did to a solution, for the summary and the lock."""

from collections.abc import Iterator
from typing import NamedTuple

from lockgen.lockfile.record import AppliedRule
from lockgen.model.requirements import without_marker
from lockgen.rules.rule import DERIVED
from lockgen.rules.scope import ActiveCase
from lockgen.solver.holdbacks import with_indirect
from lockgen.solver.solve import Solution


class RuleEffect(NamedTuple):
    active: ActiveCase
    package: str
    """Empty for an advisory, which moves no package."""
    did: str


def rule_effects(solution: Solution) -> Iterator[RuleEffect]:
    """What each rule did, and to which package."""
    graph, request = solution.graph, solution.problem.request
    holdbacks = with_indirect(solution.problem, graph, solution.holdbacks)
    for name, pin in graph.pins.items():
        edges = graph.edges[name]
        only_rules = all(isinstance(edge.parent, ActiveCase) for edge in edges)
        for edge in edges:
            if not isinstance(edge.parent, ActiveCase):
                continue
            if (
                not only_rules
                and edge.parent.rule.id.startswith(DERIVED)
                and not edge.requirement.specifier
            ):
                continue
            if not only_rules:
                did = f"requires {without_marker(edge.requirement)}, met by {pin.version}"
            elif request.image.get(name) not in (None, pin.version):
                did = f"replaced the image's {name} with {pin.version}"
            elif request.image.get(name):
                did = f"requires the image's {pin}"
            else:
                did = f"added {pin}"
            yield RuleEffect(edge.parent, name, did + _in_case(edge.parent))
        if holdback := holdbacks.get(name):
            for active in holdback.cases:
                yield RuleEffect(active, name, f"holds {name} at {pin.version}{_in_case(active)}")
    for active in solution.unheeded():
        doubtful = {m.name for m in active.case.members} & set(request.target.unconfirmed)
        doubt = "".join(f" ({name} is unconfirmed in this image)" for name in sorted(doubtful))
        yield RuleEffect(active, "", active.advisory() + doubt)


def _in_case(active: ActiveCase) -> str:
    rule = active.rule
    is_a_guess = active.is_soft and rule.uses and not rule.assume_used
    return f", in case your code uses {rule.uses[0]} (pass --code to check)" if is_a_guess else ""


def applied_rules(effects: list[RuleEffect]) -> Iterator[AppliedRule]:
    for rule_id in sorted({active.rule.id for active, _, _ in effects}):
        own = [(active, did) for active, _, did in effects if active.rule.id == rule_id]
        active = own[0][0]
        yield AppliedRule(
            id=rule_id,
            effect=active.rule.effect if active.binding else "advise",
            did="; ".join(dict.fromkeys(did for _, did in own)),
            reason=active.rule.reason,
            source=active.rule.source,
            security=active.rule.security if active.binding else None,
        )
