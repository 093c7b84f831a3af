"""`lockgen diagnose`."""

import sys
from pathlib import Path

import click

from lockgen.cli import options
from lockgen.cli.rules import rule_book
from lockgen.cli.terminal import show, show_json
from lockgen.rules.diagnosis import matching_rules
from lockgen.rules.remedies import remedy
from lockgen.rules.rule import Rule
from lockgen.values.documents import STDIN, read_text


@click.command("diagnose")
@click.argument("log", type=options.PATH, default=STDIN)
@options.rule_folders
@options.as_json
def command(log: Path, rules: tuple[str, ...], as_json: bool) -> int:
    """Name the rule behind a traceback or log, from LOG or stdin."""
    if log == STDIN and sys.stdin.isatty():
        click.echo("Paste the log, then press Ctrl-D.", err=True)
    found = matching_rules(rule_book(rules), read_text(log))
    if as_json:
        facts = [(r, {"id": r.id, "reason": r.reason, "source": r.source}) for r in found]
        show_json({"matches": [each | {"fixes": _fixes(rule)} for rule, each in facts]})
    elif not found:
        show("No rule matches this log.")
        show(
            "If a script shows the failure, `lockgen --probe SCRIPT --repair` looks for the cause."
        )
    else:
        best, *others = found
        show(f"{best.id}: {best.reason}", *(f"  fix: {fix}" for fix in _fixes(best)))
        show(*([f"  security: {best.security}"] if best.security else []))
        show(f"  source: {best.source}")
        show(*(f"also possible: {rule.id}: {rule.reason}" for rule in others))
    return 0 if found else 1


def _fixes(rule: Rule) -> list[str]:
    fixes = [f"{remedy(rule, case)}, for {case.combination}" for case in rule.case]
    return [*(fixes if rule.effect != "advise" else ()), *filter(None, [rule.advice])]
