"""Trying first what usually ends a known kind of error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lockgen.model.errors import Place
from lockgen.model.requirements import (
    UserRequirement,
    parse_requirement,
    range_text,
    requirement_name,
)
from lockgen.repair.additions import Addition, curated_distributions
from lockgen.repair.learned_rules import add, avoid, build_case, build_with
from lockgen.repair.moves import Fix, Result, judge
from lockgen.repair.rollback import PinnedVersions
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, TrialRunner
from lockgen.rules.diagnosis import Log
from lockgen.rules.error_kinds import known_error_kinds
from lockgen.rules.findings import Finding
from lockgen.rules.rule import Rule
from lockgen.rules.tracebacks import ending

_USUAL_BUILD_TOOLS = ("setuptools", "wheel")


def known_fix(
    runner: TrialRunner, state: CandidateLock, symptom: Symptom, known_good: PinnedVersions | None
) -> Fix | None:
    kinds = Log(ending(symptom.failure.output)).kinds(known_error_kinds())
    remedies = [kind.remedy for kind, _ in kinds if kind.remedy]
    if source := _failed_build(state, symptom):
        remedies += [(name,) for name in curated_distributions(symptom)]
        fixes = (_with_build_tools(runner, state, symptom, source, each) for each in remedies)
    else:
        fixes = (_with_remedy(runner, state, symptom, each[0], known_good) for each in remedies)
    return next(filter(None, fixes), None)


def with_requirement(runner: TrialRunner, state: CandidateLock, text: str) -> CandidateLock | None:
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
    remedy = parse_requirement(text)
    name, pin = remedy.name, state.versions.get(remedy.name)
    is_missing = name in curated_distributions(symptom)
    if (pin and pin in remedy.specifier) or not (pin or is_missing):
        return None
    candidate = with_requirement(runner, state, text)
    if candidate is None or candidate.versions[name] < (known_good or {}).get(
        name, candidate.versions[name]
    ):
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


def _with_build_tools(
    runner: TrialRunner, state: CandidateLock, symptom: Symptom, name: str, remedy: Sequence[str]
) -> Fix | None:
    tools = list(dict.fromkeys([*remedy, *_unnamed(_USUAL_BUILD_TOOLS, remedy)]))
    case = build_case(name, tools, state.lock)
    rule = Rule(
        id="build",
        effect="require",
        reason="",
        source="",
        standing="reported",
        for_build=True,
        case=(case,),
    )
    cases = [*state.request.cases, Finding.of_rule(rule, case)]
    pinned = f"{name}=={state.versions[name]}"
    candidate = runner.candidate(replace(state.request, cases=cases), state.versions, pinned)
    if candidate is None:
        return None
    result = judge(runner, candidate, state, symptom)
    if result.outcome and result.outcome.is_like(symptom):
        return None
    learned = build_with(name, tools, state.lock, candidate.lock, symptom)
    return Fix([learned], candidate, result.outcome)


def _unnamed(names: Sequence[str], requirements: Sequence[str]) -> Iterator[str]:
    return (name for name in names if name not in map(requirement_name, requirements))


def _failed_build(state: CandidateLock, symptom: Symptom) -> str | None:
    pins = state.lock.pins
    named = symptom.named[:1] if symptom.failure.step == "install" else ()
    return next((n for n in named if n in pins and pins[n].built_from_source), None)


def _is_progress(result: Result, symptom: Symptom) -> bool:
    """The kind is known to end here, so another error in the same step is the next fault."""
    after = result.outcome
    if result.fixed or after is None:
        return True
    return after.failure.step == symptom.failure.step and not after.is_like(symptom)
