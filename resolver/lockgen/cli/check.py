"""`lockgen check`."""

from pathlib import Path

import click

from lockgen.cli import options
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.model.text import counted
from lockgen.operations.check import CheckOptions, CheckResult, check, fix
from lockgen.system.context import Context


@click.command("check")
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.target
@options.many(
    "--extra",
    "extras",
    metavar="NAME",
    help="Choose this extra where a uv.lock has extras that conflict.",
)
@options.many(
    "--group",
    "groups",
    metavar="NAME",
    help="Choose this group where a uv.lock has groups that conflict.",
)
@options.rules
@options.flag("--rules-only", help="Apply only the rules, which needs no network.")
@click.option(
    "--fix",
    "output",
    type=options.PATH,
    metavar="OUT",
    help="Add constraints that avoid the problems to this constraints file or pyproject.toml.",
)
@options.indexes
@options.context
@options.as_json
@options.settings
@options.gathered("chosen", CheckOptions)
def command(chosen: CheckOptions, output: Path | None, context: Context, as_json: bool) -> int:
    """Look for known problems in pins that another tool chose.

    A FILE is a freeze, compiled requirements, uv.lock, poetry.lock, pdm.lock or pylock.toml.
    """
    if output and (chosen.rules_only or len(chosen.files) > 1):
        raise click.UsageError("--fix goes with one FILE, and without --rules-only")
    result = check(ROOT, chosen, context)
    problems = sum(finding.fatal for finding in result.findings)
    if not as_json:
        _show_findings(result, problems)
    cure = (
        fix(ROOT, chosen.files[0], output, chosen.flags, context) if output and problems else None
    )
    if as_json:
        written = {"constraints": cure.constraints} if cure else {}
        show_json({"ok": not problems, "findings": result.findings, **written})
    elif cure:
        if cure.constraints:
            show(
                f"Added to {output}:", *(f"  {c.requirement}: {c.reason}" for c in cure.constraints)
            )
        show(f"Next, {cure.next_step}, and then check the result.")
    return int(problems > 0 and not (cure and cure.constraints and cure.is_whole))


def _show_findings(result: CheckResult, problems: int) -> None:
    findings, target = result.findings, result.target
    fixes = set()
    for finding in findings:
        label = ("" if finding.fatal else "note: ") + (
            f"rule {finding.rule}: " if finding.rule else ""
        )
        change = "the same change" if finding.fix and finding.fix in fixes else finding.fix
        fixes.add(finding.fix)
        details = {"fix": change, "security": finding.security, "source": finding.source}
        show(f"{finding.place}: {label}{finding.text}")
        show(*(f"  {key}: {text}" for key, text in details.items() if text))
    show(f"{counted(problems, 'problem')} for {target.summary()}. Nothing was installed or run.")
