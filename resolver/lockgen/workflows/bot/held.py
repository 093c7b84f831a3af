"""What an upgrade leaves behind, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from lockgen.lockfile.record import Lock
from lockgen.solver.solve import Solution
from lockgen.values.releases import Release
from lockgen.values.requirements import Demand, without_marker
from lockgen.workflows.failures import error_tail
from lockgen.workflows.proving import Proven

_QUOTED_LINES = 15


@dataclass(frozen=True)
class Held:
    name: str
    at: str
    newer: str
    reason: str
    output: tuple[str, ...] = ()


def held_back(attempted: Lock, proven: Proven) -> list[Held]:
    pins, held = proven.lock.pins, {}
    for lesson in proven.lessons:
        name, failure = lesson.package, lesson.symptom.failure
        if lesson.rule.effect == "forbid" and name in pins and name in attempted.pins:
            output = tuple(error_tail(failure.output, _QUOTED_LINES))
            held[name] = Held(
                name, pins[name].label, attempted.pins[name].label, lesson.rule.reason, output
            )
    failed = ", ".join(held) or "what failed"
    for change in proven.repairs:
        if change.before and change.after and change.name not in held:
            held[change.name] = Held(
                change.name, change.after, change.before, f"moves with {failed}"
            )
    for name, pin in proven.solution.graph.pins.items():
        if name not in held and pin.origin == "index":
            held.update(
                (name, each) for each in _without_trying(proven.solution, pin, pins[name].requested)
            )
    return list(held.values())


def _without_trying(solution: Solution, pin: Release, requested: bool) -> Iterator[Held]:
    problem, name = solution.problem, pin.name
    newer = (v for v in problem.catalog.versions(name) if v > pin.version and not v.is_prerelease)
    releases = (problem.catalog.release(name, version) for version in newer)
    newest = next((r for r in releases if not r.obstacle and r.yanked is None), None)
    if newest is None:
        return
    holdback, obstacle = solution.holdbacks.get(name), problem.obstacle(newest)
    caps = [
        limit
        for limit in solution.graph.limits(name)
        if not limit.requirement.specifier.contains(newest.version)
    ]
    if holdback and holdback.clauses:
        rule = holdback.clauses[0].rule
        reason = f"rule {rule.id}: {rule.reason}"
    elif caps and requested:
        by = caps[0].by
        who = (
            by.place
            if isinstance(by, Demand)
            else str(by)
            if isinstance(by, Release)
            else by.rule.id
        )
        reason = f"{who} needs {without_marker(caps[0].requirement)}"
    elif obstacle and not caps:
        reason = f"{newest.version} {obstacle.text}"
    elif requested and pin.version == problem.request.image.get(name):
        reason = "the image holds this version"
    else:
        return
    yield Held(name, str(pin.version), str(newest.version), reason)
