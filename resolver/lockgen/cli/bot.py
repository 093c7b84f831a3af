"""`lockgen bot`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from lockgen.cli import options
from lockgen.cli.running import budget_from
from lockgen.cli.terminal import show, show_json
from lockgen.forges.connect import connect
from lockgen.inputs.wishes import portable
from lockgen.values.errors import BadInput, LockgenError
from lockgen.values.git import git
from lockgen.values.text import one_line, without_credentials
from lockgen.workflows.bot.checkout import current_branch, inside_a_copy, lock_folders, remote_url
from lockgen.workflows.bot.credentials import has_token, hide_token, take_token
from lockgen.workflows.bot.preparing import Orders, prepare
from lockgen.workflows.bot.proposal import Proposal, load_proposals, save_proposals
from lockgen.workflows.bot.publishing import Publisher
from lockgen.workflows.bot.remote import Remote


@click.command("bot")
@click.argument("lock_dirs", nargs=-1, type=options.PATH, metavar="[LOCK_DIR]...")
@options.flag("--dry-run", help="Print each pull request; needs no forge, token or commit.")
@click.option(
    "--prepare", "save_to", type=options.PATH, help="Only upgrade and verify, into this file."
)
@click.option(
    "--publish", "saved", type=options.PATH, multiple=True, help="Only publish such a file."
)
@click.option(
    "--cooldown",
    type=click.IntRange(0, 36500),
    default=7,
    metavar="DAYS",
    help="A release's least age [7].",
)
@options.as_of
@options.no_rules
@options.require_gpu
@options.time_limit
@options.budget
@click.option("--forge", type=click.Choice(["github", "gitea", "gitlab"]), help="[from origin]")
@click.option("--api-url", metavar="URL", help="[from origin]")
@click.option("--repo", metavar="OWNER/NAME", help="[from origin]")
@click.option("--base", metavar="BRANCH", help="The pull requests' base [the current branch].")
@options.cache
@options.as_json
def command(
    dry_run: bool, save_to: Path | None, saved: tuple[Path, ...], as_json: bool, **given: Any
) -> int:
    """Open a pull request for each lock, with the upgrades that were shown to work."""
    if saved and (save_to or dry_run):
        raise click.UsageError("--publish goes without --prepare and --dry-run")
    if not saved:
        hide_token()
    publishes = not (dry_run or save_to)
    if publishes:
        if not has_token():
            raise BadInput(
                "there is no token", "set LOCKGEN_TOKEN or GITHUB_TOKEN, or try --dry-run"
            )
        # A mistake in these should not wait for the end of a long verification.
        connect(given["forge"], given["api_url"], given["repo"], remote_url(), "unused")
    folders = [portable(folder) for folder in given["lock_dirs"]] or lock_folders()
    if not folders:
        raise BadInput(
            "there is no lock under lockfiles/", "write one with `lockgen --target TARGET`"
        )
    if saved:
        proposals = [proposal for path in saved for proposal in load_proposals(path)]
    else:
        proposals = _prepare(folders, given, committed=not dry_run)
    if save_to:
        save_proposals(save_to, proposals)
    reports = [
        {"folder": p.folder, "status": p.status, "title": p.title, "body": p.body}
        for p in proposals
    ]
    codes = [proposal.exit_code for proposal in proposals]
    if publishes:
        with _publisher(given) as publisher:
            for proposal, report in zip(proposals, reports, strict=True):
                report["outcome"], code = _publish(publisher, proposal, folders)
                codes.append(code)
    if as_json:
        show_json(reports)
    for report in [] if as_json else reports:
        show(one_line(f"# {report['folder']}: {report['title']}"), "")
        if not publishes or report["status"] != "upgrade":
            show(report["body"])
        show(*([report["outcome"]] if publishes else []))
    return min(filter(None, codes), default=0)


def _prepare(folders: Sequence[str], given: dict[str, Any], *, committed: bool) -> list[Proposal]:
    context = options.context_from(given)
    orders = Orders(
        options.settings_from(given),
        given["cooldown"],
        budget_from(given),
        given["time_limit"],
        given["require_gpu"],
    )
    proposals = []
    for folder in folders:
        with inside_a_copy(committed=committed):
            proposals.append(prepare(folder, orders, context))
    return proposals


@contextmanager
def _publisher(given: dict[str, Any]) -> Iterator[Publisher]:
    url = remote_url()
    forge = connect(given["forge"], given["api_url"], given["repo"], url, take_token())
    base, prefix = given["base"] or current_branch(), git("rev-parse", "--show-prefix")
    with TemporaryDirectory(prefix="lockgen-publish-") as scratch:
        yield Publisher(forge, Remote(url, forge.git_login(url), Path(scratch)), base, prefix)


def _publish(publisher: Publisher, proposal: Proposal, folders: Sequence[str]) -> tuple[str, int]:
    if proposal.status == "failed":
        return "no pull request was touched", 0
    try:
        if proposal.folder not in folders:
            raise BadInput(f"{proposal.folder!r} is not one of this checkout's locks")
        return publisher.publish(proposal), 0
    except LockgenError as error:
        hint = f"\nhint: {error.hint}" if error.hint else ""
        return without_credentials(f"error: {error.message}{hint}"), error.exit_code
