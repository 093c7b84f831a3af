"""All that stands in the way of a lock, each with the smallest way out that was seen to work."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import msgspec
from packaging.version import Version

from lockgen.model.errors import (
    Amendment,
    ExplainedConflict,
    Inconclusive,
    Unsatisfiable,
    amendment,
)
from lockgen.model.releases import Release
from lockgen.model.requirements import (
    UserRequirement,
    exact_version,
    parse_requirement,
    pinned_version,
    range_text,
    with_extras,
    without_marker,
)
from lockgen.model.text import listed
from lockgen.rules.findings import Finding, on_pythons
from lockgen.solver.explain import explain
from lockgen.solver.nogoods import Asked, Depends, Unusable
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
    conflicts = _all_conflicts(request, provider, first)
    set_aside = _last_culprits(conflicts)
    explained = []
    for number, conflict in enumerate(conflicts):
        others = [*set_aside[:number], *set_aside[number + 1 :]]
        rest = _edited(request, dict.fromkeys(others))
        bounded = [stated for stated in _culprits(conflict) if stated.requirement.specifier]
        nearest = {
            stated: version
            for stated in bounded[:_MAX_WAYS_OUT]
            if (version := _nearest(rest, provider, stated))
        }
        explained.append(
            ExplainedConflict(
                explain(conflict),
                list(_ways_out(conflict, nearest)),
                list(_amendments(conflict, nearest)),
                [*conflict.unusable(), *_asked_for_and_unbuilt(conflict)],
                on_pythons(each for each in conflict.causes if isinstance(each, Finding)),
            )
        )
    return Unsatisfiable(request.target.summary(), explained)


def _all_conflicts(request: Request, provider: Provider, first: Conflict) -> list[Conflict]:
    """Sets one requirement of each aside, and solves again, until the rest fit together."""
    conflicts = [first]
    while len(conflicts) < _MAX_BLOCKERS and _culprits(conflicts[-1]):
        try:
            solve(_edited(request, dict.fromkeys(_last_culprits(conflicts))), provider)
        except Conflict as further:
            # One that needs fewer of the same requirements is the same conflict, said better.
            fewer = set(_culprits(further))
            conflicts = [e for e in conflicts if not (fewer and fewer < set(_culprits(e)))]
            conflicts.append(further)
        except Inconclusive:
            break
        else:
            break
    return conflicts


def _last_culprits(conflicts: Sequence[Conflict]) -> list[UserRequirement]:
    return [stated for each in conflicts for stated in _culprits(each)[-1:]]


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


def _ways_out(conflict: Conflict, nearest: Mapping[UserRequirement, Version]) -> Iterator[str]:
    for stated, version in nearest.items():
        bare = with_extras(stated.name, stated.requirement.extras)
        yield f"change {stated} to {bare}=={version} ({stated.place})"
    if not nearest:
        if culprits := _culprits(conflict):
            yield "correct or remove " + listed((f"{d} ({d.place})" for d in culprits), "or")
        yield from dict.fromkeys(_wider_settings(conflict))
    for rule_id in _rule_ids(conflict):
        yield f"if it cannot affect you, pass --ignore-rule {rule_id}"


def _rule_ids(conflict: Conflict) -> list[str]:
    return sorted({cause.id for cause in conflict.causes if isinstance(cause, Finding)})


def _amendments(
    conflict: Conflict, nearest: Mapping[UserRequirement, Version]
) -> Iterator[Amendment]:
    """Those that keep every package's own requirements and every rule come first."""
    for stated in _culprits(conflict):
        public, plus, _ = (exact_version(stated.requirement.specifier) or "").partition("+")
        if plus and not conflict.problem.matching(stated.requirement):
            purpose = f"with the index's build of {stated.name} {public}"
            pin = f"{stated.name}=={public}"
            yield amendment(purpose, unpin=(_range(stated),), constraints=(pin,))
    for stated, version in nearest.items():
        purpose = f"with {stated.name} {version} in place of {without_marker(stated.requirement)}"
        yield amendment(
            purpose, unpin=(_range(stated),), constraints=(f"{stated.name}=={version}",)
        )
    culprits = _culprits(conflict)
    if len({stated.name for stated in culprits}) > 1:
        # No version was found on this Python, but a new lock may choose another.
        for stated in () if nearest else culprits[:_MAX_WAYS_OUT]:
            if stated.requirement.specifier:
                yield amendment(f"with any version of {stated.name}", unpin=(_range(stated),))
        needs = [cause for cause in conflict.causes if isinstance(cause, Depends)]
        for need in sorted(needs, key=lambda cause: cause.release.version, reverse=True):
            others = {e.release.name for e in needs if e.requirement.name == need.requirement.name}
            if others := others - {need.release.name}:
                wanted = without_marker(need.requirement)
                purpose = f"with {wanted}, against the requirements of {listed(sorted(others))}"
                yield amendment(purpose, overrides=(wanted,))
                break
    for name in {e.name for e in conflict.unusable() if e.obstacle and e.obstacle.kind == "gpu"}:
        needs = [cause for cause in conflict.causes if isinstance(cause, Depends)]
        if any(each.requirement.name == name and each.requirement.specifier for each in needs):
            purpose = f"with a {name} that suits the GPU, whatever other packages require"
            yield amendment(purpose, overrides=(f"{name}>=0",))
    if rules := tuple(_rule_ids(conflict)):
        yield amendment(f"in spite of the fault that {listed(rules)} knows", ignore_rules=rules)
    for stated in culprits[-1:]:
        yield amendment(f"without {stated}", without=(stated.name,))


def _range(stated: UserRequirement) -> str:
    return stated.name + range_text(stated.requirement.specifier)


def _asked_for_and_unbuilt(conflict: Conflict) -> Iterator[Release]:
    problem = conflict.problem
    for cause in conflict.causes:
        if isinstance(cause, Asked) and (wanted := cause.stated.requirement).specifier:
            allowed = wanted.specifier.filter(problem.provider.versions(wanted.name))
            for version in islice(allowed, 1):
                if (release := problem.provider.release(wanted.name, version)).needs_build:
                    yield release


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


def _nearest(request: Request, provider: Provider, stated: UserRequirement) -> Version | None:
    bare = with_extras(stated.name, stated.requirement.extras)
    loosened = _edited(
        request, {stated: msgspec.structs.replace(stated, requirement=parse_requirement(bare))}
    )
    specifier = stated.requirement.specifier
    anchor = next(iter(specifier.filter(provider.versions(stated.name), prereleases=True)), None)
    anchor = anchor or pinned_version(specifier, public=True)
    kept = {name: version for name, version in request.kept.items() if name != stated.name}
    near = {stated.name: anchor} if anchor else {}
    with suppress(Conflict, Inconclusive):
        solution = solve(replace(loosened, kept=kept, near=near), provider)
        pin = solution.graph.pins.get(stated.name)
        # Solved afresh, the very release that was refused can pass for want of a finding.
        if solution.lacks_an_api_of(near) or (pin and specifier.contains(pin.version, True)):
            return None
        if pin and (not pin.version.is_prerelease or (anchor and anchor.is_prerelease)):
            return pin.version
    return None
