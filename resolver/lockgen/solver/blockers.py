"""All that stands in the way of a lock, each with the smallest way out that was seen to work."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.version import InvalidVersion, Version

from lockgen.rules.scope import Clause
from lockgen.solver.explain import explain
from lockgen.solver.nogoods import Asked, Unusable
from lockgen.solver.request import Catalog, Request
from lockgen.solver.solve import Conflict, Solution, solve
from lockgen.values.errors import Inconclusive, Refusal
from lockgen.values.requirements import Demand, exact_version, parse_requirement, with_extras
from lockgen.values.text import listed

_MAX_BLOCKERS = 20
_MAX_WAYS_OUT = 3
_EFFORT_FOR_ADVICE = 1000


def solve_or_refuse(request: Request, catalog: Catalog) -> Solution:
    try:
        return solve(request, catalog)
    except Conflict as conflict:
        raise _refusal(request, catalog, conflict) from None


def _refusal(request: Request, catalog: Catalog, first: Conflict) -> Refusal:
    request = replace(request, effort=_EFFORT_FOR_ADVICE)
    conflicts, set_aside = [first], _culprits(first)[-1:]
    while len(set_aside) == len(conflicts) < _MAX_BLOCKERS:
        try:
            solve(_edited(request, dict.fromkeys(set_aside)), catalog)
        except Conflict as further:
            conflicts.append(further)
            set_aside += _culprits(further)[-1:]
        except Inconclusive:
            break
        else:
            break
    lines = [f"no set of versions works on {request.target.summary()}"]
    for number, conflict in enumerate(conflicts):
        others = [*set_aside[:number], *set_aside[number + 1 :]]
        rest = _edited(request, dict.fromkeys(others))
        if len(conflicts) > 1:
            lines.append(f"conflict {number + 1} of {len(conflicts)}:")
        lines += [f"  {line}" for line in explain(conflict)]
        lines += [f"  way out: {way}" for way in _ways_out(rest, catalog, conflict)]
    return Refusal("\n".join(lines))


def _culprits(conflict: Conflict) -> list[Demand]:
    demands = {cause.demand: None for cause in conflict.causes if isinstance(cause, Asked)}
    return sorted(demands, key=lambda demand: (demand.source, demand.line or 0))


def _edited(request: Request, edits: dict[Demand, Demand | None]) -> Request:
    def edit(demands: Sequence[Demand]) -> list[Demand]:
        return [kept for demand in demands if (kept := edits.get(demand, demand))]

    return replace(
        request, requirements=edit(request.requirements), constraints=edit(request.constraints)
    )


def _ways_out(request: Request, catalog: Catalog, conflict: Conflict) -> Iterator[str]:
    culprits = _culprits(conflict)
    bounded = [demand for demand in culprits if demand.requirement.specifier]
    changes = [way for d in bounded[:_MAX_WAYS_OUT] if (way := _nearest(request, catalog, d))]
    yield from changes
    if culprits and not changes:
        yield "correct or remove " + listed((f"{d} ({d.place})" for d in culprits), "or")
    if not changes:
        yield from dict.fromkeys(_wider_settings(conflict))
    for rule_id in sorted({c.rule.id for c in conflict.causes if isinstance(c, Clause)}):
        yield f"if it cannot affect you, pass --ignore-rule {rule_id}"


def _wider_settings(conflict: Conflict) -> Iterator[str]:
    """Where one setting rules out every release of a package, the fault may lie with it."""
    problem = conflict.problem
    for name in sorted({cause.name for cause in conflict.causes if isinstance(cause, Unusable)}):
        releases = (problem.catalog.release(name, v) for v in problem.catalog.versions(name))
        kinds = {obstacle and obstacle.kind for obstacle in map(problem.obstacle, releases)}
        if kinds == {"date"}:
            yield f"pass a later --as-of, or --find-links to a place that has an older {name}"
        elif kinds <= {"python", "files", "date"}:
            yield f"choose a target or --python that {name} supports"


def _nearest(request: Request, catalog: Catalog, demand: Demand) -> str | None:
    bare = with_extras(demand.name, demand.requirement.extras)
    loosened = _edited(request, {demand: replace(demand, requirement=parse_requirement(bare))})
    specifier = demand.requirement.specifier
    anchor = next(iter(specifier.filter(catalog.versions(demand.name), prereleases=True)), None)
    with suppress(InvalidVersion):
        anchor = anchor or Version(Version(exact_version(specifier) or "").public)
    kept = {name: version for name, version in request.kept.items() if name != demand.name}
    near = {demand.name: anchor} if anchor else {}
    with suppress(Conflict, Inconclusive):
        solution = solve(replace(loosened, kept=kept, near=near), catalog)
        if pin := solution.graph.pins.get(demand.name):
            return f"change {demand} to {bare}=={pin.version} ({demand.place})"
    return None
