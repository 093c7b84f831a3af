"""Running candidate locks in one reused environment, within a budget."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from packaging.version import Version

from lockgen.lockfile.changes import changes
from lockgen.lockfile.record import Evidence, Lock
from lockgen.model.errors import Inconclusive, Place
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.model.text import listed
from lockgen.repair.budget import Budget
from lockgen.repair.symptoms import Symptom, read_symptom
from lockgen.session.lock_builder import build_lock
from lockgen.session.plan import Plan
from lockgen.session.session import Session
from lockgen.solver.request import Request
from lockgen.solver.solve import Conflict, Solution, solve
from lockgen.verify.steps import Failure
from lockgen.verify.verifier import Verifier

_MOST_REPEATS = 5
_SECONDS_FOR_REPEATS = 3


class Flaky(Inconclusive):
    def __init__(self, symptom: Symptom) -> None:
        super().__init__(
            f"the {symptom.failure.step} step is flaky: the same pins both failed and passed, "
            f"so no package is to blame. The error was: {symptom.headline}",
            "make it give the same answer every time, for example with a fixed seed",
        )


@dataclass(frozen=True)
class CandidateLock:
    request: Request
    """Without the constraints that only served to reach these pins."""
    solution: Solution
    lock: Lock

    @property
    def versions(self) -> dict[str, Version]:
        return self.lock.versions()


class TrialRunner:
    def __init__(self, plan: Plan, session: Session, verifier: Verifier, budget: Budget) -> None:
        self.session = session
        self.trials = 1
        """The verification that failed counts as the first."""
        self._plan = plan
        self._verifier = verifier
        self._budget = budget
        self._deadline = verifier.runner.deadline = time.monotonic() + 60 * budget.minutes
        self._seen: dict[tuple[str, str, str], Symptom | None] = {}

    def candidate(
        self, request: Request, kept: Mapping[str, Version], *pinned: str
    ) -> CandidateLock | None:
        """The lock nearest to `kept` that holds these requirements too, if there is one."""
        forced = [UserRequirement(parse_requirement(text), Place("repair")) for text in pinned]
        request = replace(request, kept=kept, upgrade=frozenset())
        try:
            solution = solve(
                replace(request, constraints=[*request.constraints, *forced]), self.session.provider
            )
        except Conflict:
            return None
        return CandidateLock(request, solution, build_lock(self._plan, self.session, solution))

    def test(
        self, candidate: CandidateLock, base: CandidateLock, symptom: Symptom
    ) -> Symptom | None:
        """Run only the step that showed the symptom. None means that it passed."""
        key = candidate.lock.digest, symptom.failure.step, symptom.failure.package
        if key not in self._seen:
            moved = [str(change) for change in changes(base.lock, candidate.lock)]
            shown = listed(moved if len(moved) <= 4 else [*moved[:3], f"{len(moved) - 3} more"])
            self._seen[key] = self._trial(shown, candidate.lock, symptom)[0]
        return self._seen[key]

    def confirm(self, candidate: CandidateLock, symptom: Symptom, *, fails: bool = True) -> None:
        """A quick step is repeated, since one run cannot tell a fault from bad luck."""
        label = "the failing pins again" if fails else "the passing pins again"
        outcomes = self._trial(label, candidate.lock, symptom, _MOST_REPEATS)
        if any((outcome is not None) != fails for outcome in outcomes):
            raise Flaky(symptom)

    def from_scratch(self, candidate: CandidateLock, symptom: Symptom) -> Evidence | Symptom:
        self._spend()
        self._verifier.renew()
        started = time.monotonic()
        try:
            evidence = self._verifier.verify(candidate.lock)
        except Failure as failure:
            outcome = self._read(failure)
            self._announce("every step, in a new environment", outcome)
            return outcome
        self._announce("every step, in a new environment", None)
        if time.monotonic() - started < 2 * _SECONDS_FOR_REPEATS:
            self.trials -= 1  # the same pins in the same environment
            self.confirm(candidate, symptom, fails=False)
        return evidence

    def _trial(
        self, label: str, lock: Lock, symptom: Symptom, repeats: int = 1
    ) -> list[Symptom | None]:
        self._spend()
        step, package = symptom.failure.step, symptom.failure.package
        outcomes: list[Symptom | None] = []
        started = time.monotonic()
        while len(outcomes) < repeats:
            try:
                self._verifier.verify(lock, [step], only=package)
                outcomes.append(None)
            except Failure as failure:
                outcomes.append(self._read(failure))
            if time.monotonic() - started > _SECONDS_FOR_REPEATS:
                break
        self._announce(label, outcomes[-1])
        return outcomes

    def _read(self, failure: Failure) -> Symptom:
        self._check_clock()
        return read_symptom(failure, self._verifier.installed)

    def _announce(self, label: str, outcome: Symptom | None) -> None:
        verdict = f"fails: {outcome.headline[:100]}" if outcome else "passes"
        self.session.context.progress.say(f"  trial {self.trials}: {label}: {verdict}")

    def _spend(self) -> None:
        self._check_clock()
        if self.trials >= self._budget.trials:
            raise Inconclusive(
                f"found no repair within the budget of {self._budget.trials} trials",
                "raise --repair-trials",
            )
        self.trials += 1

    def _check_clock(self) -> None:
        if time.monotonic() >= self._deadline:
            raise Inconclusive(
                f"found no repair within the budget of {self._budget.minutes:g} minutes",
                "raise --repair-minutes",
            )
