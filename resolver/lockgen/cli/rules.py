"""`lockgen rules`."""

import click

from lockgen.cli import options
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json, show_table
from lockgen.model.error_text import error_text
from lockgen.operations.rules import ReplayOptions, replay_rules, rule_book
from lockgen.system.context import Context
from lockgen.system.documents import read_text


@click.group("rules")
def command() -> None:
    """List, show or replay the known-bad combinations."""


@command.command("list")
@options.rule_folders
@options.as_json
def list_rules(rules: tuple[str, ...], as_json: bool) -> None:
    """List the built-in rules and the project's own."""
    book = rule_book(ROOT, rules)
    if as_json:
        show_json(list(book))
    else:
        show_table([(rule.id, rule.effect, rule.standing, rule.reason) for rule in book])


@command.command("show")
@click.argument("rule_id", metavar="ID")
@options.rule_folders
@options.as_json
def show_rule(rule_id: str, rules: tuple[str, ...], as_json: bool) -> None:
    """Print one rule."""
    book = rule_book(ROOT, rules)
    if as_json:
        show_json(book[rule_id])
    else:
        show(f"# {rule_id}", read_text(book.folder(book[rule_id]) / "rule.toml").rstrip())


@command.command("test")
@click.argument("rule_ids", metavar="[ID]...", nargs=-1)
@options.rule_folders
@options.time_limit
@options.indexes
@options.context
@options.as_json
@options.settings
@options.verification
@options.gathered("chosen", ReplayOptions)
def test_rules(chosen: ReplayOptions, context: Context, as_json: bool) -> int:
    """Replay reproduced rules in real environments; all of them, with no ID."""
    codes, verdicts = {0}, {}
    for rule, error in replay_rules(ROOT, chosen, context):
        codes.add(error.exit_code if error else 0)
        verdicts[rule.id] = error_text(error) if error else "ok"
        if not as_json:
            show(f"{rule.id}: {verdicts[rule.id]}")
    if as_json:
        show_json(verdicts)
    else:
        show(f"{list(verdicts.values()).count('ok')} of {len(verdicts)} replayed")
    return min(codes - {0}, default=0)
