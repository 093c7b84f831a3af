"""`lockgen bot`: prepare an upgrade for each lock, and publish it as a pull request."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from lockgen.bot.checkout import current_branch, remote_url
from lockgen.bot.credentials import has_token, take_token
from lockgen.bot.forges.connect import connect
from lockgen.bot.forges.forge import Forge
from lockgen.bot.prepare import UpgradeOptions
from lockgen.bot.project import prepare_all
from lockgen.bot.proposal import Proposal, load_proposals, save_proposals
from lockgen.bot.publish import Publisher
from lockgen.bot.remote import Remote
from lockgen.model.errors import BadInput, LockgenError
from lockgen.project.project_locks import lock_folders
from lockgen.system.context import Context
from lockgen.system.git import git
from lockgen.system.locations import relative
from lockgen.system.scratch import scratch_folder


@dataclass(frozen=True)
class ForgeOptions:
    """Whatever is left out is taken from the checkout."""

    forge: str | None = None
    api_url: str | None = None
    repo: str | None = None
    base: str | None = None


@dataclass(frozen=True)
class BotOptions:
    lock_dirs: Sequence[Path] = ()
    upgrade: UpgradeOptions = field(default_factory=UpgradeOptions)
    forge: ForgeOptions = field(default_factory=ForgeOptions)
    dry_run: bool = False
    save_to: Path | None = None
    """Write the proposals here, and publish nothing."""
    saved: Sequence[Path] = ()
    """Publish these proposals, and run nothing."""

    @property
    def publishes(self) -> bool:
        return not (self.dry_run or self.save_to)


@dataclass(frozen=True)
class BotReport:
    proposal: Proposal
    outcome: str | LockgenError | None = None
    """What publishing did or why it failed. None where nothing was to be published."""


def run_bot(root: Path, options: BotOptions, context: Context) -> list[BotReport]:
    if options.publishes:
        if not has_token():
            raise BadInput(
                "there is no token", "set LOCKGEN_TOKEN or GITHUB_TOKEN, or try --dry-run"
            )
        # A mistake in these should not wait for the end of a long verification.
        _connect(root, options.forge, "unused")
    folders = [relative(root / each, root) for each in options.lock_dirs] or lock_folders(root)
    if not folders:
        raise BadInput(
            "there is no lock under lockfiles/", "write one with `lockgen --target TARGET`"
        )
    proposals = [proposal for path in options.saved for proposal in load_proposals(root / path)]
    if not options.saved:
        committed = not options.dry_run
        proposals = prepare_all(root, folders, options.upgrade, context, committed=committed)
        folders = [proposal.folder for proposal in proposals]
    if options.save_to:
        save_proposals(root / options.save_to, proposals)
    if not options.publishes:
        return [BotReport(proposal) for proposal in proposals]
    with _publisher(root, options.forge) as publisher:
        return [BotReport(each, _publish(publisher, each, folders)) for each in proposals]


def _connect(root: Path, options: ForgeOptions, token: str) -> Forge:
    return connect(options.forge, options.api_url, options.repo, remote_url(root), token)


@contextmanager
def _publisher(root: Path, options: ForgeOptions) -> Iterator[Publisher]:
    url, forge = remote_url(root), _connect(root, options, take_token())
    base, prefix = options.base or current_branch(root), git("rev-parse", "--show-prefix", cwd=root)
    with scratch_folder() as scratch:
        yield Publisher(forge, Remote(url, forge.git_login(url), scratch), base, prefix)


def _publish(
    publisher: Publisher, proposal: Proposal, folders: Sequence[str]
) -> str | LockgenError:
    if proposal.status == "failed":
        return "no pull request was touched"
    if proposal.folder not in folders:
        return BadInput(f"{proposal.folder!r} is not one of this checkout's locks")
    try:
        return publisher.publish(proposal)
    except LockgenError as error:
        return error
