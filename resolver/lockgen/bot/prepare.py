"""The half that runs package code: upgrade one lock, verify it, and hold back what fails."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

from lockgen.bot import description
from lockgen.bot.held_back import held_back
from lockgen.bot.proposal import Proposal, ProposedRule
from lockgen.inputs.settings import Settings
from lockgen.lockfile.changes import changes
from lockgen.lockfile.directory import read_lock
from lockgen.lockfile.record import Evidence, Lock
from lockgen.model.error_text import error_text
from lockgen.model.errors import LockgenError, Refusal
from lockgen.repair.budget import Budget
from lockgen.repair.verify_or_repair import Verified, verify_or_repair
from lockgen.session.lock_builder import Locked, make_lock
from lockgen.session.plan import Plan, make_plan
from lockgen.session.session import Session
from lockgen.session.upgrades import Upgrades, open_session, refuse_changed_files, request_for
from lockgen.solver.request import Cooldown
from lockgen.system.context import Context
from lockgen.verify.failures import refusal_for
from lockgen.verify.locked_python import Failure
from lockgen.verify.options import VerifyOptions
from lockgen.verify.setup import run_setup
from lockgen.verify.verifier import Verifier, open_verifier


@dataclass(frozen=True)
class UpgradeOptions:
    flags: Settings = field(default_factory=Settings)
    cooldown_days: int = 7
    budget: Budget = field(default_factory=Budget)
    verification: VerifyOptions = field(default_factory=VerifyOptions)


def prepare(root: Path, folder: str, options: UpgradeOptions, context: Context) -> Proposal:
    """Never raises: one target's failure must not stop the others."""
    try:
        current = read_lock(root / folder)
        plan = make_plan(root, options.flags, Path(folder), forget=("as_of", "no_rules"))
        context.progress.say(f"Upgrading {folder} for {plan.target.summary()}")
        # A branch has no upload time to cool down from, so git requirements stay where they are.
        with open_session(plan, context) as session:
            return _upgrade(folder, current, plan, session, options)
    except LockgenError as error:
        headline, _, details = error_text(error, root).partition("\n")
        body = description.fenced("\n".join(filter(None, [details, error.hint])))
        return Proposal(
            folder=folder, status="failed", exit_code=error.exit_code, title=headline, body=body
        )


def _upgrade(
    folder: str, current: Lock, plan: Plan, session: Session, options: UpgradeOptions
) -> Proposal:
    # The least that must change, taken with no cooldown: yanked pins and newly known faults.
    fixed = make_lock(plan, session, request_for(plan, session, Upgrades()))
    refuse_changed_files(current, fixed.lock, Upgrades())
    urgent = list(_urgent_fixes(current, fixed, session))
    request = request_for(plan, session, Upgrades(everything=True))
    if options.cooldown_days:
        last_day = (plan.settings.as_of or date.today()) - timedelta(options.cooldown_days)
        request = replace(request, cooldown=Cooldown(last_day, fixed.lock.versions()))
    upgraded = make_lock(plan, session, request)

    probe, progress = plan.settings.probe, session.context.progress
    setup = run_setup(plan.root, plan.target, probe, options.verification, progress)
    with open_verifier(plan.target, session.sources.access, setup, session.context) as verifier:
        before = _baseline(plan.root, current, verifier, excused=bool(urgent))
        if before and upgraded.lock.digest == current.digest:
            verified = Verified(upgraded.lock.with_evidence(before), upgraded.solution)
        else:
            verifier.runner.baseline = before.throughput if before else ()
            verified = _largest_upgrade(
                plan, session, upgraded, fixed, verifier, options, urgent=bool(urgent)
            )

    moved = changes(current, verified.lock)
    held = held_back(upgraded.lock, verified)
    rules = [ProposedRule(each.rule, each.needs_probe) for each in verified.learned_rules]
    body = description.body(verified.lock, moved, urgent, held, before, [r.rule.id for r in rules])
    name = Path(folder).name or current.target.name
    return Proposal(
        folder=folder,
        status="upgrade" if moved else "nothing to ship",
        title=description.title(name, moved, urgent) if moved else f"Nothing to upgrade for {name}",
        body=body,
        replaces=current.digest,
        lock=verified.lock if moved else None,
        rules=tuple(rules) if moved else (),
    )


def _urgent_fixes(current: Lock, fixed: Locked, session: Session) -> Iterator[str]:
    versions = current.versions()
    for change in changes(current, fixed.lock):
        version = versions.get(change.name)
        listed = version in session.provider.versions(change.name)
        if version and listed and session.provider.release(change.name, version).yanked is not None:
            yield f"{change.name} {version} is yanked"
    broken = (
        c.rule.id for c in session.request.binding if c.broken_by(versions, session.request.image)
    )
    yield from (f"the lock is hit by rule {rule_id}" for rule_id in dict.fromkeys(broken))


def _baseline(root: Path, current: Lock, verifier: Verifier, *, excused: bool) -> Evidence | None:
    """`excused`: the lock is known to be faulty, and a fix is at hand."""
    try:
        return verifier.verify(current)
    except Failure as failure:
        if excused:
            return None
        refusal = refusal_for(failure, current, root)
        headline = "the current lock already fails, so no upgrade was tried"
        raise Refusal(f"{headline}\n{error_text(refusal, root)}", refusal.hint) from failure


def _largest_upgrade(
    plan: Plan,
    session: Session,
    upgraded: Locked,
    fixed: Locked,
    verifier: Verifier,
    options: UpgradeOptions,
    *,
    urgent: bool,
) -> Verified:
    verifier.renew()
    with suppress(*([LockgenError] if urgent else [])):
        return verify_or_repair(
            plan, session, upgraded, verifier, options.budget, fixed.lock.versions()
        )
    session.context.progress.say("No upgrade could be shown to work, so only the fix is proposed")
    verifier.renew()
    verifier.runner.baseline, verifier.python.deadline = (), math.inf
    return verify_or_repair(plan, session, fixed, verifier, None)
