"""Verifying a fresh lock, and repairing it on request."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from lockgen.lockfile.evidence import strengthened
from lockgen.lockfile.record import Lock
from lockgen.solver.solve import Solution
from lockgen.values.text import counted
from lockgen.verify.ladder import Failure
from lockgen.workflows.changes import Change, changes
from lockgen.workflows.failures import refusal_for
from lockgen.workflows.job import Job
from lockgen.workflows.locking import Locked
from lockgen.workflows.plan import Plan
from lockgen.workflows.repair.lessons import Lesson
from lockgen.workflows.repair.rollback import Versions
from lockgen.workflows.repair.search import Repair
from lockgen.workflows.repair.symptoms import read_symptom
from lockgen.workflows.repair.trials import Budget, Candidate, Lab
from lockgen.workflows.verifying import Bench


@dataclass(frozen=True)
class Proven:
    lock: Lock
    solution: Solution
    lessons: Sequence[Lesson] = ()
    repairs: Sequence[Change] = ()
    trials: int = 1


def prove(
    plan: Plan,
    job: Job,
    locked: Locked,
    bench: Bench,
    budget: Budget | None,
    known_good: Versions | None = None,
) -> Proven:
    """With no budget, a failure is final."""
    progress = job.context.progress
    progress.say(f"Verifying {counted(len(locked.lock.pins), 'package')}")
    try:
        return Proven(strengthened(locked.lock, bench.verify(locked.lock)), locked.solution)
    except Failure as failure:
        if budget is None:
            raise refusal_for(failure, locked.lock) from failure
        symptom = read_symptom(failure, bench.installed)
    progress.say(f"Repairing the {symptom.failure.step} step: {symptom.headline}")
    start = Candidate(locked.solution.problem.request, locked.solution, locked.lock)
    repaired = Repair(Lab(plan, job, bench, budget), known_good).run(start, symptom)
    lock = strengthened(repaired.candidate.lock, repaired.evidence)
    if lock.settings.no_rules:
        learned = {*lock.settings.learned, *(lesson.rule.id for lesson in repaired.lessons)}
        settings = msgspec.structs.replace(lock.settings, learned=tuple(sorted(learned)))
        lock = msgspec.structs.replace(lock, settings=settings)
    repairs = changes(locked.lock, lock)
    return Proven(lock, repaired.candidate.solution, repaired.lessons, repairs, repaired.trials)
