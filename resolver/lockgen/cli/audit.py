"""`lockgen audit`."""

from collections.abc import Iterator
from itertools import groupby

import click

from lockgen.advisories.source import MAX_AGE_DAYS
from lockgen.cli import options
from lockgen.cli.help import GroupedHelp
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.model.text import counted, listed, one_line
from lockgen.operations.audit import AuditOptions, AuditResult, audit
from lockgen.system.context import Context

_HEADINGS = {
    "upgrade": "An upgrade fixes these",
    "requirement": "A requirement holds these",
    "rule": "A rule holds these",
    "python": "The target's Python holds these",
    "machine": "The fixes for these do not suit the target",
    "image": "The image holds these",
    "no fix": "No release fixes these",
    "unknown": "It is unknown whether an upgrade fixes these",
    "ignored": "You have chosen to ignore these",
}


def _with_reasons(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    ignores = {id.strip(): why.strip() for id, _, why in (each.partition("=") for each in given)}
    for id, reason in ignores.items():
        if not reason:
            raise click.BadParameter(f"give the reason too, as in '{id}=we never load pickles'")
    return ignores


@click.command("audit", cls=GroupedHelp)
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[LOCK_DIR|FILE]...")
@options.advisories
@click.option(
    "--ignore",
    "ignores",
    multiple=True,
    metavar="'ID=REASON'",
    callback=_with_reasons,
    help="List this advisory, but do not fail for it.",
)
@click.option(
    "--max-age",
    type=click.IntRange(0),
    default=MAX_AGE_DAYS,
    metavar="DAYS",
    help="If a dump is older than this and lists nothing, exit with 3 and not 0 [30].",
)
@options.target
@options.indexes
@options.context
@options.as_json
@options.settings
@options.gathered("chosen", AuditOptions)
def command(chosen: AuditOptions, context: Context, as_json: bool) -> int:
    """List known vulnerabilities. Exit 0 for none, 1 for some, and 3 without data."""
    result = audit(ROOT, chosen, context)
    if as_json:
        show_json(result)
    else:
        show(*_report(result))
    return result.exit_code


def _report(result: AuditResult) -> Iterator[str]:
    for place, of_place in groupby(result.vulnerabilities, lambda each: each.place):
        found = sorted(of_place, key=lambda each: list(_HEADINGS).index(each.verdict))
        for verdict, group in groupby(found, lambda each: each.verdict):
            yield f"{place}: {_HEADINGS[verdict]}:"
            for (pin, reason), same in groupby(
                group, lambda each: (f"{each.package} {each.version}", each.reason)
            ):
                yield f"  {pin}: {reason}"
                for each in same:
                    facts = list(each.aliases)
                    if each.fixed_in:
                        facts.append(f"fixed in {each.fixed_in}")
                    known = f" ({listed(facts)})" if facts else ""
                    yield f"    {each.id}{known}: {one_line(each.summary, 100)}"
    yield from (f"note: {note}" for note in (*result.notes, *result.unknown))
    number = sum(each.verdict != "ignored" for each in result.vulnerabilities)
    verdict = {0: "No advisory", 1: "1 advisory"}.get(number, f"{number} advisories")
    yield (
        f"{verdict} for {counted(result.packages, 'package')} in {result.source}, "
        f"whose data is from {result.day}."
        + (" That does not show that they are safe." if result.exit_code == 3 else "")
    )
