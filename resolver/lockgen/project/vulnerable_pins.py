"""What holding a package back costs in known vulnerabilities, and how to lower that."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from lockgen.advisories.source import AdvisorySource
from lockgen.model.errors import Inconclusive, LockgenError, Place
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.model.text import listed
from lockgen.project.lock_builder import Locked, make_lock
from lockgen.project.plan import Plan
from lockgen.rules.findings import Gap, Outcome, note
from lockgen.session.session import Session
from lockgen.solver.policy import NEAR

_RELEASES_ASKED = 40
_ADVISORIES = Place("known vulnerabilities")


def least_vulnerable(
    plan: Plan, session: Session, locked: Locked, source: AdvisorySource | None
) -> Locked:
    """Where a rule has just moved a pin onto a vulnerable release, a near one that is not."""
    before = plan.previous.versions() if plan.previous else {}
    for pin in _moved_by_rules(locked):
        if source is None or before.get(pin.name) == pin.version:
            continue
        with suppress(LockgenError):
            if not any(source.unignored([(pin.name, pin.version)]).values()):
                continue
            problem = locked.solution.problem
            near = (
                each
                for each in problem.policy.usable(pin.name, problem.provider.versions(pin.name))
                if not each.version.is_prerelease and each.needs_build <= pin.needs_build
                if not (pin.uploaded and each.uploaded and each.uploaded < pin.uploaded - NEAR)
            )
            versions = [each.version for each in near]
            older = islice((v for v in versions if v < pin.version), _RELEASES_ASKED)
            asked = [*(v for v in versions if v >= pin.version), *older]
            found = source.unignored([(pin.name, version) for version in asked])
            bounds = [f">={min(asked)}", *(f"!={v}" for (_, v), known in found.items() if known)]
            limit = UserRequirement(parse_requirement(pin.name + ",".join(bounds)), _ADVISORIES)
            request = replace(problem.request, constraints=[*problem.request.constraints, limit])
            safer = make_lock(plan, session, request)
            if _advisory_ids(safer, source) < _advisory_ids(locked, source):
                locked = safer
    return locked


def vulnerable_holds(locked: Locked, source: AdvisorySource | None) -> Iterator[Outcome]:
    """The known vulnerabilities of the releases that rules have moved packages to."""
    pins = _moved_by_rules(locked)
    if source is None or not pins:
        return
    try:
        found = source.unignored([(pin.name, pin.version) for pin in pins])
    except Inconclusive as error:
        question = "whether the rules hold {} at a vulnerable release"
        yield Gap("security", tuple(pin.name for pin in pins), question, error.message)
        return
    for (name, version), advisories in found.items():
        if advisories:
            rules = f"rule {listed(locked.lock.pins[name].rules)}"
            ids = listed(each.id for each in advisories)
            text = f"{rules} holds {name} at {version}, which has {ids}; see `lockgen audit`"
            yield note("security", text, name)
    if warning := source.age_warning():
        yield note("security", warning)


def _moved_by_rules(locked: Locked) -> list[Release]:
    pins = locked.solution.graph.pins.values()
    return [pin for pin in pins if locked.lock.pins[pin.name].rules and pin.origin == "index"]


def _advisory_ids(locked: Locked, source: AdvisorySource) -> set[str]:
    found = source.unignored(list(locked.lock.versions().items()))
    return {advisory.id for advisories in found.values() for advisory in advisories}
