"""What the bot needs from a forge."""

from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    title: str
    body: str
    state: Literal["open", "closed", "merged"]
    head: str
    """The commit at the tip of its branch, when the forge last looked."""


class Forge(Protocol):
    def pull_requests(self, branch: str) -> list[PullRequest]:
        """Those from this branch of the repository itself, in any state, newest first."""

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Where one is open already, it is updated instead. A long body is cut at its end."""

    def update(self, pull: PullRequest, title: str, body: str) -> None: ...

    def close(self, pull: PullRequest, body: str) -> None: ...

    def git_login(self, remote_url: str) -> tuple[str, str] | None:
        """The user and password for git over HTTP, or None for a host that is not this forge's."""
