"""The repair itself: a best-first search over faults and their leads.

Every lead of every set of pins waits in one queue. A change that gets past a fault puts the leads
of the next fault at the front, and one that only swaps the error puts them further back. Each step
sends a lead back too, so a path that goes nowhere loses its place to the ones before it.
"""

import heapq
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from lockgen.lockfile.changes import changes
from lockgen.lockfile.record import Evidence
from lockgen.model.errors import LockgenError, Refusal
from lockgen.model.text import listed
from lockgen.repair.additions import addition_leads
from lockgen.repair.budget import GaveUp
from lockgen.repair.faults import Fault
from lockgen.repair.learned_rules import LearnedRule
from lockgen.repair.moves import move_leads
from lockgen.repair.remedies import foretold_fixes, known_fixes, precedent_fixes
from lockgen.repair.restarts import Restarts
from lockgen.repair.rollback import PinnedVersions, rollback_leads, without_needless_moves
from lockgen.repair.stages import Fix, Lead, Stage
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, Flaky, TrialRunner, compiled
from lockgen.verify.failures import error_tail, system_library_hint
from lockgen.verify.verifier import installed_alike

_MOST_FAULTS = 12
# In turns, of which a lead loses one and a half with each step.
_STEP = 1.5
_FOR_PROGRESS = -6
_FOR_A_SWAP = 3
_FOR_ITS_OWN_DOING = 4
_REMEDIES_TURN = -4
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Repaired:
    runner: TrialRunner
    """It has the plan and the session, which may be for another day or Python than the first."""
    candidate: CandidateLock
    evidence: Evidence
    learned_rules: Sequence[LearnedRule]


@dataclass(frozen=True)
class Campaign:
    """What changes when a repair is one of many, whose rules are for other people's locks."""

    precedents: Sequence[Fault]
    """Earlier faults, whose cures are tried before any search."""
    hopeless: Collection[str]
    """The gists of errors for which a search has already found nothing."""
    lock_afresh: Callable[[Sequence[LearnedRule]], CandidateLock | None]
    """The lock that those people will get, which has to pass in place of the smallest change."""


