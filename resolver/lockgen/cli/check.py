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
    for finding in findings:
        label = ("" if finding.fatal else "note: ") + (
            f"rule {finding.rule}: " if finding.rule else ""
        )
        details = {"fix": finding.fix, "security": finding.security, "source": finding.source}
        show(f"{finding.place}: {label}{finding.text}")
        show(*(f"  {key}: {text}" for key, text in details.items() if text))
    show(f"{counted(problems, 'problem')} for {target.summary()}. Nothing was installed or run.")
    return int(problems > 0)
