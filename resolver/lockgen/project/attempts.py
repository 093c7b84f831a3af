"""The attempts at one lock: on each Python, and for an aged project without some of its pins."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from statistics import median_high
from typing import NamedTuple

from msgspec.structs import replace
from packaging.version import Version

from lockgen.checks.python_apis import PYTHON
from lockgen.inputs.unpinning import pin_of
from lockgen.model.errors import Inconclusive, Refusal, Unsatisfiable
from lockgen.model.requirements import UserRequirement, pinned_version
from lockgen.project.lock_builder import Locked
from lockgen.project.plan import Plan
from lockgen.project.python_choice import (
    Prepare,
    is_choosing_python,
    with_each_python,
    with_the_wheels_it_lacks,
)
from lockgen.rules.findings import on_pythons
from lockgen.rules.rule import covers
from lockgen.session.session import Session
from lockgen.solver.request import Request

# A pin that is this much younger than the code and its other pins was seldom run with them.
_LONG_AFTER = timedelta(days=180)
_log = logging.getLogger(__name__)


class Attempt(NamedTuple):
    plan: Plan
    session: Session
    request: Request
    locked: Locked

    @property
    def faults(self) -> int:
        """The APIs that the project's code goes without, and the pins that need a compiler."""
        solution = self.locked.solution
        missing = sum(each.cured_by is not None for each in solution.unheeded())
        compiled = sum(pin.needs_compiler for pin in solution.graph.pins.values())
        return missing + len(self.faults_of_its_python) + compiled

    @property
    def faults_of_its_python(self) -> dict[str, str]:
        return on_pythons(e for e in self.locked.solution.advisories if e.kind == PYTHON)


