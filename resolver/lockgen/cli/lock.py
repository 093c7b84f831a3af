"""`lockgen lock`."""

from pathlib import Path
from typing import Any

import click

from lockgen.cli import options
from lockgen.cli.terminal import show, show_json
from lockgen.lockfile.directory import write_lock
from lockgen.lockfile.evidence import report_lines
from lockgen.lockfile.record import Lock
from lockgen.values.text import counted
from lockgen.workflows.changes import changes, staleness
from lockgen.workflows.job import Job
from lockgen.workflows.locking import Upgrades, kept_links, make_lock, request_for
from lockgen.workflows.plan import Plan, make_plan
from lockgen.workflows.remarks import remarks


@click.command("lock")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@options.target
@click.option("-o", "--output", type=options.PATH, help="The lock's folder [lockfiles/TARGET].")
@options.many("--extra", "extras", metavar="NAME", help="An extra of the project to include.")
@options.many("--group", "groups", metavar="NAME", help="A dependency group to include.")
@options.as_of
@options.flag("-U", "--upgrade", help="Let every pin move.")
@options.many("-P", "--upgrade-package", metavar="NAME", help="Let this pin move.")
@click.option(
    "--seed", type=options.PATH, help="Start from the pins of pip-compile, uv or a freeze."
)
@options.many("-c", "--constraint", "constraints", metavar="FILE|REQ", help="Limit versions.")
@options.many("--override", "overrides", metavar="FILE|REQ", help="Replace others' requirements.")
@options.many("--declare", metavar="'PKG: DEP'", help="State a source release's dependency.")
@options.flag("--pre", help="Take pre-releases as readily as final ones.")
@options.rules
@options.indexes
@options.cache
@options.flag("--check", help="Write nothing; exit 1 if the lock is stale.")
@options.flag("--verify", help="Install the lock and smoke-train it before writing it.")
@options.running
@options.flag("--repair", help="If verification fails, search for the smallest change that passes.")
@options.budget
@options.as_json
def command(output: Path | None, check: bool, as_json: bool, **given: Any) -> int:
    """Resolve for a target and write a lock directory."""
    verifies = any(given[flag] for flag in ("verify", "probe", "repair", "require_gpu", "ddp"))
    upgrades = Upgrades(given["upgrade"], given["upgrade_package"], given["seed"])
    forget: tuple[str, ...] = () if check else ("no_rules",)
    if upgrades.everything or upgrades.packages:
        forget += ("as_of",)
    plan = make_plan(options.settings_from(given), output, forget)
    context = options.context_from(given)
    context.progress.say(f"Locking {plan.story} for {plan.target.summary()}")
    with Job(plan.settings, plan.target, context, kept_links(plan, upgrades)) as job:
        locked = make_lock(plan, job, request_for(plan, job, upgrades))
        if check:
            return _report_staleness(plan, locked.lock, as_json)
        repair: dict[str, Any] = {}
        if verifies:
            # Imported late, to keep a plain lock quick.
            from lockgen.cli.running import verified

            locked, repair = verified(plan, job, locked, given)
        notes = remarks(job, locked.solution, locked.lock)
        write_lock(plan.folder, locked.lock)
    _report(plan, locked.lock, notes, repair, as_json)
    return 0


def _report_staleness(plan: Plan, fresh: Lock, as_json: bool) -> int:
    reasons = list(staleness(plan, fresh))
    if as_json:
        show_json({"stale": bool(reasons), "reasons": reasons})
    elif reasons:
        show(f"{plan.folder} is stale:", *(f"  {reason}" for reason in reasons))
    else:
        show(f"{plan.folder} is up to date.")
    return 1 if reasons else 0


def _report(
    plan: Plan, lock: Lock, notes: list[str], repair: dict[str, Any], as_json: bool
) -> None:
    moved = changes(plan.previous, lock)
    if as_json:
        pins = {name: pin.label for name, pin in lock.pins.items()}
        report = {"folder": str(plan.folder), "pins": pins, "changes": moved, "rules": lock.rules}
        show_json(report | {"notes": notes, "evidence": lock.evidence, "repair": repair or None})
        return
    headline = f"Locked {counted(len(lock.pins), 'package')} in {plan.folder}"
    if plan.previous:
        show(f"{headline}, {counted(len(moved), 'change')}", *(f"  {each}" for each in moved))
    else:
        show(headline)
        for name, pin in lock.pins.items():
            if pin.requested:
                show(
                    f"  {name} {pin.label}" + (" (from the image)" if pin.origin == "image" else "")
                )
    for rule in lock.rules:
        if rule.effect == "advise":
            show(f"advisory {rule.id}: {rule.did}")
        else:
            show(f"rule {rule.id}: {rule.did}. {rule.reason}")
        if rule.security:
            show(f"  security: {rule.security}")
    if repair:
        show(f"Repaired in {repair['trials']} trials:", *(f"  {c}" for c in repair["changes"]))
        show(*(f"  learned {folder}: commit it with the lock" for folder in repair["rules"]))
    show(*(f"note: {note}" for note in notes))
    show(*report_lines(lock.evidence))
