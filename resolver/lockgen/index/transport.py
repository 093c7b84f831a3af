"""Bytes from a URL, local or remote. A failure is an error, never an empty answer."""

import threading
from collections.abc import Collection, Mapping, Sequence
from typing import IO, TYPE_CHECKING

from lockgen.model.errors import FetchError, Inconclusive
from lockgen.system.locations import local_path
from lockgen.system.network import NetworkSettings
from lockgen.system.once import Once
from lockgen.system.replies import Reply, TooLarge

if TYPE_CHECKING:
    from lockgen.index.client import IndexClient

MAX_DOWNLOAD_BYTES = 8 * 2**30
NOT_IN_THE_CACHE = "a wheel is not in the cache, and --offline was given"
LOGIN_HINT = (
    "give credentials in the URL, in ~/.netrc, in your keyring, or as uv and Poetry take them"
)


class Transport:
    def __init__(
        self,
        named_urls: Sequence[str],
        network: NetworkSettings,
        names: Mapping[str, str],
        added: Collection[str],
        *,
        offline: bool = False,
    ) -> None:
        """`named_urls` come with their credentials. `names` and `added` are as for `Logins`."""
        self._names = names
        self._added = added
        self.offline = offline
        self.ignores_ranges = False
        """Some server has sent a whole large file where a part was asked for."""
        self._named_urls = named_urls
        self._network = network
        self._downloading = threading.Lock()
        self._last_download: tuple[str, IO[bytes]] | None = None
        self._client: Once[None, IndexClient] = Once()

    def get(self, url: str, limit: int, headers: Mapping[str, str] | None = None) -> Reply:
        """Any status below 500 but 429 is returned for the caller to judge."""
        self._refuse_if_offline(url)
        return self._client.get(None, self._connect).get(url, limit, headers or {})

    def head(self, url: str) -> Reply:
        self._refuse_if_offline(url)
        return self._client.get(None, self._connect).get(url, MAX_DOWNLOAD_BYTES, {}, method="HEAD")

    def save(self, url: str, sink: IO[bytes]) -> None:
        """For a file of any size."""
        self._refuse_if_offline(url)
        succeeded(self._client.get(None, self._connect).get(url, MAX_DOWNLOAD_BYTES, {}, sink))
        sink.flush()

    def download(self, url: str) -> IO[bytes]:
        """A file too large for memory, on disk. The last is kept, since it is often read twice."""
        from tempfile import TemporaryFile

        with self._downloading:
            if self._last_download is None or self._last_download[0] != url:
                sink = TemporaryFile()  # noqa: SIM115
                self.save(url, sink)
                self._last_download = url, sink
            return self._last_download[1]

    def content(self, url: str, limit: int) -> bytes:
        if (path := local_path(url)) is None:
            return succeeded(self.get(url, limit)).body
        try:
            if path.stat().st_size > limit:
                raise TooLarge(url, limit)
            return path.read_bytes()
        except OSError as error:
            raise Inconclusive(f"cannot read {path}: {error.strerror}") from error

    def _refuse_if_offline(self, url: str) -> None:
        if self.offline:
            raise FetchError(url, f"{url} is not in the cache", "run once without --offline")

    def _connect(self) -> "IndexClient":
        # Imported late, since ssl and requests would add half to a lock from the cache.
        from lockgen.system.certificates import Certificates

        certificates = Certificates(self._network)
        if any(url.startswith("https:") for url in self._named_urls):
            certificates.load_ahead()
        from lockgen.index.client import IndexClient
        from lockgen.index.logins import Logins

        logins = Logins(self._named_urls, self._names, self._added)
        return IndexClient(logins, self._network, certificates)


def succeeded(reply: Reply) -> Reply:
    if reply.status in (200, 206):
        return reply
    hint = LOGIN_HINT if reply.status in (401, 403) else ""
    raise FetchError(reply.url, f"{reply.url} answered {reply.status}", hint, reply.status)
