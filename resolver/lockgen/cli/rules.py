"""`lockgen rules`."""

from pathlib import Path
from typing import Any

import click

from lockgen.cli import options
from lockgen.cli.terminal import show, show_json, show_table
from lockgen.inputs.settings import project_settings
from lockgen.rules.loader import RuleBook
from lockgen.values.documents import read_text
from lockgen.values.errors import LockgenError


def rule_book(folders: tuple[str, ...]) -> RuleBook:
    return RuleBook(Path(), map(Path, folders or project_settings(Path()).rules))


@click.group("rules")
def command() -> None:
    """List, show or replay the known-bad combinations."""


@command.command("list")
@options.rule_folders
@options.as_json
def list_rules(rules: tuple[str, ...], as_json: bool) -> None:
    """List the built-in rules and the project's own."""
    book = rule_book(rules)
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
    book = rule_book(rules)
    if as_json:
        show_json(book[rule_id])
    else:
        show(f"# {rule_id}", read_text(book.folder(book[rule_id]) / "rule.toml").rstrip())


@command.command("test")
@click.argument("rule_ids", metavar="[ID]...", nargs=-1)
@options.rule_folders
@options.time_limit
@options.indexes
@options.cache
@options.as_json
def test_rules(rule_ids: tuple[str, ...], as_json: bool, **given: Any) -> int:
    """Replay reproduced rules in real environments; all of them, with no ID."""
    from lockgen.workflows.replaying import replay

    book, context = rule_book(given.pop("rules")), options.context_from(given)
    chosen = [book[rule_id] for rule_id in rule_ids] or [rule for rule in book if rule.reproduce]
    indexes, codes, verdicts = options.settings_from(given), {0}, {}
    for rule in chosen:
        try:
            replay(rule, book.folder(rule), indexes, given["time_limit"], context)
        except LockgenError as error:
            codes.add(error.exit_code)
            verdicts[rule.id] = error.message
        else:
            verdicts[rule.id] = "ok"
        if not as_json:
            show(f"{rule.id}: {verdicts[rule.id]}")
    if as_json:
        show_json(verdicts)
    else:
        show(f"{list(verdicts.values()).count('ok')} of {len(verdicts)} replayed")
    return min(codes - {0}, default=0)
