"""`lockgen check`."""

import click

from lockgen.cli import options
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.model.text import counted
from lockgen.operations.check import CheckOptions, check
from lockgen.system.context import Context


@click.command("check")
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.target
@options.many("--extra", "extras", metavar="NAME", help="One of a uv.lock's conflicting extras.")
@options.many("--group", "groups", metavar="NAME", help="One of its conflicting groups.")
@options.rules
@options.flag("--rules-only", help="Skip wheels and GPU fit, which need the index.")
@options.indexes
@options.context
@options.as_json
@options.settings
@options.gathered("chosen", CheckOptions)
def command(chosen: CheckOptions, context: Context, as_json: bool) -> int:
    """Check a freeze, compiled requirements, uv.lock or poetry.lock against a target."""
    result = check(ROOT, chosen, context)
    findings, target = result.findings, result.target
    problems = sum(finding.fatal for finding in findings)
    if as_json:
        show_json({"ok": not problems, "findings": findings})
        return int(problems > 0)
    fixes = set()
    for finding in findings:
        label = ("" if finding.fatal else "note: ") + (
            f"rule {finding.rule}: " if finding.rule else ""
        )
        fix = "the same change" if finding.fix and finding.fix in fixes else finding.fix
        fixes.add(finding.fix)
        details = {"fix": fix, "security": finding.security, "source": finding.source}
        show(f"{finding.place}: {label}{finding.text}")
        show(*(f"  {key}: {text}" for key, text in details.items() if text))
    show(f"{counted(problems, 'problem')} for {target.summary()}. Nothing was installed or run.")
    return int(problems > 0)
