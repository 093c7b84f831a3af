"""`lockgen bot`."""

import click

from lockgen.bot.credentials import hide_token
from lockgen.bot.prepare import UpgradeOptions
from lockgen.cli import options
from lockgen.cli.help import GroupedHelp
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.model.error_text import error_report
from lockgen.model.errors import LockgenError
from lockgen.model.text import one_line
from lockgen.operations.bot import BotOptions, BotReport, ForgeOptions, run_bot
from lockgen.system.context import Context


@click.command("bot", cls=GroupedHelp)
@click.argument("lock_dirs", nargs=-1, type=options.PATH, metavar="[LOCK_DIR]...")
@options.flag("--dry-run", help="Print each pull request; needs no forge, token or commit.")
@click.option(
    "--prepare",
    "save_to",
    type=options.PATH,
    help="Upgrade and verify, and save the result in this file. It needs no token.",
)
@click.option(
    "--publish",
    "saved",
    type=options.PATH,
    multiple=True,
    help="Open the pull requests that --prepare saved in this file.",
)
@click.option(
    "--cooldown",
    "cooldown_days",
    type=click.IntRange(0, 36500),
    default=UpgradeOptions.cooldown_days,
    metavar="DAYS",
    help="Take no release that is younger than this, except for an urgent fix [7].",
)
@options.as_of
@options.advisories
@options.no_rules
@options.require_gpu
@options.time_limit
@options.budget
@click.option(
    "--forge",
    type=click.Choice(["github", "gitea", "gitlab"]),
    help="The kind of server that hosts the repository [read from origin].",
)
@click.option("--api-url", metavar="URL", help="The address of its API [read from origin].")
@click.option("--repo", metavar="OWNER/NAME", help="The repository [read from origin].")
@click.option("--base", metavar="BRANCH", help="The pull requests' base [the current branch].")
@options.context
@options.as_json
@options.settings
@options.verification
@options.gathered("upgrade", UpgradeOptions)
@options.gathered("forge", ForgeOptions)
@options.gathered("chosen", BotOptions)
def command(chosen: BotOptions, context: Context, as_json: bool) -> int:
    """Open pull requests for upgrades that were shown to work."""
    if chosen.saved and not chosen.publishes:
        raise click.UsageError("--publish goes without --prepare and --dry-run")
    if not chosen.saved:
        hide_token()
    reports = run_bot(ROOT, chosen, context)
    if as_json:
        show_json(list(map(_fields, reports)))
    for report in [] if as_json else map(_fields, reports):
        show(one_line(f"# {report['folder']}: {report['title']}"), "")
        if not chosen.publishes or report["status"] != "upgrade":
            show(report["body"])
        if chosen.publishes:
            show(report["outcome"])
    codes = [report.proposal.exit_code for report in reports]
    codes += [each.outcome.exit_code for each in reports if isinstance(each.outcome, LockgenError)]
    return min(filter(None, codes), default=0)


def _fields(report: BotReport) -> dict[str, str]:
    outcome = report.outcome
    fields = {key: getattr(report.proposal, key) for key in ("folder", "status", "title", "body")}
    if outcome is not None:
        fields["outcome"] = outcome if isinstance(outcome, str) else error_report(outcome)
    return fields