class Attempts:
    def __init__(self, prepare: Prepare, lock: Callable[[Plan], Attempt]) -> None:
        self._prepare = prepare
        self._lock = lock

    def best(self, plan: Plan) -> Attempt:
        """The pins of the inputs all hold, unless they are known not to work together."""
        if not (plan.has_found_the_day and plan.settings.prefer_date):
            return self._on_its_python(plan)
        others = self._with_fewer_pins(plan, plan.settings.prefer_date)
        try:
            best = self._on_its_python(plan)
        except Refusal as refusal:
            if (first := next(others, None) or self._on_a_later_python(plan, refusal)) is None:
                raise
            best = first
        while best.faults and (other := next(others, None)):
            best = min(best, other, key=lambda each: each.faults)
        return best

    def _on_a_later_python(self, plan: Plan, refusal: Refusal) -> Attempt | None:
        """conda's `python=3.7` is a pin too, and no torch for that Python runs on an H100."""
        stated = plan.found and plan.found.python
        if not (stated and is_choosing_python(plan) and _is_about_the_gpu(refusal)):
            return None
        pin = f"python=={stated.minor}.*"
        if stated.source.endswith((".yml", ".yaml")) and pin not in plan.settings.unpin:
            with suppress(Refusal):
                return self.best(_unpinned(plan, [pin]))
        return None

    def _on_its_python(self, plan: Plan) -> Attempt:
        """If the lock shows a fault that only some Pythons have, it is made again on another."""
        try:
            attempt = self._on_the_first_that_locks(plan)
        except Unsatisfiable as refusal:
            faults = {k: v for each in refusal.conflicts for k, v in each.on_pythons.items()}
            if other := self._avoiding(plan, faults or _all_but_its_ways_out(refusal)):
                return other
            raise
        if not is_choosing_python(plan):
            return attempt
        others = self._avoiding(plan, attempt.faults_of_its_python), *self._with_wheels(attempt)
        return min([attempt, *filter(None, others)], key=lambda each: each.faults)

    def _with_wheels(self, attempt: Attempt) -> Iterator[Attempt]:
        """The holds that one Python makes possible may need the wheels of a further one."""
        tried = {attempt.plan.target.python}
        with suppress(Refusal):
            while (
                moved := with_the_wheels_it_lacks(
                    attempt.plan, attempt.locked.solution, self._prepare
                )
            ) and moved.target.python not in tried:
                tried.add(moved.target.python)
                yield (attempt := self._lock(moved))

    def _on_the_first_that_locks(self, plan: Plan) -> Attempt:
        refusals = []
        for chosen in with_each_python(plan, self._prepare):
            try:
                return self._lock(chosen)
            except Refusal as refusal:
                refusals.append(refusal)
        raise refusals[0] if refusals else Refusal("no Python is left to try")

    def _avoiding(self, plan: Plan, faults: Mapping[str, str]) -> Attempt | None:
        if is_choosing_python(plan) and faults.keys() - plan.avoided_pythons.keys():
            with suppress(Refusal):
                avoided = {**plan.avoided_pythons, **faults}
                return self._on_its_python(replace(plan, avoided_pythons=avoided))
        return None

    def _with_fewer_pins(self, plan: Plan, day: date) -> Iterator[Attempt]:
        """First without those that a bot may have raised later, and then without any."""
        session, request = self._prepare(plan)
        lines = (*request.requirements, *request.constraints)
        pins = {pin: each for each in lines if (pin := pin_of(each)) and _is_found(plan, each)}
        versions = {e.name: version for e in pins.values() if (version := _version(session, e))}
        days = {name: _uploaded(session, name, version) for name, version in versions.items()}
        usual = max(day, median_high([date.min, *days.values()]))
        later = [pin for pin, e in pins.items() if days.get(e.name, usual) > usual + _LONG_AFTER]
        for loose, seed in ((later, {}), (list(pins), versions)):
            with suppress(Refusal, Inconclusive):
                if loose:
                    _log.debug("trying without the pins %s", ", ".join(loose))
                    attempt = self._seeded(_unpinned(plan, loose), seed)
                    if not attempt.locked.solution.lacks_an_api_of(versions):
                        yield self._with_the_rest_pinned(plan, attempt, {p: pins[p] for p in loose})

    def _seeded(self, plan: Plan, seed: Mapping[str, Version]) -> Attempt:
        """It keeps those versions, unless the Python that it comes to has no wheel of one."""
        attempt = self._on_its_python(replace(plan, seed=seed))
        pins = attempt.locked.solution.graph.pins
        rest = {n: v for n, v in seed.items() if not (n in pins and pins[n].needs_compiler)}
        if rest == seed:
            return attempt
        return min(attempt, self._lock(replace(attempt.plan, seed=rest)), key=lambda e: e.faults)

    def _with_the_rest_pinned(
        self, plan: Plan, attempt: Attempt, loose: dict[str, UserRequirement]
    ) -> Attempt:
        """Only the pins that had to move are recorded as not binding."""
        versions = attempt.locked.lock.versions()
        moved = [
            pin
            for pin, each in loose.items()
            if each.name in versions and not covers(each.requirement, versions[each.name])
        ]
        pinned = replace(attempt.plan, settings=plan.settings, seed=versions)
        return attempt if len(moved) == len(loose) else self._lock(_unpinned(pinned, moved))


def _all_but_its_ways_out(refusal: Unsatisfiable) -> dict[str, str]:
    """Where the choice is lockgen's, it does not ask the user to type another `--python`."""
    ways = [each.options for each in refusal.amendments if each.options.keys() == {"python"}]
    others = ",".join(f"!={each['python']}.*" for each in ways)
    return {others: refusal.message} if ways else {}


def _is_about_the_gpu(refusal: Refusal) -> bool:
    conflicts = refusal.conflicts if isinstance(refusal, Unsatisfiable) else ()
    obstacles = (release.obstacle for each in conflicts for release in each.unusable)
    return any(each and each.kind == "gpu" for each in obstacles)


def _unpinned(plan: Plan, pins: list[str]) -> Plan:
    settings = replace(plan.settings, unpin=(*plan.settings.unpin, *sorted(pins)))
    return replace(plan, settings=settings)


def _is_found(plan: Plan, stated: UserRequirement) -> bool:
    """As opposed to a limit from a flag or an image."""
    return bool(plan.found and stated.place.line) and (
        stated.place.source not in plan.settings.constraints
    )


def _version(session: Session, pin: UserRequirement) -> Version | None:
    """Without a label such as `+cu110`, which the index lacks. For `==3.4.*`, the newest."""
    specifier = pin.requirement.specifier
    matching = specifier.filter(session.provider.versions(pin.name))
    return pinned_version(specifier, public=True) or next(iter(matching), None)


def _uploaded(session: Session, name: str, version: Version) -> date:
    is_listed = name not in session.direct and version in session.provider.versions(name)
    return (is_listed and session.provider.release(name, version).uploaded) or date.min
