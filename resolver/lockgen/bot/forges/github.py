"""GitHub and GitHub Enterprise."""

from collections.abc import Iterator

import msgspec

from lockgen.bot.forges.forge import PullRequest
from lockgen.bot.forges.rest import RestForge
from lockgen.system.replies import Reply


class _Repository(msgspec.Struct):
    id: int


class _Side(msgspec.Struct):
    ref: str
    sha: str
    label: str | None = None
    repo: _Repository | None = None


class Pull(msgspec.Struct):
    number: int
    html_url: str
    title: str
    state: str
    head: _Side
    base: _Side
    body: str | None = None
    merged_at: str | None = None

    @property
    def is_from_a_fork(self) -> bool:
        return self.head.repo != self.base.repo

    def plain(self) -> PullRequest:
        return PullRequest(
            self.number,
            self.html_url,
            self.title,
            self.body or "",
            "open" if self.state == "open" else "merged" if self.merged_at else "closed",
            self.head.sha,
        )


class GitHub(RestForge):
    body_limit = 60_000
    _git_user = "x-access-token"
    _edit_method = "PATCH"
    _closing = {"state": "closed"}
    _duplicate = 422, "pull request already exists"

    def _headers(self) -> dict[str, str]:
        return {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def _url(self) -> str:
        return f"{self.api_url}/repos/{self.repo}/pulls"

    def _branches(self, branch: str, base: str) -> dict[str, str]:
        return {"head": branch, "base": base}

    def _body(self, body: str) -> dict[str, str]:
        return {"body": self._fitted(body)}

    def _list(self, branch: str) -> Iterator[PullRequest]:
        # Without the owner, the filter is silently ignored.
        owner = self.repo.partition("/")[0]
        query = {"state": "all", "head": f"{owner}:{branch}", "per_page": "100"}
        for pull in self._client.pages(self._url(), query, list[Pull]):
            if pull.head.ref == branch and not pull.is_from_a_fork:
                yield pull.plain()

    def _parse(self, reply: Reply) -> PullRequest:
        return self._client.read(reply, Pull).plain()
