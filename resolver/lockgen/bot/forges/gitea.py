"""Gitea, which has GitHub's paths and JSON with a few differences."""

from collections.abc import Iterator

from lockgen.bot.forges.forge import PullRequest
from lockgen.bot.forges.github import GitHub, Pull


class Gitea(GitHub):
    # Gitea documents no limit. It was seen to keep this much.
    body_limit = 300_000
    _duplicate = 409, "pull request already exists"

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"token {self._token}", "Accept": "application/json"}

    def _list(self, branch: str) -> Iterator[PullRequest]:
        # There is no filter by head, and once a branch is deleted only the label keeps its name.
        for pull in self._client.pages(self._url(), {"state": "all", "limit": "50"}, list[Pull]):
            if pull.head.label == branch and not pull.is_from_a_fork:
                yield pull.plain()
