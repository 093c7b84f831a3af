"""`lockgen check`."""

from pathlib import Path

import click

from lockgen.cli import options
from lockgen.cli.help import GroupedHelp
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.model.text import counted
from lockgen.operations.check import CheckOptions, check, fix
from lockgen.report.review import review_fields, review_lines
from lockgen.system.context import Context


@click.command("check", cls=GroupedHelp)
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
    options.refuse_idle(
        "--no-rules", unless=not chosen.rules_only, because="leaves --rules-only nothing to do"
    )
    result = check(ROOT, chosen, context)
    problems = result.problems
    if not as_json:
        show(*(line for review in result.reviews for line in review_lines(review)))
        verdict = f"{counted(problems, 'problem')} for {result.target.summary()}"
        show(f"{verdict}. Nothing was installed or run.")
    cure = (
        fix(ROOT, chosen.files[0], output, chosen.flags, context) if output and problems else None
    )
    if as_json:
        written = {"constraints": cure.constraints} if cure else {}
        fields = [review_fields(review) for review in result.reviews]
        findings = [each for own, _ in fields for each in own]
        gaps = [each for _, own in fields for each in own]
        show_json({"ok": not problems, "findings": findings, "gaps": gaps, **written})
    elif cure:
        if cure.constraints:
            show(
                f"Added to {output}:", *(f"  {c.requirement}: {c.reason}" for c in cure.constraints)
            )
        show(f"Next, {cure.next_step}, and then check the result.")
    return int(problems > 0 and not (cure and cure.constraints and cure.is_whole))
