"""Keeping a package at one version in all the locks of a project.

A lock that only adds groups or extras to another follows that one's pins. Locks of the same inputs
for different machines meet at the older version, where that costs neither of them anything else.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import msgspec
from packaging.version import Version

from lockgen.lockfile.record import Lock
from lockgen.model.errors import Place, Refusal
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.model.text import some_of
from lockgen.project.lock_builder import Locked, make_lock
from lockgen.project.plan import Plan, recordable
from lockgen.rules.findings import Finding, note
from lockgen.session.session import Session
from lockgen.solver.policy import NEAR
from lockgen.solver.request import Request

Locks = Mapping[str, Lock]


def with_its_leader(plan: Plan, locks: Locks) -> Plan:
    """Only a new lock starts to follow, so that no committed lock moves unasked."""
    chosen = {*plan.settings.groups, *plan.settings.extras}
    machine = msgspec.structs.replace(plan.target, name="machine")
    leaders = (
        folder
        for folder, lock in _of_the_same_inputs(plan, locks).items()
        if {*lock.settings.groups, *lock.settings.extras} < chosen and not lock.follows
        if msgspec.structs.replace(lock.target, name="machine") == machine
    )
    return plan if plan.previous else msgspec.structs.replace(plan, follows=next(leaders, None))


def following(plan: Plan, session: Session, request: Request, locks: Locks) -> Locked:
    """A lock with its leader's pins, as far as its own packages allow them."""
    leader = locks.get(plan.follows or "")
    if leader is None:
        return make_lock(plan, session, request)
    pins = {n: v for n, v in leader.versions().items() if leader.pins[n].origin == "index"}
    place = Place(plan.follows or "")
    exact = [UserRequirement(parse_requirement(f"{n}=={v}"), place) for n, v in pins.items()]
    request = replace(request, kept={**request.kept, **pins}, upgrade=request.upgrade - pins.keys())
    with suppress(Refusal):
        strict = replace(request, constraints=[*request.constraints, *exact])
        return make_lock(plan, session, strict)
    return make_lock(plan, session, request)


def levelled(plan: Plan, session: Session, request: Request, free: Locked, locks: Locks) -> Locked:
    """`free` is what `request` gives for this machine alone."""
    wanted = dict(_older_elsewhere(plan, free, locks))
    if plan.follows or not wanted:
        return free
    kept = {**free.lock.versions(), **wanted}
    with suppress(Refusal):
        level = make_lock(plan, session, replace(request, kept=kept, upgrade=frozenset()))
        if _costs(level) <= _costs(free):
            return level
    return free


def disagreements(plan: Plan, lock: Lock, locks: Locks) -> Iterator[Finding]:
    """Where the project's other locks have other versions than this one."""
    own = lock.versions()
    for folder, other in _of_the_same_inputs(plan, locks).items():
        if other.follows == plan.place and other.digest != lock.digest:
            if any(own.get(name, v) != v for name, v in other.versions().items()):
                yield note("lock", f"{folder} follows this lock: run `lockgen` to bring it in line")
        elif folder == plan.follows or not (plan.follows or other.follows):
            apart = [
                f"{name} ({version} there)"
                for name, version in other.versions().items()
                if name in own and own[name].public != version.public
                if folder == plan.follows or lock.pins[name].requested
            ]
            if apart:
                yield note("lock", f"{folder} has other versions of {some_of(apart)}")


def _of_the_same_inputs(plan: Plan, locks: Locks) -> Locks:
    inputs = recordable(plan.settings, plan.root).inputs
    return {
        folder: lock
        for folder, lock in locks.items()
        if inputs and lock.settings.inputs == inputs and folder != plan.place
    }


def _older_elsewhere(plan: Plan, free: Locked, locks: Locks) -> Iterator[tuple[str, Version]]:
    """No pin goes below what the lock had, onto a source build, or years back."""
    others = [e.versions() for e in _of_the_same_inputs(plan, locks).values() if not e.follows]
    before = plan.previous.versions() if plan.previous else {}
    problem = free.solution.problem
    for name, pin in free.solution.graph.pins.items():
        if pin.origin != "index" or pin.version == problem.request.image.get(name):
            continue
        elsewhere = {versions[name].public for versions in others if name in versions}
        older = (
            version
            for version in problem.provider.versions(name)
            if version < pin.version and version.public in elsewhere
            if version >= before.get(name, version)
        )
        fitting = [
            release.version
            for release in problem.policy.usable(name, older)
            if not release.needs_build
            if not (pin.uploaded and release.uploaded and release.uploaded < pin.uploaded - NEAR)
        ]
        if fitting:
            yield name, min(fitting)


def _costs(locked: Locked) -> set[tuple[str, str]]:
    solution, pins = locked.solution, locked.lock.pins
    return {
        *(("built", name) for name, pin in pins.items() if pin.built_from_source),
        *(("ancient", name) for name in solution.slides),
        *(("breaks", limit.name) for limit in solution.breaks),
    }
