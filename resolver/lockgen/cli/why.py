"""`lockgen why`."""

from pathlib import Path

import click

from lockgen.cli import options
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.operations.why import why
from lockgen.report.findings import notes, outcome_fields
from lockgen.rules.findings import Finding
from lockgen.system.context import Context


@click.command("why")
@click.argument("package")
@click.argument("lock_dir", type=options.PATH, required=False)
@options.context
@options.as_json
def command(package: str, lock_dir: Path | None, context: Context, as_json: bool) -> None:
    """Say who needs a package, and what holds it back.

    LOCK_DIR may be left out where the project has one lock.
    """
    answer = why(ROOT, package, lock_dir, context)
    advisories = [
        f"{each.id}: {line}"
        for each in answer.outcomes
        if isinstance(each, Finding) and each.id
        for line in (each.text, *(line for line in each.lines if line not in each.text))
    ]
    if as_json:
        fields = {key: getattr(answer, key) for key in ("name", "version", "needed_by", "held_by")}
        show_json({**fields, "advisories": advisories, **outcome_fields(answer.outcomes)})
        return
    show(f"{answer.name} {answer.version}")
    show("needed by:", *(f"  {line}" for line in answer.needed_by))
    show("held back by:", *(f"  {line}" for line in answer.held_by))
    for heading, lines in (("advisories:", advisories), ("notes:", notes(answer.outcomes))):
        if lines:
            show(heading, *(f"  {line}" for line in lines))