class Repair:
    def __init__(
        self,
        runner: TrialRunner,
        known_good: PinnedVersions | None = None,
        campaign: Campaign | None = None,
        restarts: Restarts | None = None,
    ) -> None:
        """With `known_good`, no package moves further back than that.

        Without `restarts`, the day and the Python stay as they are.
        """
        self._restarts = restarts
        self._runner = runner
        self._known_good = known_good
        self._campaign = campaign
        self._queue: list[tuple[float, int, Stage, Iterator[Fix | None]]] = []
        self._order = count()
        self._visited: set[object] = set()
        self._errors: set[str] = set()
        self.furthest: Stage | None = None
        """The stage with the most progress, whose fixes still hold if its own fault has none."""

    def run(self, start: CandidateLock, symptom: Symptom) -> Repaired:
        """A lock near `start` that passes, and the rules that lead to it.

        Raises a Refusal where nothing helps, and GaveUp where the trials could not tell.
        """
        runner = self._runner
        runner.compiling.allowed = compiled(start.solution)
        first = self.furthest = Stage(runner, start, (), start, symptom)
        try:
            repaired = self._search(first)
            # A rule for other people must not make them compile.
            if repaired is None and runner.compiling.has_refused and self._campaign is None:
                _log.debug("no wheel helps, so releases that must be compiled are allowed now")
                runner.compiling.allowed = None
                if self._restarts:
                    self._restarts.forget_days()
                repaired = self._search(first)
            if repaired:
                return repaired
            last = self.furthest
            if not (self._campaign and last.symptom.gist in self._campaign.hopeless):
                last.runner.confirm(last.state, last.symptom)
            raise _no_repair(last.symptom, runner.spending.trials)
        except LockgenError as error:
            if not isinstance(error, Flaky):
                error.details = [*error.details, *_progress_so_far(self.furthest)]
                error.output = error.output or error_tail(self.furthest.symptom.failure.output)
            raise

    def _search(self, first: Stage) -> Repaired | None:
        self._visited, self._errors = set(), set()
        self._enter(first)
        while self._queue:
            turn, _, stage, steps = heapq.heappop(self._queue)
            for fix in steps:
                self._push(max(turn, stage.turn) + _STEP, stage, steps)
                if fix and (repaired := self._follow(stage, fix)):
                    return repaired
                break
        return None

    def _push(self, turn: float, stage: Stage, steps: Iterator[Fix | None]) -> None:
        heapq.heappush(self._queue, (turn, next(self._order), stage, steps))

    def _enter(self, stage: Stage) -> None:
        """Queues a stage, unless changing the same packages has led to its error before."""
        changed = frozenset(learned.package for learned in stage.learned_rules)
        plan = stage.runner.plan
        start = plan.target.python, plan.settings.prefer_date
        key = start, changed, stage.symptom.failure.step, stage.symptom.gist
        if key in self._visited or len(stage.learned_rules) > _MOST_FAULTS:
            return
        self._visited.add(key)
        self._errors.add(stage.symptom.gist)
        assert self.furthest
        if stage.turn < self.furthest.turn:
            self.furthest = stage
        self._push(stage.turn + _REMEDIES_TURN, stage, self._open(stage))

    def _open(self, stage: Stage) -> Iterator[Fix | None]:
        """Tries what is known to end the error, and queues the other leads of the stage."""
        _log.debug("working on: %s", stage.symptom.headline)
        if campaign := self._campaign:
            yield from precedent_fixes(stage, campaign.precedents)
            if stage.symptom.gist in campaign.hopeless:
                return
        yield from foretold_fixes(stage)
        yield from known_fixes(stage, self._known_good)
        for lead in self._leads(stage):
            self._push(stage.turn + lead.turn, stage, lead.steps)

    def _leads(self, stage: Stage) -> Iterator[Lead]:
        yield from addition_leads(stage)
        restarts = self._restarts.leads(stage) if self._restarts else ()
        for lead in (*restarts, *move_leads(stage, self._known_good)):
            yield without_needless_moves(stage, lead)
        yield from rollback_leads(stage, self._known_good)

    def _follow(self, stage: Stage, fix: Fix) -> Repaired | None:
        """Takes a fix as far as it goes: to a repair, or else to a new stage."""
        after = fix.restart or _obeying(stage, fix)
        if after is None:
            _log.debug("no lock follows from that fix and the earlier ones")
            return None
        for learned in fix.learned_rules:
            _log.debug("learned %s: %s", learned.rule.id, learned.case)
        symptom = fix.remaining
        if symptom is None:
            outcome = self._run_every_step(after)
            if isinstance(outcome, Repaired):
                # The fault must still be there without the fix, or it just went away by itself.
                stage.runner.confirm(stage.state, stage.symptom)
                return self._without_spare_rules(after, outcome)
            symptom = outcome
        if symptom:
            turn = stage.turn + self._delay(fix, symptom)
            self._enter(replace(after, symptom=symptom, turn=turn))
        return None

    def _delay(self, fix: Fix, symptom: Symptom) -> float:
        """How far the stage after a fix stands behind the one before it."""
        if fix.is_progress:
            return _FOR_A_SWAP if symptom.gist in self._errors else _FOR_PROGRESS
        moved = {learned.package for learned in fix.learned_rules}
        is_its_own_doing = not moved.isdisjoint((*symptom.named, *symptom.owners[:1]))
        return _FOR_A_SWAP + _FOR_ITS_OWN_DOING * is_its_own_doing

    def _run_every_step(self, stage: Stage) -> Repaired | Symptom | None:
        """The stage's pins have passed the step of its symptom. None where they cannot be had."""
        fixed, state = stage.symptom, stage.state
        if self._campaign:
            if (fresh := self._campaign.lock_afresh(stage.learned_rules)) is None:
                return None
            state = fresh
        outcome = stage.runner.from_scratch(state, fixed)
        if isinstance(outcome, Evidence):
            return _repaired(stage, state, outcome)
        is_same_fault = outcome.failure.package == fixed.failure.package and outcome.is_like(fixed)
        if is_same_fault and stage.runner.has_passed(state, fixed):
            raise Flaky(fixed)
        if state is not stage.state:
            turn = stage.turn + _FOR_PROGRESS
            self._enter(replace(stage, state=state, symptom=outcome, turn=turn))
            return None
        return outcome

    def _without_spare_rules(self, stage: Stage, repaired: Repaired) -> Repaired:
        """A later fix can make an earlier one needless. Running out of trials only ends this."""
        runner, start = stage.runner, stage.start
        earlier = [each for each in stage.learned_rules if each.symptom is not stage.symptom]
        try:
            for learned in earlier:
                rules = tuple(other for other in stage.learned_rules if other is not learned)
                restored = {n: v for n, v in start.versions.items() if n == learned.package}
                state = runner.obeying(start, rules, stage.state.versions | restored)
                if state is None:
                    continue
                symptoms = (each.symptom for each in (learned, *rules))
                is_same = installed_alike(state.lock, stage.state.lock)
                if not is_same and any(runner.test(state, stage.state, s) for s in symptoms):
                    continue
                without = replace(stage, learned_rules=rules, state=state)
                if is_same and not self._campaign:
                    outcome: object = _repaired(without, state, repaired.evidence)
                else:
                    outcome = self._run_every_step(without)
                if isinstance(outcome, Repaired):
                    _log.debug("dropped %s, which a later fix makes needless", learned.rule.id)
                    stage, repaired = without, outcome
        except Flaky:
            raise
        except GaveUp:
            _log.debug("the budget ended before every rule was shown to be needed")
        return repaired


def _repaired(stage: Stage, state: CandidateLock, evidence: Evidence) -> Repaired:
    # With two faults in a row, only the final pins really pass.
    rules = [learned.passing_with(state.lock) for learned in stage.learned_rules]
    return Repaired(stage.runner, state, evidence, rules)


def _obeying(stage: Stage, fix: Fix) -> Stage | None:
    """The stage with the fix's rules, if they lead to the releases that were tried.

    A narrow rule may not: where a check objects to the cure, the solver leaves by the other side.
    """
    tried = fix.after.versions
    for fresh in (fix.learned_rules, [each.widened() for each in fix.learned_rules]):
        rules = (*stage.learned_rules, *fresh)
        state = stage.runner.obeying(stage.start, rules, tried)
        if state and all(state.versions.get(e.package) == tried.get(e.package) for e in fresh):
            return replace(stage, learned_rules=rules, state=state)
    return None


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
    )


def _progress_so_far(stage: Stage) -> Iterator[str]:
    for learned in stage.learned_rules:
        moved = listed(map(str, changes(*learned.locks)[:4]))
        yield f"an earlier fault was fixed by {moved}: {learned.symptom.headline}"
