"""Trying first what has ended the same error before, or usually ends its kind."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lockgen.model.requirements import parse_requirement, range_text, requirement_name
from lockgen.repair.additions import curated_distributions
from lockgen.repair.faults import Fault
from lockgen.repair.learned_rules import LearnedRule, add, as_before, avoid, build_with
from lockgen.repair.rollback import PinnedVersions
from lockgen.repair.stages import Fix, Stage
from lockgen.repair.symptoms import Symptom, gist_of
from lockgen.repair.trials import CandidateLock
from lockgen.rules.diagnosis import Log
from lockgen.rules.error_kinds import known_error_kinds
from lockgen.rules.findings import Finding
from lockgen.rules.tracebacks import ending

_USUAL_BUILD_TOOLS = ("setuptools", "wheel")
_MOST_PRECEDENTS = 2
_log = logging.getLogger(__name__)


def precedent_fixes(stage: Stage, precedents: Sequence[Fault]) -> Iterator[Fix]:
    """The cures of earlier faults with this error that work here. The latest is tried first."""
    symptom = stage.symptom
    if not symptom.signature:
        return
    gist = gist_of(symptom.signature[0])
    alike = {f.key: f for f in precedents if f.signature and gist_of(f.signature[0]) == gist}
    for fault in reversed(list(alike.values())[-_MOST_PRECEDENTS:]):
        fix = _try_rule(stage, as_before(fault, stage.state.lock, symptom))
        if fix and (fix.remaining is None or fix.remaining.failure.step != "install"):
            yield fix


def foretold_fixes(stage: Stage) -> Iterator[Fix]:
    """Obeys each rule that the pins were allowed to break, once its very error has shown."""
    state, log = stage.state, Log(stage.symptom.failure.output)
    for finding in state.solution.unheeded():
        if not (finding.rule and finding.rule.effect != "advise" and log.rules([finding.rule])):
            continue
        _log.debug("that is the error of rule %s", finding.id)
        cases = [finding.with_strength("refuse"), *state.request.cases]
        obeying = stage.runner.candidate(replace(state.request, cases=cases), state.versions)
        learned = obeying and _as_learned(stage, finding, obeying)
        if obeying and learned and not (result := stage.judge(obeying)).persists:
            yield Fix([learned], obeying, result.outcome)


def _as_learned(stage: Stage, finding: Finding, good: CandidateLock) -> LearnedRule | None:
    """The project's own rule, which holds whatever its code is seen to use."""
    bad, symptom = stage.state, stage.symptom
    for name in reversed(finding.packages):
        before, after = bad.versions.get(name), good.versions.get(name)
        if after and not before:
            return add(name, "", None, bad.lock, good.lock, symptom)
        if after and before and after != before:
            low, high = sorted((before, after))
            versions = bad.solution.problem.provider.versions(name)
            passed = [before, *(v for v in versions if low < v < high and not v.is_prerelease)]
            edge = min(passed) if after < before else max(passed)
            return avoid(name, edge, bad.lock, good.lock, symptom, ran_edge=False)
    return None


def known_fixes(stage: Stage, known_good: PinnedVersions | None) -> Iterator[Fix]:
    """The remedies for this kind of error that work here."""
    state, symptom = stage.state, stage.symptom
    kinds = Log(ending(symptom.failure.output)).kinds(known_error_kinds())
    remedies = [kind.remedy for kind, _ in kinds if kind.remedy]
    if source := _failed_build(state, symptom):
        remedies += [(name,) for name in curated_distributions(symptom)]
    for remedy in remedies:
        if source:
            learned = build_with(source, _with_usual_tools(remedy), state.lock, symptom)
            fix = _try_rule(stage, learned, f"{source}=={state.versions[source]}")
        else:
            fix = _with_remedy(stage, remedy[0], known_good)
        if fix:
            yield fix


def _with_remedy(stage: Stage, text: str, known_good: PinnedVersions | None) -> Fix | None:
    state, symptom = stage.state, stage.symptom
    _log.debug("this kind of error usually ends with %s", text)
    remedy = parse_requirement(text)
    name, pin = remedy.name, state.versions.get(remedy.name)
    is_missing = name in curated_distributions(symptom)
    if (pin and pin in remedy.specifier) or not (pin or is_missing):
        return None
    candidate = stage.runner.with_requirement(state, text)
    if candidate is None:
        return None
    if known_good and name in known_good and candidate.versions[name] < known_good[name]:
        return None
    result = stage.judge(candidate)
    if result.persists:
        return None
    locks = state.lock, candidate.lock
    if is_missing or pin is None:
        learned = add(name, range_text(remedy.specifier), None, *locks, symptom)
    else:
        versions = state.solution.problem.provider.versions(name)
        final = (v for v in versions if not v.is_prerelease and v not in remedy.specifier)
        learned = avoid(name, min([pin, *final]), *locks, symptom, ran_edge=False)
    # The kind is known to end here, so another error in the same step is the next fault.
    is_progress = result.fixed or result.reaches_the_step_of(symptom)
    return Fix([learned], candidate, result.outcome, is_progress) if learned else None


def _try_rule(stage: Stage, learned: LearnedRule, *pinned: str) -> Fix | None:
    """A fix, if obeying the rule changes the lock and ends the rule's symptom."""
    _log.debug("trying a rule against %s", learned.case)
    state = stage.state
    request = replace(state.request, cases=[*state.request.cases, learned.finding])
    candidate = stage.runner.candidate(request, state.versions, *pinned)
    if candidate is None or candidate.lock.pins == state.lock.pins:
        return None
    result = stage.judge(candidate)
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
