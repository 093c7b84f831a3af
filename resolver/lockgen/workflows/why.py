"""Who needs a package, and what keeps it from its newest release."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import Version

from lockgen.inputs.settings import Settings
from lockgen.lockfile.directory import project_of, read_lock
from lockgen.lockfile.record import Lock
from lockgen.rules.rule import Installed
from lockgen.solver.explain import explain
from lockgen.solver.policy import Policy
from lockgen.solver.solve import Conflict, solve
from lockgen.values.errors import BadInput, Inconclusive
from lockgen.values.requirements import Demand, parse_requirement
from lockgen.values.text import listed
from lockgen.workflows.job import Job
from lockgen.workflows.locking import Upgrades, kept_links
from lockgen.workflows.plan import make_plan
from lockgen.workflows.sources import Context

_QUESTION = "the question"


class Answer(msgspec.Struct, frozen=True):
    name: str
    version: str
    needed_by: list[str]
    held_by: list[str]


def why(package: str, folder: Path, context: Context) -> Answer:
    lock, name = read_lock(folder), canonicalize_name(package)
    if name not in lock.pins:
        raise BadInput(f"{name} is not in {folder}")
    pin = lock.pins[name]
    rules = {rule.id: rule for rule in lock.rules}
    needed_by = [" <- ".join(_path_to_root(lock, parent)) for parent in pin.via]
    needed_by += [
        f"rule {rule}: {rules[rule].reason}"
        for rule in pin.rules
        if rules[rule].effect == "require"
    ]
    if name in lock.target.fixed:
        held_by = [f"the {lock.target.name} image fixes it"]
    elif pin.url:
        held_by = [f"it is taken from {pin.url}"]
    else:
        folder = folder.resolve()
        with chdir(project_of(folder, lock)):
            plan = make_plan(Settings(), folder)
            with Job(plan.settings, plan.target, context, kept_links(plan, Upgrades())) as job:
                try:
                    held_by = _holds(job, lock, name)
                except Inconclusive as error:
                    held_by = [f"could not find out: {error.message}"]
    return Answer(name, pin.label, needed_by, held_by)


def _path_to_root(lock: Lock, start: str) -> list[str]:
    paths, seen = [[start]], {start}
    for path in paths:
        pin = lock.pins.get(path[-1])
        if pin is None:
            return path
        if not pin.via:
            return [*path, f"rule {listed(pin.rules)}"]
        paths += [[*path, parent] for parent in pin.via if parent not in seen]
        seen.update(pin.via)
    return [start]


def _holds(job: Job, lock: Lock, name: str) -> list[str]:
    kept, catalog = lock.versions(), job.catalog
    request = replace(job.request, kept=kept, upgrade={name})
    policy = Policy(request, catalog)
    newer = [v for v in catalog.versions(name) if v > kept[name] and not v.is_prerelease]
    if not newer:
        return ["nothing: it is the newest release"]
    lines = []
    if obstacle := policy.obstacle(catalog.release(name, newer[0])):
        lines.append(f"{name} {newer[0]} {obstacle.text}")
    newest = next(policy.usable(name, newer), None)
    if newest is None:
        return lines
    best = policy.best(name, [*newer, kept[name]])
    if best and best.version != newest.version:
        lines.append(f"{newest} has no wheel for the target, and would need a compiler")
        newest = best
    if newest.version == kept[name]:
        return lines
    job.prefetch(request)
    question = Demand(parse_requirement(f"{name}=={newest.version}"), _QUESTION)
    try:
        pins = solve(replace(request, requirements=[*request.requirements, question]), catalog)
    except Conflict as conflict:
        reasons = [line for line in explain(conflict) if not line.startswith(_QUESTION)]
        return [*lines, f"{newest} does not fit:", *(f"  {line}" for line in reasons)]
    return [*lines, _how_to_upgrade(name, kept, pins.graph.versions)]


def _how_to_upgrade(name: str, kept: dict[str, Version], moved: Installed) -> str:
    others = [f"{n} to {v}" for n, v in moved.items() if n != name and kept.get(n, v) != v]
    also = f", which also moves {listed(others)}" if others else ""
    return f"only the lock: `lockgen -P {name}=={moved[name]}` upgrades it{also}"
