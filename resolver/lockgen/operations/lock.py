"""`lockgen lock`: resolve, optionally verify and repair, and write the lock directory."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from lockgen.advisories.source import AdvisorySource, configured_source
from lockgen.inputs.settings import Settings, project_settings
from lockgen.lockfile.changes import Change
from lockgen.lockfile.directory import write_lock
from lockgen.lockfile.record import Level, Lock
from lockgen.model.errors import LockgenError
from lockgen.repair.budget import Budget
from lockgen.session.levelling import following, level_notes, levelled, with_its_leader
from lockgen.session.lock_builder import Locked
from lockgen.session.named_targets import named_targets
from lockgen.session.notes import lock_notes
from lockgen.session.plan import Plan, make_plan
from lockgen.session.project_locks import chosen_locks, stored_locks
from lockgen.session.provenance import refuse_exposed_pins
from lockgen.session.session import Session
from lockgen.session.staleness import missing_evidence, staleness
from lockgen.session.upgrades import Upgrades, open_session, refuse_changed_files, request_for
from lockgen.session.vulnerable_pins import cost_notes, least_vulnerable
from lockgen.system.context import Context
from lockgen.system.locations import relative
from lockgen.verify.options import VerifyOptions


class LockOptions(msgspec.Struct, frozen=True):
    flags: Settings = msgspec.field(default_factory=Settings)
    output: Path | None = None
    upgrades: Upgrades = msgspec.field(default_factory=Upgrades)
    verification: VerifyOptions | None = None
    """None runs nothing."""
    repair: Budget | None = None
    """None makes a failed verification final."""
    advisories: str | None = None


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


class Unlocked(msgspec.Struct, frozen=True):
    """One of several locks that failed, and was left as it was."""

    folder: Path
    error: LockgenError


def lock(root: Path, options: LockOptions, context: Context) -> list[LockResult | Unlocked]:
    """The lock that the options name, or else every lock of the project."""
    plans = _plans(root, options, forget=("no_rules",))
    locks, results = stored_locks(plans[0].root), list[LockResult | Unlocked]()

    @contextmanager
    def apart(plan: Plan) -> Iterator[None]:
        try:
            yield
        except LockgenError as error:
            if len(plans) == 1:
                raise
            results.append(Unlocked(plan.folder, error))

    with ExitStack() as sessions:
        # Each machine is solved alone first, which shows where they can meet.
        solved = []
        for plan in plans:
            with apart(plan):
                plan = _announced(with_its_leader(plan, locks), context)
                session = sessions.enter_context(open_session(plan, context, options.upgrades))
                request = request_for(plan, session, options.upgrades)
                free = following(plan, session, request, locks)
                locks[plan.place] = free.lock
                solved.append((plan, session, request, free))
        done = []
        for plan, session, request, locked in solved:
            with apart(plan):
                if plan.follows and len(plans) > 1:
                    locked = following(plan, session, request, locks)
                elif len(plans) > 1 or plan.target.name in named_targets(project_settings(root)):
                    locked = levelled(plan, session, request, locked, locks)
                locks.pop(plan.place)
                result = _finish(plan, session, locked, options)
                locks[plan.place] = result.lock
                done.append((plan, result))
            if plan.place not in locks and plan.previous:
                locks[plan.place] = plan.previous
    for plan, result in done:
        is_related = len(plans) > 1 or plan.follows or any(e.follows for e in locks.values())
        notes = list(level_notes(plan, result.lock, locks)) if is_related else []
        results.append(msgspec.structs.replace(result, notes=[*result.notes, *notes]))
    return results


def check_locks(
    root: Path, options: LockOptions, context: Context, required: Level | None = None
) -> list[Staleness]:
    """`--check`: the same resolution, compared with each lock directory and not written."""
    found = []
    for plan in _plans(root, options, forget=()):
        with open_session(_announced(plan, context), context, options.upgrades) as session:
            request = request_for(plan, session, options.upgrades)
            locks = stored_locks(plan.root) if plan.follows else {}
            fresh = following(plan, session, request, locks).lock
        reasons = list(staleness(plan, fresh))
        if required and plan.previous:
            reasons += missing_evidence(plan.previous, fresh, plan.root, required)
        found.append(Staleness(plan.folder, reasons))
    return found


def _plans(root: Path, options: LockOptions, forget: tuple[str, ...]) -> list[Plan]:
    """A lock that may follow another comes after it."""
    if options.upgrades.everything or options.upgrades.packages:
        forget += ("as_of",)
    chosen = chosen_locks(root, options.flags, options.output)
    plans = [make_plan(root, flags, output, forget) for output, flags in chosen.items()]
    return sorted(plans, key=lambda plan: len({*plan.settings.groups, *plan.settings.extras}))


def _announced(plan: Plan, context: Context) -> Plan:
    follows = f", with the pins of {plan.follows}" if plan.follows else ""
    context.progress.say(f"Locking {plan.description} for {plan.target.summary()}{follows}")
    return plan


def _finish(plan: Plan, session: Session, locked: Locked, options: LockOptions) -> LockResult:
    source = configured_source(plan.root, options.advisories, session.context)
    locked, repair = least_vulnerable(plan, session, locked, source), None
    refuse_changed_files(plan.previous, locked.lock, options.upgrades)
    refuse_exposed_pins(locked.lock, session.sources.finder)
    if options.verification:
        locked, repair = _verify(
            plan, session, locked, options.verification, options.repair, source
        )
    else:
        session.backends.refuse_failed_builds(locked.solution.graph.pins.values())
    notes = lock_notes(session, locked.solution, locked.lock, plan.previous)
    notes += cost_notes(locked, source)
    write_lock(plan.folder, locked.lock)
    return LockResult(plan.folder, locked.lock, plan.previous, notes, repair)


def _verify(
    plan: Plan,
    session: Session,
    locked: Locked,
    options: VerifyOptions,
    budget: Budget | None,
    source: AdvisorySource | None,
) -> tuple[Locked, RepairReport | None]:
    # Imported late, to keep a plain lock quick.
    from lockgen.repair.learned_rules import write_learned_rule
    from lockgen.repair.verify_or_repair import verify_or_repair
    from lockgen.verify.setup import run_setup
    from lockgen.verify.verifier import open_verifier

    probe, context = plan.settings.probe, session.context
    setup = run_setup(plan.root, plan.target, probe, options, context.progress)
    with open_verifier(plan.target, session.sources.access, setup, context) as verifier:
        verified = verify_or_repair(plan, session, locked, verifier, budget, source=source)
    folders = [write_learned_rule(plan.root, each, probe) for each in verified.learned_rules]
    rules = [relative(folder, plan.root) for folder in folders]
    report = RepairReport(verified.trials, verified.repairs, rules) if rules else None
    return Locked(verified.lock, verified.solution), report
