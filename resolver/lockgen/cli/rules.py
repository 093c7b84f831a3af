"""`lockgen rules`."""

from pathlib import Path

import click

from lockgen.cli import options
from lockgen.cli.terminal import show, show_json, show_table
from lockgen.inputs.settings import project_settings
from lockgen.rules.loader import RuleBook
from lockgen.values.documents import read_text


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
