"""The repair itself: one fault at a time, until every step passes in a new environment."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from lockgen.lockfile.changes import changes
from lockgen.lockfile.record import Evidence
from lockgen.model.errors import LockgenError, Refusal
from lockgen.model.text import listed
from lockgen.repair.faults import Fault
from lockgen.repair.following import blames_another, follow_leads
from lockgen.repair.learned_rules import LearnedRule
from lockgen.repair.moves import Fix
from lockgen.repair.remedies import known_fix, precedent_fix
from lockgen.repair.rollback import PinnedVersions, roll_back
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, Flaky, GaveUp, TrialRunner, compiled
from lockgen.solver.validation import validate
from lockgen.verify.failures import error_tail, system_library_hint

_MOST_FAULTS = 8
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Repaired:
    candidate: CandidateLock
    evidence: Evidence
    learned_rules: Sequence[LearnedRule]
    trials: int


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
    ) -> None:
        """With `known_good`, no package moves further back than that."""
        self._runner = runner
        self._known_good = known_good
        self._campaign = campaign
        self.learned_rules: list[LearnedRule] = []
        """The faults that were fixed so far, which still hold if a later one is not."""
        self.symptom: Symptom | None = None
        """The one that it worked on last."""

    def run(self, start: CandidateLock, symptom: Symptom) -> Repaired:
        """A lock near `start` that passes, and the rules that lead to it.

        Raises a Refusal where nothing helps, and GaveUp where the trials could not tell.
        """
        self._runner.compiles = compiled(start.solution)
        try:
            return self._fix_each_fault(start, symptom)
        except LockgenError as error:
            if not isinstance(error, Flaky):
                error.details = [*error.details, *_progress_so_far(self.learned_rules)]
            raise

    def _fix_each_fault(self, start: CandidateLock, symptom: Symptom) -> Repaired:
        runner, state = self._runner, start
        failed = [start.lock.pins]
        for _ in range(_MOST_FAULTS):
            self.symptom = symptom
            fix = self._confirmed_fix(state, symptom)
            if fix is None:
                break
            for learned in fix.learned_rules:
                _log.debug("learned %s: %s", learned.rule.id, learned.case)
            self.learned_rules += fix.learned_rules
            state = self._obeying(start, self.learned_rules, fix.after.versions)
            if fix.remaining:
                symptom = fix.remaining
                continue
            state = passed = self._drop_spare_rules(start, state)
            if self._campaign:
                fresh = self._campaign.lock_afresh(self.learned_rules)
                if fresh is None or fresh.lock.pins in failed:
                    break
                state = fresh
            outcome = runner.from_scratch(state, symptom)
            if isinstance(outcome, Evidence):
                # With two faults in a row, only the final pins really pass.
                final = [learned.passing_with(state.lock) for learned in self.learned_rules]
                return Repaired(state, outcome, final, runner.trials)
            has_passed = state.lock.digest == passed.lock.digest
            is_same_package = outcome.failure.package == symptom.failure.package
            if has_passed and is_same_package and outcome.is_like(symptom):
                raise Flaky(symptom)
            failed.append(state.lock.pins)
            symptom = outcome
        raise _no_repair(symptom, runner.trials)

    def _confirmed_fix(self, state: CandidateLock, symptom: Symptom) -> Fix | None:
        if campaign := self._campaign:
            fix = precedent_fix(self._runner, state, symptom, campaign.precedents)
            if fix or symptom.gist in campaign.hopeless:
                return fix
        fix = self._search(state, symptom)
        # The fault must still be there without the fix, or it just went away by itself.
        self._runner.confirm(state, symptom)
        return fix

    def _search(self, state: CandidateLock, symptom: Symptom) -> Fix | None:
        """Recent wheels first. Only then years further back, and releases that must compile."""
        runner, good = self._runner, self._known_good
        doubtful: list[Fix] = []
        fix = (
            known_fix(runner, state, symptom, good)
            or follow_leads(runner, state, symptom, good, doubtful, far=False)
            or (symptom.named and follow_leads(runner, state, symptom, good, doubtful, far=True))
            or roll_back(runner, state, symptom, good)
            or next(filter(blames_another, doubtful), None)
        )
        is_untried = runner.compiles is not None and runner.passed_over_a_build
        # A rule for other people must not make them compile.
        if fix is None and is_untried and self._campaign is None:
            _log.debug("no wheel helps, so releases that must be compiled are allowed now")
            runner.compiles = None
            return self._search(state, symptom)
        return fix

    def _obeying(
        self, start: CandidateLock, learned_rules: Sequence[LearnedRule], kept: PinnedVersions
    ) -> CandidateLock:
        """The pins as a later run will reach them: through the learned rules alone."""
        cases = [*start.request.cases, *(learned.finding for learned in learned_rules)]
        state = self._runner.candidate(replace(start.request, cases=cases), kept)
        if state is None or validate(
            state.request, self._runner.session.provider, state.solution.graph.pins
        ):
            raise GaveUp("the fixes that repair found do not fit together")
        return state

    def _drop_spare_rules(self, start: CandidateLock, state: CandidateLock) -> CandidateLock:
        """A later fix can make an earlier one needless. Returns the pins without those."""
        *earlier, last = self.learned_rules
        for learned in earlier:
            if learned.symptom is last.symptom:
                continue
            others = [other for other in self.learned_rules if other is not learned]
            restored = {n: v for n, v in start.versions.items() if n == learned.package}
            without = self._obeying(start, others, state.versions | restored)
            if without.lock.digest == state.lock.digest or not any(
                self._runner.test(without, state, each.symptom) for each in self.learned_rules
            ):
                _log.debug("dropped %s, which a later fix makes needless", learned.rule.id)
                state, self.learned_rules = without, others
        return state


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
