"""The repair itself: one fault at a time, following the failure's leads first."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lockgen.lockfile.record import Evidence
from lockgen.solver.audit import audit
from lockgen.values.errors import Inconclusive, Refusal
from lockgen.values.requirements import Demand, parse_requirement
from lockgen.workflows.failures import error_tail
from lockgen.workflows.repair.lessons import Lesson, add, with_good_set
from lockgen.workflows.repair.moves import Fix, Move, judge
from lockgen.workflows.repair.providers import Provider, curated_providers, providers
from lockgen.workflows.repair.rollback import Versions, roll_back
from lockgen.workflows.repair.suspects import alternatives, is_heavy, ranked_suspects
from lockgen.workflows.repair.symptoms import Symptom
from lockgen.workflows.repair.trials import Candidate, Lab, Unsteady

_MOST_FAULTS = 8
_MOST_SUSPECTS = 4
_TRIALS_ON_LEADS = 12
_TRIALS_ON_HUNCHES = 3


@dataclass(frozen=True)
class Repaired:
    candidate: Candidate
    evidence: Evidence
    lessons: Sequence[Lesson]
    trials: int


class Repair:
    def __init__(self, lab: Lab, known_good: Versions | None = None) -> None:
        """With `known_good`, no package moves further back than that."""
        self._lab = lab
        self._known_good = known_good

    def run(self, start: Candidate, symptom: Symptom) -> Repaired:
        lab, state = self._lab, start
        lessons: list[Lesson] = []
        lab.confirm(state, symptom)
        for _ in range(_MOST_FAULTS):
            fix = self._find_fix(state, symptom)
            if fix is None:
                break
            # The fault must still be there without the fix, or it just went away by itself.
            lab.confirm(state, symptom)
            lessons += fix.lessons
            state = self._obeying(start, lessons, fix.after.versions)
            if fix.remaining:
                symptom = fix.remaining
                continue
            state, lessons = self._without_spare_lessons(start, state, lessons)
            outcome = lab.from_scratch(state, symptom)
            if isinstance(outcome, Evidence):
                final = [with_good_set(lesson, state.lock) for lesson in lessons]
                return Repaired(state, outcome, final, lab.trials)
            if outcome.is_like(symptom) and outcome.failure.package == symptom.failure.package:
                raise Unsteady(symptom)
            symptom = outcome
        raise _no_repair(symptom, lab.trials)

    def _find_fix(self, state: Candidate, symptom: Symptom) -> Fix | None:
        doubtful: list[Fix] = []
        for fix in self._follow_leads(state, symptom, doubtful):
            if fix:
                return fix
            for swap in doubtful:
                if swap.remaining and _has_light_provider(self._lab, swap.after, swap.remaining):
                    return swap
        if fix := roll_back(self._lab, state, symptom, self._known_good):
            return fix
        return next((swap for swap in doubtful if _blames_another(swap)), None)

    def _follow_leads(
        self, state: Candidate, symptom: Symptom, doubtful: list[Fix]
    ) -> Iterator[Fix | None]:
        """Leads take turns, and a likelier one gets to stride further before the next starts."""
        lab, good = self._lab, self._known_good
        queue: list[tuple[float, int, Iterator[Fix | None]]] = []
        moves: list[Move] = []
        for provider in providers(state, symptom):
            if candidate := _with_provider(lab, state, provider):
                turn = 1.2 if is_heavy(candidate.solution.graph.pins[provider.name]) else -1
                attempt = self._add(state, candidate, symptom, provider, doubtful)
                heapq.heappush(queue, (turn, len(queue), attempt))
        # A curated provider that is locked already has most likely dropped the module.
        locked = [name for name in curated_providers(symptom) if name in state.versions]
        for name in dict.fromkeys([*locked, *ranked_suspects(state, symptom)]):
            for newer in (True, False):
                path = alternatives(state, name, good, newer=newer)
                if path and len(moves) < _MOST_SUSPECTS:
                    moves.append(move := Move(lab, state, symptom, name, path))
                    strides = move.strides(farthest_first=newer or good is not None)
                    heapq.heappush(queue, (1.3 * (len(moves) - 1), len(queue), strides))
        limit = lab.trials + (
            _TRIALS_ON_LEADS if symptom.owners or symptom.named else _TRIALS_ON_HUNCHES
        )
        while queue and lab.trials < limit:
            turn, order, lead = heapq.heappop(queue)
            for fix in islice(lead, 1):
                heapq.heappush(queue, (max(turn, 0) + 1.5, order, lead))
                if fix:
                    yield fix
            for move in moves:
                doubtful += move.side_effects
                move.side_effects.clear()
            yield None

    def _add(
        self,
        state: Candidate,
        candidate: Candidate,
        symptom: Symptom,
        provider: Provider,
        doubtful: list[Fix],
    ) -> Iterator[Fix | None]:
        result = judge(self._lab, candidate, state, symptom)
        fix = Fix([add(provider, state.lock, candidate.lock, symptom)], candidate, result.outcome)
        if result.cured:
            yield fix
        elif result.outcome and not result.outcome.is_like(symptom):
            doubtful.append(fix)

    def _obeying(self, start: Candidate, lessons: Sequence[Lesson], kept: Versions) -> Candidate:
        """The pins as a later run will reach them: through the learned rules alone."""
        clauses = [*start.request.clauses, *(lesson.clause for lesson in lessons)]
        state = self._lab.candidate(replace(start.request, clauses=clauses), kept)
        if state is None or audit(state.request, self._lab.job.catalog, state.solution.graph.pins):
            raise Inconclusive("the fixes that repair found do not fit together")
        return state

    def _without_spare_lessons(
        self, start: Candidate, state: Candidate, lessons: list[Lesson]
    ) -> tuple[Candidate, list[Lesson]]:
        """A later fix can make an earlier one needless."""
        for lesson in lessons[:-1]:
            if lesson.symptom is lessons[-1].symptom:
                continue
            others = [other for other in lessons if other is not lesson]
            restored = {n: v for n, v in start.versions.items() if n == lesson.package}
            without = self._obeying(start, others, state.versions | restored)
            if without.lock.digest == state.lock.digest or not any(
                self._lab.test(without, state, each.symptom) for each in lessons
            ):
                state, lessons = without, others
        return state, lessons


def _with_provider(lab: Lab, state: Candidate, provider: Provider) -> Candidate | None:
    wish = Demand(parse_requirement(provider.name + provider.versions), "repair")
    wider = replace(state.request, requirements=[*state.request.requirements, wish])
    return lab.candidate(wider, state.versions)


def _has_light_provider(lab: Lab, state: Candidate, symptom: Symptom) -> bool:
    """A new error that only asks for one more small package is a step forward."""
    for provider in providers(state, symptom)[:1]:
        if candidate := _with_provider(lab, state, provider):
            return not is_heavy(candidate.solution.graph.pins[provider.name])
    return False


def _blames_another(swap: Fix) -> bool:
    if swap.remaining is None or swap.lessons[0].rule.effect == "require":
        return True
    return swap.lessons[0].package not in (*swap.remaining.named, *swap.remaining.owners[:1])


def _no_repair(symptom: Symptom, trials: int) -> Refusal:
    step = symptom.failure.step
    lines = [f"the {step} step fails with everything that was tried ({trials} trials):"]
    lines += [f"  | {line}" for line in error_tail(symptom.failure.output)]
    cause = "the probe itself" if step == "probe" else "this machine"
    return Refusal(
        "\n".join(lines),
        f"no package is to blame as far as repair can move; check {cause}, or your own pins",
    )
