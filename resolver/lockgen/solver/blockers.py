"""All that stands in the way of a lock, each with the smallest way out that was seen to work."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec
from packaging.version import InvalidVersion, Version

from lockgen.model.errors import ExplainedConflict, Inconclusive, Unsatisfiable
from lockgen.model.requirements import (
    UserRequirement,
    exact_version,
    parse_requirement,
    with_extras,
)
from lockgen.model.text import listed
from lockgen.rules.findings import Finding
from lockgen.solver.explain import explain
from lockgen.solver.nogoods import Asked, Unusable
from lockgen.solver.request import Provider, Request
from lockgen.solver.solve import Conflict, Solution, solve

_MAX_BLOCKERS = 20
_MAX_WAYS_OUT = 3
_EFFORT_FOR_ADVICE = 1000


def solve_or_refuse(request: Request, provider: Provider) -> Solution:
    """Like `solve`, but a conflict is raised as `Unsatisfiable`, with reasons and ways out."""
    try:
        return solve(request, provider)
    except Conflict as conflict:
        raise _refusal(request, provider, conflict) from None


def _refusal(request: Request, provider: Provider, first: Conflict) -> Unsatisfiable:
    request = replace(request, effort=_EFFORT_FOR_ADVICE, grants_wishes=False)
    conflicts, set_aside = [first], _culprits(first)[-1:]
    while len(set_aside) == len(conflicts) < _MAX_BLOCKERS:
        try:
            solve(_edited(request, dict.fromkeys(set_aside)), provider)
        except Conflict as further:
            conflicts.append(further)
            set_aside += _culprits(further)[-1:]
        except Inconclusive:
            break
        else:
            break
    explained = []
    for number, conflict in enumerate(conflicts):
        others = [*set_aside[:number], *set_aside[number + 1 :]]
        rest = _edited(request, dict.fromkeys(others))
        ways_out = list(_ways_out(rest, provider, conflict))
        explained.append(ExplainedConflict(explain(conflict), ways_out))
    return Unsatisfiable(request.target.summary(), explained)


def _culprits(conflict: Conflict) -> list[UserRequirement]:
    user_requirements = {
        cause.stated: None for cause in conflict.causes if isinstance(cause, Asked)
    }
    return sorted(user_requirements, key=lambda stated: stated.place.order)


def _edited(request: Request, edits: dict[UserRequirement, UserRequirement | None]) -> Request:
    def edit(user_requirements: Sequence[UserRequirement]) -> list[UserRequirement]:
        return [kept for stated in user_requirements if (kept := edits.get(stated, stated))]

    return replace(
        request, requirements=edit(request.requirements), constraints=edit(request.constraints)
    )


def _ways_out(request: Request, provider: Provider, conflict: Conflict) -> Iterator[str]:
    culprits = _culprits(conflict)
    bounded = [stated for stated in culprits if stated.requirement.specifier]
    changes = [way for d in bounded[:_MAX_WAYS_OUT] if (way := _nearest(request, provider, d))]
    yield from changes
    if culprits and not changes:
        yield "correct or remove " + listed((f"{d} ({d.place})" for d in culprits), "or")
    if not changes:
        yield from dict.fromkeys(_wider_settings(conflict))
    for rule_id in sorted({c.id for c in conflict.causes if isinstance(c, Finding)}):
        yield f"if it cannot affect you, pass --ignore-rule {rule_id}"


def _wider_settings(conflict: Conflict) -> Iterator[str]:
    """Where one setting rules out every release of a package, the fault may lie with it."""
    problem = conflict.problem
    for name in sorted({cause.name for cause in conflict.causes if isinstance(cause, Unusable)}):
        releases = (problem.provider.release(name, v) for v in problem.provider.versions(name))
        kinds = {obstacle and obstacle.kind for obstacle in map(problem.obstacle, releases)}
        if kinds == {"date"}:
            elsewhere = f"--find-links to a place that has an older {name}"
            yield f"pass a later --as-of (or relax your tool's date limit), or {elsewhere}"
        elif kinds <= {"python", "files", "date"}:
            yield f"choose a target or --python that {name} supports"


def _nearest(request: Request, provider: Provider, stated: UserRequirement) -> str | None:
    bare = with_extras(stated.name, stated.requirement.extras)
    loosened = _edited(
        request, {stated: msgspec.structs.replace(stated, requirement=parse_requirement(bare))}
    )
    specifier = stated.requirement.specifier
    anchor = next(iter(specifier.filter(provider.versions(stated.name), prereleases=True)), None)
    with suppress(InvalidVersion):
        anchor = anchor or Version(Version(exact_version(specifier) or "").public)
    kept = {name: version for name, version in request.kept.items() if name != stated.name}
    near = {stated.name: anchor} if anchor else {}
    with suppress(Conflict, Inconclusive):
        solution = solve(replace(loosened, kept=kept, near=near), provider)
        pin = solution.graph.pins.get(stated.name)
        if pin and (not pin.version.is_prerelease or (anchor and anchor.is_prerelease)):
            return f"change {stated} to {bare}=={pin.version} ({stated.place})"
    return None
