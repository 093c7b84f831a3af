"""`lockgen diagnose`."""

import sys
from pathlib import Path

import click

from lockgen.cli import options
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.operations.diagnose import Diagnosis, diagnose
from lockgen.system.documents import STDIN, read_text


@click.command("diagnose")
@click.argument("log", type=options.PATH, default=STDIN)
@options.rule_folders
@options.as_json
def command(log: Path, rules: tuple[str, ...], as_json: bool) -> int:
    """Name the rule or GPU error behind a log, from LOG or stdin."""
    if log == STDIN and sys.stdin.isatty():
        click.echo("Paste the log, then press Ctrl-D.", err=True)
    found = diagnose(ROOT, read_text(log), rules)
    if as_json:
        show_json({"matches": list(map(_fields, found))})
    elif not found:
        show("No rule matches this log.")
        show(
            "If a script shows the failure, `lockgen --probe SCRIPT --repair` looks for the cause."
        )
    else:
        best, *others = found
        show(f"{best.id}: {best.reason}", *(f"  fix: {fix}" for fix in best.fixes))
        show(*([f"  security: {best.security}"] if best.security else []))
        show(f"  source: {best.source}")
        show(*(f"also possible: {other.id}: {other.reason}" for other in others))
    return 0 if found else 1


def _fields(diagnosis: Diagnosis) -> dict[str, object]:
    return {key: getattr(diagnosis, key) for key in ("id", "reason", "source", "fixes")}
