"""Replaying a rule: the bad set must fail with its signature, and the good set must pass."""

from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from lockgen.inputs.settings import Settings
from lockgen.inputs.wishes import absolute
from lockgen.lockfile.record import Lock
from lockgen.rules.diagnosis import matching_rules
from lockgen.rules.rule import Rule
from lockgen.rules.scope import clauses_for
from lockgen.values.errors import BadInput, Refusal
from lockgen.verify.ladder import Failure, Step, Trial
from lockgen.workflows.failures import error_tail
from lockgen.workflows.job import Job
from lockgen.workflows.locking import make_lock
from lockgen.workflows.plan import make_plan
from lockgen.workflows.sources import Context
from lockgen.workflows.verifying import open_bench


def replay(rule: Rule, folder: Path, indexes: Settings, seconds: float, context: Context) -> None:
    """Raises a Refusal where the rule does not hold up. With no probe, the whole ladder runs."""
    if rule.reproduce is None:
        raise BadInput(f"{rule.id} has no [reproduce] table")
    probe = (folder / "probe.py").resolve()
    trial = Trial(probe if probe.is_file() else None, on_gpu=False, ddp=False, seconds=seconds)
    steps: list[Step] = ["probe"] if trial.probe else ["import", "smoke train"]
    settings = Settings(
        target="linux",
        inputs=("requirements.in",),
        python=rule.reproduce.python,
        as_of=rule.reproduce.as_of,
        no_rules=True,
    ).over(indexes.relocated(absolute))
    with TemporaryDirectory() as scratch, chdir(scratch):
        bad, _ = _lock(rule.reproduce.bad, settings, context)
        good, job = _lock(rule.reproduce.good, settings, context)
        if not _is_hit(rule, bad):
            raise Refusal("the rule does not cover its own bad set")
        if rule.effect != "advise" and _is_hit(rule, good):
            raise Refusal("the rule covers its own good set")
        with open_bench(good.target, job.sources, trial, context) as bench:
            try:
                bench.verify(bad, steps)
            except Failure as failure:
                if not matching_rules([rule], failure.output):
                    raise _refusal(
                        "the bad set fails, but not with the signature", failure
                    ) from None
            else:
                raise Refusal("the bad set passes")
            try:
                bench.verify(good, steps)
            except Failure as failure:
                raise _refusal("the good set fails", failure) from None


def _lock(requirements: Sequence[str], settings: Settings, context: Context) -> tuple[Lock, Job]:
    Path(settings.inputs[0]).write_text("\n".join(requirements), encoding="utf-8")
    plan = make_plan(settings)
    with Job(plan.settings, plan.target, context) as job:
        return make_lock(plan, job, job.request).lock, job


def _is_hit(rule: Rule, lock: Lock) -> bool:
    anywhere = msgspec.structs.replace(rule, platforms=(), gpu=None)
    return any(c.broken_by(lock.versions(), {}) for c in clauses_for([anywhere], lock.target, None))


def _refusal(verdict: str, failure: Failure) -> Refusal:
    return Refusal("\n    | ".join([f"{verdict}: {failure.summary}", *error_tail(failure.output)]))
