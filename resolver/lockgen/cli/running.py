"""What the commands that run a lock have in common."""

from pathlib import Path
from typing import Any

from lockgen.targets.target import Target
from lockgen.values.errors import BadInput
from lockgen.verify.ladder import Trial
from lockgen.workflows.job import Job
from lockgen.workflows.locking import Locked
from lockgen.workflows.plan import Plan
from lockgen.workflows.proving import prove
from lockgen.workflows.repair.lessons import write_lesson
from lockgen.workflows.repair.trials import Budget
from lockgen.workflows.sources import Context
from lockgen.workflows.verifying import has_target_gpu, open_bench


def trial_for(target: Target, probe: str | None, given: dict[str, Any], context: Context) -> Trial:
    if probe and not Path(probe).is_file():
        raise BadInput(f"{probe}: the probe is not a file")
    on_gpu = has_target_gpu(target, context, required=given["require_gpu"])
    return Trial(Path(probe) if probe else None, on_gpu, given["ddp"], given["time_limit"])


def budget_from(given: dict[str, Any]) -> Budget:
    return Budget(given["repair_trials"], given["repair_minutes"])


def verified(
    plan: Plan, job: Job, locked: Locked, given: dict[str, Any]
) -> tuple[Locked, dict[str, Any]]:
    """The lock with its evidence, and the report of a repair, whose rules are written here."""
    probe = job.settings.probe
    trial = trial_for(plan.target, probe, given, job.context)
    with open_bench(plan.target, job.sources, trial, job.context) as bench:
        proven = prove(plan, job, locked, bench, budget_from(given) if given["repair"] else None)
    folders = [str(write_lesson(lesson, probe)) for lesson in proven.lessons]
    repair = {"trials": proven.trials, "changes": proven.repairs, "rules": folders}
    return Locked(proven.lock, proven.solution), repair if folders else {}
