"""Trying first what has ended the same error before, or usually ends its kind."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from lockgen.model.errors import Place
from lockgen.model.requirements import (
    UserRequirement,
    parse_requirement,
    range_text,
    requirement_name,
)
from lockgen.repair.additions import Addition, curated_distributions
from lockgen.repair.faults import Fault
from lockgen.repair.learned_rules import LearnedRule, add, as_before, avoid, build_with
from lockgen.repair.moves import Fix, Result, judge
from lockgen.repair.rollback import PinnedVersions
from lockgen.repair.symptoms import Symptom, gist_of
from lockgen.repair.trials import CandidateLock, TrialRunner
from lockgen.rules.diagnosis import Log
from lockgen.rules.error_kinds import known_error_kinds
from lockgen.rules.tracebacks import ending

_USUAL_BUILD_TOOLS = ("setuptools", "wheel")
_MOST_PRECEDENTS = 2
_log = logging.getLogger(__name__)


def precedent_fix(
    runner: TrialRunner, state: CandidateLock, symptom: Symptom, precedents: Sequence[Fault]
) -> Fix | None:
    """The cure of an earlier fault with this error, if it works here. The latest is tried first."""
    if not symptom.signature:
        return None
    gist = gist_of(symptom.signature[0])
    alike = {f.key: f for f in precedents if f.signature and gist_of(f.signature[0]) == gist}
    for fault in reversed(list(alike.values())[-_MOST_PRECEDENTS:]):
        fix = _try_rule(runner, state, as_before(fault, state.lock, symptom))
        if fix and (fix.remaining is None or fix.remaining.failure.step != "install"):
            return fix
    return None


def known_fix(
    runner: TrialRunner, state: CandidateLock, symptom: Symptom, known_good: PinnedVersions | None
) -> Fix | None:
    """The first remedy for this kind of error that works here."""
    kinds = Log(ending(symptom.failure.output)).kinds(known_error_kinds())
    remedies = [kind.remedy for kind, _ in kinds if kind.remedy]
    if source := _failed_build(state, symptom):
        remedies += [(name,) for name in curated_distributions(symptom)]
    for remedy in remedies:
        if source:
            learned = build_with(source, _with_usual_tools(remedy), state.lock, symptom)
            fix = _try_rule(runner, state, learned, f"{source}=={state.versions[source]}")
        else:
            fix = _with_remedy(runner, state, symptom, remedy[0], known_good)
        if fix:
            return fix
    return None


def with_requirement(runner: TrialRunner, state: CandidateLock, text: str) -> CandidateLock | None:
    """The nearest lock that also holds this requirement, if there is one."""
    added = UserRequirement(parse_requirement(text), Place("repair"))
    wider = replace(state.request, requirements=[*state.request.requirements, added])
    return runner.candidate(wider, state.versions)


def _with_remedy(
    runner: TrialRunner,
    state: CandidateLock,
    symptom: Symptom,
    text: str,
    known_good: PinnedVersions | None,
) -> Fix | None:
    _log.debug("this kind of error usually ends with %s", text)
    remedy = parse_requirement(text)
    name, pin = remedy.name, state.versions.get(remedy.name)
    is_missing = name in curated_distributions(symptom)
    if (pin and pin in remedy.specifier) or not (pin or is_missing):
        return None
    candidate = with_requirement(runner, state, text)
    if candidate is None:
        return None
    if known_good and name in known_good and candidate.versions[name] < known_good[name]:
        return None
    result = judge(runner, candidate, state, symptom)
    if not _is_progress(result, symptom):
        return None
    locks = state.lock, candidate.lock
    if is_missing or pin is None:
        learned = add(Addition(name, range_text(remedy.specifier), None), *locks, symptom)
    else:
        versions = state.solution.problem.provider.versions(name)
        final = (v for v in versions if not v.is_prerelease and v not in remedy.specifier)
        learned = avoid(name, min([pin, *final]), *locks, symptom, ran_edge=False)
    return Fix([learned], candidate, result.outcome)


def _try_rule(
    runner: TrialRunner, state: CandidateLock, learned: LearnedRule, *pinned: str
) -> Fix | None:
    """A fix, if obeying the rule changes the lock and ends the rule's symptom."""
    _log.debug("trying a rule against %s", learned.case)
    request = replace(state.request, cases=[*state.request.cases, learned.finding])
    candidate = runner.candidate(request, state.versions, *pinned)
    if candidate is None or candidate.lock.pins == state.lock.pins:
        return None
    result = judge(runner, candidate, state, learned.symptom)
    if result.persists:
        return None
    return Fix([learned.passing_with(candidate.lock)], candidate, result.outcome)


def _with_usual_tools(remedy: Sequence[str]) -> list[str]:
    named = set(map(requirement_name, remedy))
    return [*remedy, *(tool for tool in _USUAL_BUILD_TOOLS if tool not in named)]


def _failed_build(state: CandidateLock, symptom: Symptom) -> str | None:
    if symptom.failure.step != "install" or not symptom.named:
        return None
    name = symptom.named[0]
    pin = state.lock.pins.get(name)
    return name if pin and pin.built_from_source else None


def _is_progress(result: Result, symptom: Symptom) -> bool:
    """The kind is known to end here, so another error in the same step is the next fault."""
    after = result.outcome
    if result.fixed or after is None:
        return True
    return after.failure.step == symptom.failure.step and not result.persists
