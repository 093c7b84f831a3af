"""The half that runs package code: upgrade one lock, verify it, and hold back what fails."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from lockgen.inputs.settings import Settings
from lockgen.lockfile.directory import read_lock
from lockgen.lockfile.record import Evidence, Lock
from lockgen.solver.request import Cooldown
from lockgen.values.errors import LockgenError, Refusal
from lockgen.values.text import without_credentials
from lockgen.verify.ladder import Failure, Trial
from lockgen.workflows.bot import description
from lockgen.workflows.bot.held import held_back
from lockgen.workflows.bot.proposal import LearnedRule, Proposal
from lockgen.workflows.changes import changes
from lockgen.workflows.failures import refusal_for
from lockgen.workflows.job import Job
from lockgen.workflows.locking import Locked, Upgrades, kept_links, make_lock, request_for
from lockgen.workflows.plan import Plan, make_plan
from lockgen.workflows.proving import Proven, prove
from lockgen.workflows.repair.trials import Budget
from lockgen.workflows.sources import Context
from lockgen.workflows.verifying import Bench, has_target_gpu, open_bench


@dataclass(frozen=True)
class Orders:
    flags: Settings
    cooldown_days: int
    budget: Budget
    seconds: float
    require_gpu: bool


def prepare(folder: str, orders: Orders, context: Context) -> Proposal:
    """Never raises: one target's failure must not stop the others."""
    try:
        current = read_lock(Path(folder))
        plan = make_plan(orders.flags, Path(folder), forget=("as_of", "no_rules"))
        context.progress.say(f"Upgrading {folder} for {plan.target.summary()}")
        # A branch has no upload time to cool down from, so git requirements stay where they are.
        with Job(plan.settings, plan.target, context, kept_links(plan, Upgrades())) as job:
            return _upgrade(folder, current, plan, job, orders)
    except LockgenError as error:
        headline, _, details = without_credentials(error.message).partition("\n")
        body = description.fenced("\n".join(filter(None, [details, error.hint])))
        return Proposal(
            folder=folder, status="failed", exit_code=error.exit_code, title=headline, body=body
        )


def _upgrade(folder: str, current: Lock, plan: Plan, job: Job, orders: Orders) -> Proposal:
    # The least that must change, taken with no cooldown: yanked pins and newly known faults.
    mended = make_lock(plan, job, request_for(plan, job, Upgrades()))
    urgent = list(_urgent_fixes(current, mended, job))
    request = request_for(plan, job, Upgrades(everything=True))
    if orders.cooldown_days:
        last_day = (plan.settings.as_of or date.today()) - timedelta(orders.cooldown_days)
        request = replace(request, cooldown=Cooldown(last_day, mended.lock.versions()))
    upgraded = make_lock(plan, job, request)

    probe = Path(plan.settings.probe) if plan.settings.probe else None
    on_gpu = has_target_gpu(plan.target, job.context, required=orders.require_gpu)
    trial = Trial(probe, on_gpu, ddp=False, seconds=orders.seconds)
    with open_bench(plan.target, job.sources, trial, job.context) as bench:
        before = _baseline(current, bench, excused=bool(urgent))
        if before and upgraded.lock.digest == current.digest:
            proven = Proven(upgraded.lock.with_evidence(before), upgraded.solution)
        else:
            bench.ladder.baseline = before.throughput if before else ()
            proven = _largest_upgrade(
                plan, job, upgraded, mended, bench, orders, urgent=bool(urgent)
            )

    moved = changes(current, proven.lock)
    held = held_back(upgraded.lock, proven)
    rules = [LearnedRule(each.rule, each.needs_probe) for each in proven.lessons]
    body = description.body(proven.lock, moved, urgent, held, before, [r.rule.id for r in rules])
    name = Path(folder).name or current.target.name
    return Proposal(
        folder=folder,
        status="upgrade" if moved else "nothing to ship",
        title=description.title(name, moved, urgent) if moved else f"Nothing to upgrade for {name}",
        body=body,
        replaces=current.digest,
        lock=proven.lock if moved else None,
        rules=tuple(rules) if moved else (),
    )


def _urgent_fixes(current: Lock, mended: Locked, job: Job) -> Iterator[str]:
    versions = current.versions()
    for change in changes(current, mended.lock):
        version = versions.get(change.name)
        listed = version in job.catalog.versions(change.name)
        if version and listed and job.catalog.release(change.name, version).yanked is not None:
            yield f"{change.name} {version} is yanked"
    broken = (c.rule.id for c in job.request.binding if c.broken_by(versions, job.request.image))
    yield from (f"the lock is hit by rule {rule_id}" for rule_id in dict.fromkeys(broken))


def _baseline(current: Lock, bench: Bench, *, excused: bool) -> Evidence | None:
    """`excused`: the lock is known to be faulty, and a fix is at hand."""
    try:
        return bench.verify(current)
    except Failure as failure:
        if excused:
            return None
        refusal = refusal_for(failure, current)
        headline = "the current lock already fails, so no upgrade was tried"
        raise Refusal(f"{headline}\n{refusal.message}", refusal.hint) from failure


def _largest_upgrade(
    plan: Plan,
    job: Job,
    upgraded: Locked,
    mended: Locked,
    bench: Bench,
    orders: Orders,
    *,
    urgent: bool,
) -> Proven:
    bench.renew()
    with suppress(*([LockgenError] if urgent else [])):
        return prove(plan, job, upgraded, bench, orders.budget, mended.lock.versions())
    job.context.progress.say("No upgrade could be shown to work, so only the fix is proposed")
    bench.renew()
    bench.ladder.baseline, bench.ladder.deadline = (), math.inf
    return prove(plan, job, mended, bench, None)
