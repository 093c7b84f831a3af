"""Preparing the upgrades of a project's locks so that they agree with each other."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from lockgen.advisories.source import configured_source
from lockgen.bot.checkout import project_copy
from lockgen.bot.prepare import Surroundings, UpgradeOptions, prepare, upgraded_alone
from lockgen.bot.proposal import Proposal
from lockgen.model.errors import LockgenError
from lockgen.project.project_locks import stored_locks
from lockgen.system.context import Context


def prepare_all(
    root: Path,
    folders: Sequence[str],
    options: UpgradeOptions,
    context: Context,
    *,
    committed: bool,
) -> list[Proposal]:
    stored = stored_locks(root)
    leaders = {folder: lock.follows for folder, lock in stored.items() if lock.follows}
    folders = [*folders, *(f for f, leader in leaders.items() if leader in folders)]
    locks = dict(stored)
    inputs = {folder: lock.settings.inputs for folder, lock in stored.items() if not lock.follows}
    if shared := [f for f, own in inputs.items() if own and list(inputs.values()).count(own) > 1]:
        with project_copy(root, committed=committed) as copy:
            for folder in shared:
                with suppress(LockgenError):
                    locks[folder] = upgraded_alone(copy, folder, options, context)
    around = Surroundings(locks, configured_source(root, options.advisories, context))
    proposals: dict[str, Proposal] = {}
    for folder in sorted(dict.fromkeys(folders), key=leaders.__contains__):
        if (leader := leaders.get(folder)) in stored and leader not in proposals:
            locks[leader] = stored[leader]
        with project_copy(root, committed=committed) as copy:
            proposal = proposals[folder] = prepare(copy, folder, options, around, context)
        if folder in stored:
            locks[folder] = proposal.lock or stored[folder]
        if leader in proposals and proposals[leader].lock:
            proposals[leader], proposals[folder] = _together(proposals[leader], proposal)
    return list(proposals.values())


def _together(leader: Proposal, follower: Proposal) -> tuple[Proposal, Proposal]:
    """Merged one at a time, each would leave the other stale."""
    if follower.status == "nothing to ship":
        return leader, follower
    heading = f"\n# The lock that follows this one\n\n{follower.body}"
    if follower.lock is None:
        heading = f"\n# The lock that follows this one could not be upgraded\n\n{follower.body}"
        return msgspec.structs.replace(leader, body=leader.body + heading), follower
    joined = msgspec.structs.replace(
        leader, body=leader.body + heading, followers=(*leader.followers, follower)
    )
    title = f"It moves with {leader.folder}"
    return joined, Proposal(
        folder=follower.folder, status="nothing to ship", title=title, replaces=follower.replaces
    )
