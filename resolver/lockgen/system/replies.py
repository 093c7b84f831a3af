"""What an HTTP request gives back. Apart from `http`, so that a cached run loads no requests."""

from collections.abc import Mapping
from urllib.parse import urljoin

import msgspec

from lockgen.model.errors import FetchError

UNTRUSTED = "CERTIFICATE_VERIFY_FAILED"


class Reply(msgspec.Struct, frozen=True):
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes
    method: str = "GET"

    @property
    def redirect(self) -> str | None:
        if self.status in (301, 302, 303, 307, 308) and "location" in self.headers:
            return urljoin(self.url, self.headers["location"])
        return None


class TooLarge(FetchError):
    def __init__(self, url: str, limit: int) -> None:
        super().__init__(url, f"{url} is over the limit of {limit // 2**20} MB")


class Unreachable(FetchError):
    def __init__(self, url: str, cause: str) -> None:
        hint = "check the address and the network, or use --offline"
        if UNTRUSTED in cause:
            hint = "name the certificate of its authority in SSL_CERT_FILE or pip's `cert` setting"
        super().__init__(url, f"cannot fetch {url}: {cause}", hint)
        self.cause = cause
