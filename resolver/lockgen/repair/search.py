"""The repair itself: one fault at a time, following the failure's leads first."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lockgen.lockfile.changes import changes
from lockgen.lockfile.record import Evidence
from lockgen.model.errors import LockgenError, Refusal
from lockgen.model.text import listed
from lockgen.repair.additions import Addition, additions, curated_distributions, of_its_day
from lockgen.repair.learned_rules import LearnedRule, add, with_good_set
from lockgen.repair.moves import Fix, Move, judge
from lockgen.repair.remedies import known_fix, with_requirement
from lockgen.repair.rollback import PinnedVersions, roll_back
from lockgen.repair.suspects import alternatives, is_heavy, ranked_suspects
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, Flaky, GaveUp, TrialRunner, compiled
from lockgen.solver.validation import validate
from lockgen.verify.failures import error_tail, system_library_hint

_MOST_FAULTS = 8
_MOST_SUSPECTS = 4
_TRIALS_ON_LEADS = 12
_TRIALS_ON_HUNCHES = 3


@dataclass(frozen=True)
class Repaired:
    candidate: CandidateLock
    evidence: Evidence
    learned_rules: Sequence[LearnedRule]
    trials: int


class Repair:
    def __init__(
        self,
        runner: TrialRunner,
        known_good: PinnedVersions | None = None,
        *,
        compiles: bool = True,
    ) -> None:
        """With `known_good`, no package moves further back than that."""
        self._runner = runner
        self._known_good = known_good
        self._compiles = compiles
        self.learned_rules: list[LearnedRule] = []
        """The faults that were fixed so far, which still hold if a later one is not."""

    def run(self, start: CandidateLock, symptom: Symptom) -> Repaired:
        runner, state = self._runner, start
        learned_rules = self.learned_rules
        runner.compiles = compiled(start.solution)
        try:
            for _ in range(_MOST_FAULTS):
                fix = self._find_fix(state, symptom)
                if fix is None:
                    runner.confirm(state, symptom)
                    break
                # The fault must still be there without the fix, or it just went away by itself.
                runner.confirm(state, symptom)
                learned_rules += fix.learned_rules
                state = self._obeying(start, learned_rules, fix.after.versions)
                if fix.remaining:
                    symptom = fix.remaining
                    continue
                state, learned_rules[:] = self._without_spare_rules(start, state, learned_rules)
                outcome = runner.from_scratch(state, symptom)
                if isinstance(outcome, Evidence):
                    final = [with_good_set(learned, state.lock) for learned in learned_rules]
                    return Repaired(state, outcome, final, runner.trials)
                if outcome.is_like(symptom) and outcome.failure.package == symptom.failure.package:
                    raise Flaky(symptom)
                symptom = outcome
            raise _no_repair(symptom, runner.trials)
        except LockgenError as error:
            if not isinstance(error, Flaky):
                error.details = [*error.details, *_progress_so_far(learned_rules)]
            raise

    def _find_fix(self, state: CandidateLock, symptom: Symptom) -> Fix | None:
        """Recent wheels first. Only then years further back, and releases that must compile."""
        runner, good = self._runner, self._known_good
        doubtful: list[Fix] = []
        fix = (
            known_fix(runner, state, symptom, good)
            or self._by_leads(state, symptom, doubtful, far=False)
            or (symptom.named and self._by_leads(state, symptom, doubtful, far=True))
            or roll_back(runner, state, symptom, good)
            or next((swap for swap in doubtful if _blames_another(swap)), None)
        )
        is_untried = runner.compiles is not None and runner.passed_over_a_build
        if fix is None and self._compiles and is_untried:
            runner.compiles = None
            return self._find_fix(state, symptom)
        return fix

    def _by_leads(
        self, state: CandidateLock, symptom: Symptom, doubtful: list[Fix], *, far: bool
    ) -> Fix | None:
        for fix in self._follow_leads(state, symptom, doubtful, far):
            if fix:
                return fix
            for swap in doubtful:
                if swap.remaining and _has_light_addition(self._runner, swap.after, swap.remaining):
                    return swap
        return None

    def _follow_leads(
        self, state: CandidateLock, symptom: Symptom, doubtful: list[Fix], far: bool
    ) -> Iterator[Fix | None]:
        """Leads take turns, and a likelier one gets to stride further before the next starts."""
        runner, good = self._runner, self._known_good
        queue: list[tuple[float, int, Iterator[Fix | None]]] = []
        moves: list[Move] = []
        for addition in additions(state, symptom):
            if candidate := _with_addition(runner, state, addition):
                turn = 1.2 if is_heavy(candidate.solution.graph.pins[addition.name]) else -1
                attempt = self._add(state, candidate, symptom, addition, doubtful)
                heapq.heappush(queue, (turn, len(queue), attempt))
        # A curated provider that is locked already has most likely dropped the module.
        locked = [name for name in curated_distributions(symptom) if name in state.versions]
        scores = ranked_suspects(state, symptom)
        suspects, best = dict.fromkeys([*locked, *scores]), None
        for name in (name for name in suspects if not far or name in symptom.named):
            for newer in (True, False):
                path = alternatives(state, name, good, newer=newer, far=far)
                if path and len(moves) < _MOST_SUSPECTS:
                    moves.append(move := Move(runner, state, symptom, name, path))
                    strides = move.strides(farthest_first=newer or good is not None)
                    best = scores.get(name, 0) if best is None else best
                    turn = 1.3 * (len(moves) - 1) + max(best - scores.get(name, 0), 0) / 2
                    heapq.heappush(queue, (turn, len(queue), strides))
        has_leads = symptom.owners or set(symptom.named) - state.request.exact_pins.keys()
        limit = runner.trials + (_TRIALS_ON_LEADS if has_leads else _TRIALS_ON_HUNCHES)
        while queue and runner.trials < limit:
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
        state: CandidateLock,
        candidate: CandidateLock,
        symptom: Symptom,
        addition: Addition,
        doubtful: list[Fix],
    ) -> Iterator[Fix | None]:
        result = judge(self._runner, candidate, state, symptom)
        fix = Fix([add(addition, state.lock, candidate.lock, symptom)], candidate, result.outcome)
        if result.fixed:
            yield fix
        elif result.outcome and not result.outcome.is_like(symptom):
            doubtful.append(fix)
            # Old code may need an old release of what it forgot to ask for.
            is_blamed = addition.name in (*result.outcome.named, *result.outcome.owners)
            older = of_its_day(addition, state, candidate, symptom) if is_blamed else None
            if older and (again := _with_addition(self._runner, state, older)):
                yield from self._add(state, again, symptom, older, doubtful)

    def _obeying(
        self, start: CandidateLock, learned_rules: Sequence[LearnedRule], kept: PinnedVersions
    ) -> CandidateLock:
        """The pins as a later run will reach them: through the learned rules alone."""
        cases = [*start.request.cases, *(learned.active for learned in learned_rules)]
        state = self._runner.candidate(replace(start.request, cases=cases), kept)
        if state is None or validate(
            state.request, self._runner.session.provider, state.solution.graph.pins
        ):
            raise GaveUp("the fixes that repair found do not fit together")
        return state

    def _without_spare_rules(
        self, start: CandidateLock, state: CandidateLock, learned_rules: list[LearnedRule]
    ) -> tuple[CandidateLock, list[LearnedRule]]:
        """A later fix can make an earlier one needless."""
        for learned in learned_rules[:-1]:
            if learned.symptom is learned_rules[-1].symptom:
                continue
            others = [other for other in learned_rules if other is not learned]
            restored = {n: v for n, v in start.versions.items() if n == learned.package}
            without = self._obeying(start, others, state.versions | restored)
            if without.lock.digest == state.lock.digest or not any(
                self._runner.test(without, state, each.symptom) for each in learned_rules
            ):
                state, learned_rules = without, others
        return state, learned_rules


def _with_addition(
    runner: TrialRunner, state: CandidateLock, addition: Addition
) -> CandidateLock | None:
    return with_requirement(runner, state, addition.name + addition.versions)


def _has_light_addition(runner: TrialRunner, state: CandidateLock, symptom: Symptom) -> bool:
    """A new error that only asks for one more small package is a step forward."""
    for addition in additions(state, symptom)[:1]:
        if candidate := _with_addition(runner, state, addition):
            return not is_heavy(candidate.solution.graph.pins[addition.name])
    return False


def _blames_another(swap: Fix) -> bool:
    if swap.remaining is None or swap.learned_rules[0].rule.effect == "require":
        return True
    return swap.learned_rules[0].package not in (*swap.remaining.named, *swap.remaining.owners[:1])


def _no_repair(symptom: Symptom, trials: int) -> Refusal:
    step = symptom.failure.step
    hints = {
        "probe": "check the probe itself, and your own pins",
        "install": "try another release of that package, or another Python",
        "exercise": "loosen your own pins, or if you never use that part, pass "
        f"--skip-exercise {symptom.failure.package}",
    }
    return Refusal(
        f"the {step} step fails with everything that was tried ({trials} trials):",
        system_library_hint(symptom.failure)
        or hints.get(step, "loosen your own pins, or go back to their time with --as-of"),
        output=error_tail(symptom.failure.output),
    )


def _progress_so_far(learned_rules: Sequence[LearnedRule]) -> Iterator[str]:
    for learned in learned_rules:
        moved = listed(map(str, changes(*learned.locks)[:4]))
        yield f"an earlier fault was fixed by {moved}: {learned.symptom.headline}"
