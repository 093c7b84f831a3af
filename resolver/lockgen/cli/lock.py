"""`lockgen lock`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import click

from lockgen.cli import options
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.inputs.settings import Settings
from lockgen.lockfile.changes import changes
from lockgen.lockfile.evidence_text import report_lines
from lockgen.lockfile.record import Level
from lockgen.model.error_text import error_report
from lockgen.model.text import counted
from lockgen.operations.lock import LockOptions, LockResult, Staleness, Unlocked, check_locks, lock
from lockgen.repair.budget import Budget
from lockgen.session.upgrades import Upgrades
from lockgen.system.context import Context
from lockgen.verify.options import VerifyOptions


@click.command("lock")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...", is_eager=True)
@options.target
@click.option("-o", "--output", type=options.PATH, help="The lock's folder [lockfiles/TARGET].")
@options.many("--extra", "extras", metavar="NAME", help="An extra of the project to include.")
@options.many("--group", "groups", metavar="NAME", help="A dependency group to include.")
@options.as_of
@options.flag(
    "-U",
    "--upgrade",
    "everything",
    help="Upgrade every package, instead of keeping the lock's pins.",
)
@options.many(
    "-P",
    "--upgrade-package",
    "packages",
    metavar="NAME",
    help="Upgrade this package, and keep the other pins where possible.",
)
@click.option(
    "--seed",
    type=options.PATH,
    help="Keep this file's pins where possible. It may be a freeze or another tool's lock.",
)
@options.many(
    "-c",
    "--constraint",
    "constraints",
    metavar="FILE|REQ",
    help="Limit a package's version without asking for the package.",
)
@options.many(
    "--override",
    "overrides",
    metavar="FILE|REQ",
    help="Use this range for a package, whatever other packages require.",
)
@options.many(
    "--declare",
    metavar="'PKG: DEP'",
    help="State a dependency of a source release whose own list cannot be read.",
)
@options.flag("--pre", help="Take pre-releases as readily as final ones.")
@options.rules
@options.indexes
@options.many(
    "--wheel-site",
    "wheel_sites",
    metavar="NAME=URL",
    help="Look here for prebuilt wheels of a package such as flash-attn.",
)
@options.advisories
@options.context
@options.flag(
    "--check", help="Write nothing, and exit with 1 if the lock no longer matches its inputs."
)
@click.option(
    "--require",
    type=click.Choice(get_args(Level)),
    help="With --check, also exit 1 if the lock's evidence is below this level.",
)
@options.flag(
    "--verify",
    help="Install the lock, exercise its packages and train a small model. Write it only "
    "if all of that works.",
)
@options.running
@options.flag("--repair", help="If verification fails, search for the smallest change that passes.")
@options.budget
@options.as_json
@options.settings
@options.verification
@options.gathered("upgrades", Upgrades)
def command(
    flags: Settings,
    output: Path | None,
    upgrades: Upgrades,
    check: bool,
    require: Level | None,
    verify: bool,
    verification: VerifyOptions,
    repair: bool,
    budget: Budget,
    advisories: str | None,
    context: Context,
    as_json: bool,
) -> int:
    """Choose versions for a machine, and write them as a lock.

    An INPUT is a requirements file, a pyproject.toml or another list of dependencies. With no
    --target, every lock of the project is brought up to date.
    """
    if require and not check:
        raise click.UsageError("--require goes with --check")
    runs = verify or flags.probe or repair or verification.require_gpu or verification.ddp
    chosen = LockOptions(
        flags,
        output,
        upgrades,
        verification if runs else None,
        budget if repair else None,
        advisories,
    )
    if check:
        found = check_locks(ROOT, chosen, context, require)
        _show_staleness(found, as_json)
        return int(any(each.reasons for each in found))
    results = lock(ROOT, chosen, context)
    if as_json:
        reports = list(map(_fields, results))
        show_json({"locks": reports} if reports[1:] else reports[0])
    for result in sorted(results, key=lambda each: isinstance(each, Unlocked)):
        if isinstance(result, Unlocked):
            context.progress.say(f"{result.folder} was not written:\n{error_report(result.error)}")
        elif not as_json:
            show(*_summary(result))
    return min((each.error.exit_code for each in results if isinstance(each, Unlocked)), default=0)


def _show_staleness(found: Sequence[Staleness], as_json: bool) -> None:
    if as_json:
        reasons = [f"{e.folder}: " * (len(found) > 1) + why for e in found for why in e.reasons]
        show_json({"stale": bool(reasons), "reasons": reasons})
    for each in () if as_json else found:
        verdict = "stale:" if each.reasons else "up to date."
        show(f"{each.folder} is {verdict}", *(f"  {reason}" for reason in each.reasons))


def _fields(result: LockResult | Unlocked) -> dict[str, object]:
    if isinstance(result, Unlocked):
        return {"folder": str(result.folder), "error": error_report(result.error)}
    return {
        "folder": str(result.folder),
        "pins": {name: pin.label for name, pin in result.lock.pins.items()},
        "changes": changes(result.previous, result.lock),
        "rules": result.lock.rules,
        "notes": result.notes,
        "evidence": result.lock.evidence,
        "repair": result.repair,
    }


def _summary(result: LockResult) -> Iterator[str]:
    pins = result.lock.pins
    headline = f"Locked {counted(len(pins), 'package')} in {result.folder}"
    if result.previous:
        moved = changes(result.previous, result.lock)
        yield f"{headline}, {counted(len(moved), 'change')}"
        yield from (f"  {change}" for change in moved)
    else:
        yield headline
        for name, pin in pins.items():
            if pin.requested:
                yield f"  {name} {pin.label}{' (from the image)' if pin.origin == 'image' else ''}"
    known = result.previous.rules if result.previous else ()
    if repeated := sum(rule in known for rule in result.lock.rules):
        yield f"{counted(repeated, 'rule')} applied as before; `lockgen why` explains any pin"
    for rule in (rule for rule in result.lock.rules if rule not in known):
        if rule.effect == "advise":
            yield f"advisory {rule.id}: {rule.did}"
        else:
            yield f"rule {rule.id}: {rule.did}. {rule.reason}"
        if rule.security:
            yield f"  security: {rule.security}"
    if repair := result.repair:
        yield f"Repaired in {repair.trials} trials:"
        yield from (f"  {change}" for change in repair.changes)
        yield from (f"  learned {folder}: commit it with the lock" for folder in repair.rules)
    yield from (f"note: {note}" for note in result.notes)
    yield from report_lines(result.lock, result.lock.evidence)
