"""What an upgrade leaves behind, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from lockgen.lockfile.record import Lock
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, without_marker
from lockgen.model.versions import newer_than
from lockgen.repair.verify_or_repair import Verified
from lockgen.solver.graph import Edge
from lockgen.solver.image import is_from_the_image
from lockgen.solver.solve import Solution
from lockgen.verify.failures import error_tail

_QUOTED_LINES = 15


@dataclass(frozen=True)
class Held:
    name: str
    at: str
    newer: str
    reason: str
    output: tuple[str, ...] = ()


def held_back(attempted: Lock, verified: Verified) -> list[Held]:
    pins, held = verified.lock.pins, {}
    for learned in verified.learned_rules:
        name, failure = learned.package, learned.symptom.failure
        if learned.rule.effect == "forbid" and name in pins and name in attempted.pins:
            output = tuple(error_tail(failure.output, _QUOTED_LINES))
            held[name] = Held(
                name, pins[name].label, attempted.pins[name].label, learned.rule.reason, output
            )
    failed = ", ".join(held) or "what failed"
    for change in verified.repairs:
        if change.before and change.after and change.name not in held:
            held[change.name] = Held(
                change.name, change.after, change.before, f"moves with {failed}"
            )
    for name, pin in verified.solution.graph.pins.items():
        if name not in held and pin.origin == "index":
            held.update(
                (name, each)
                for each in _without_trying(verified.solution, pin, pins[name].requested)
            )
    return list(held.values())


def _without_trying(solution: Solution, pin: Release, requested: bool) -> Iterator[Held]:
    problem, name = solution.problem, pin.name
    newer = (
        v for v in newer_than(problem.provider.versions(name), pin.version) if not v.is_prerelease
    )
    releases = (problem.provider.release(name, version) for version in newer)
    newest = next((r for r in releases if not r.obstacle and r.yanked is None), None)
    if newest is None:
        return
    holdback, obstacle = solution.holdbacks.get(name), problem.obstacle(newest)
    caps = [
        limit
        for limit in solution.graph.limits(name)
        if not limit.requirement.specifier.contains(newest.version)
    ]
    if holdback and holdback.cases:
        rule = holdback.cases[0].rule
        reason = f"rule {rule.id}: {rule.reason}"
    elif caps and (requested or _is_the_images(caps[0])):
        reason = f"{caps[0].source} needs {without_marker(caps[0].requirement)}"
    elif obstacle and not caps:
        reason = f"{newest.version} {obstacle.text}"
    elif requested and pin.version == problem.request.image.get(name):
        reason = "the image holds this version"
    else:
        return
    yield Held(name, str(pin.version), str(newest.version), reason)


def _is_the_images(cap: Edge) -> bool:
    return isinstance(cap.parent, UserRequirement) and is_from_the_image(cap.parent)
