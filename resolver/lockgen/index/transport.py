"""Bytes from a URL, local or remote. A failure is an error, never an empty answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from lockgen.index.once import Once
from lockgen.values.errors import Inconclusive
from lockgen.values.text import without_credentials

if TYPE_CHECKING:
    from lockgen.index.http import HttpClient


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


class TooLarge(Inconclusive):
    def __init__(self, url: str, limit: int) -> None:
        super().__init__(f"{without_credentials(url)} is over the limit of {limit // 2**20} MB")


def file_path(url: str) -> Path | None:
    return Path(unquote(urlsplit(url).path)) if url.startswith("file:") else None


class Transport:
    def __init__(self, named_urls: Sequence[str], *, offline: bool = False) -> None:
        """Credentials in `named_urls` are used for their own hosts."""
        self.offline = offline
        self._named_urls = named_urls
        self._client: Once[None, HttpClient] = Once()

    def get(self, url: str, limit: int, headers: Mapping[str, str] | None = None) -> Reply:
        """Any status below 500 but 429 is returned for the caller to judge."""
        if self.offline:
            raise Inconclusive(
                f"{without_credentials(url)} is not in the cache", "run once without --offline"
            )
        return self._client.get(None, self._connect).get(url, limit, headers or {})

    def content(self, url: str, limit: int) -> bytes:
        if (path := file_path(url)) is None:
            return succeeded(self.get(url, limit)).body
        try:
            if path.stat().st_size > limit:
                raise TooLarge(url, limit)
            return path.read_bytes()
        except OSError as error:
            raise Inconclusive(f"cannot read {path}: {error.strerror}") from error

    def _connect(self) -> "HttpClient":
        # Importing requests takes longer than a whole lock from the cache.
        from lockgen.index.http import HttpClient

        return HttpClient(self._named_urls)


def succeeded(reply: Reply) -> Reply:
    if reply.status in (200, 206):
        return reply
    hint = "give credentials in the URL or in ~/.netrc" if reply.status in (401, 403) else ""
    raise Inconclusive(f"{without_credentials(reply.url)} answered {reply.status}", hint)
