"""`lockgen lock`: resolve, optionally verify and repair, and write the lock directory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lockgen.inputs.settings import Settings
from lockgen.lockfile.changes import Change
from lockgen.lockfile.directory import write_lock
from lockgen.lockfile.record import Level, Lock
from lockgen.repair.budget import Budget
from lockgen.session.lock_builder import Locked, make_lock
from lockgen.session.notes import lock_notes
from lockgen.session.plan import Plan, make_plan
from lockgen.session.session import Session
from lockgen.session.staleness import missing_evidence, staleness
from lockgen.session.upgrades import Upgrades, open_session, refuse_changed_files, request_for
from lockgen.system.context import Context
from lockgen.system.locations import relative
from lockgen.verify.options import VerifyOptions


@dataclass(frozen=True)
class LockOptions:
    flags: Settings = field(default_factory=Settings)
    output: Path | None = None
    upgrades: Upgrades = field(default_factory=Upgrades)
    verification: VerifyOptions | None = None
    """None runs nothing."""
    repair: Budget | None = None
    """None makes a failed verification final."""


class RepairReport(msgspec.Struct, frozen=True):
    trials: int
    changes: Sequence[Change]
    rules: Sequence[str]
    """The folders of the rules that were learned."""


class LockResult(msgspec.Struct, frozen=True):
    folder: Path
    lock: Lock
    previous: Lock | None
    notes: Sequence[str]
    repair: RepairReport | None


class Staleness(msgspec.Struct, frozen=True):
    folder: Path
    reasons: Sequence[str]
    """Empty for a lock that is up to date."""


def lock(root: Path, options: LockOptions, context: Context) -> LockResult:
    plan, repair = _plan(root, options, context, forget=("no_rules",)), None
    with open_session(plan, context, options.upgrades) as session:
        locked = make_lock(plan, session, request_for(plan, session, options.upgrades))
        refuse_changed_files(plan.previous, locked.lock, options.upgrades)
        if options.verification:
            locked, repair = _verify(plan, session, locked, options.verification, options.repair)
        notes = lock_notes(session, locked.solution, locked.lock, plan.previous)
    write_lock(plan.folder, locked.lock)
    return LockResult(plan.folder, locked.lock, plan.previous, notes, repair)


def check_lock(
    root: Path, options: LockOptions, context: Context, required: Level | None = None
) -> Staleness:
    """`--check`: the same resolution, compared with the lock directory and not written."""
    plan = _plan(root, options, context, forget=())
    with open_session(plan, context, options.upgrades) as session:
        fresh = make_lock(plan, session, request_for(plan, session, options.upgrades)).lock
    reasons = list(staleness(plan, fresh))
    if required and plan.previous:
        reasons += missing_evidence(plan.previous, fresh, plan.root, required)
    return Staleness(plan.folder, reasons)


def _plan(root: Path, options: LockOptions, context: Context, forget: tuple[str, ...]) -> Plan:
    if options.upgrades.everything or options.upgrades.packages:
        forget += ("as_of",)
    plan = make_plan(root, options.flags, options.output, forget)
    context.progress.say(f"Locking {plan.description} for {plan.target.summary()}")
    return plan


def _verify(
    plan: Plan, session: Session, locked: Locked, options: VerifyOptions, budget: Budget | None
) -> tuple[Locked, RepairReport | None]:
    # Imported late, to keep a plain lock quick.
    from lockgen.repair.learned_rules import write_learned_rule
    from lockgen.repair.verify_or_repair import verify_or_repair
    from lockgen.verify.setup import run_setup
    from lockgen.verify.verifier import open_verifier

    probe, context = plan.settings.probe, session.context
    setup = run_setup(plan.root, plan.target, probe, options, context.progress)
    with open_verifier(plan.target, session.sources.access, setup, context) as verifier:
        verified = verify_or_repair(plan, session, locked, verifier, budget)
    folders = [write_learned_rule(plan.root, each, probe) for each in verified.learned_rules]
    rules = [relative(folder, plan.root) for folder in folders]
    report = RepairReport(verified.trials, verified.repairs, rules) if rules else None
    return Locked(verified.lock, verified.solution), report
