"""Requests to an index, with credentials that stay with their own host."""

import os
from collections.abc import Mapping, Sequence
from typing import IO
from urllib.parse import unquote, urlsplit

import requests
from requests.utils import get_auth_from_url, get_netrc_auth

from lockgen.model.errors import BadInput, FetchError
from lockgen.model.secrets import without_login
from lockgen.system.certificates import Certificates
from lockgen.system.http import HttpSession, RetryPolicy
from lockgen.system.locations import origin
from lockgen.system.network import NetworkSettings
from lockgen.system.once import Once
from lockgen.system.replies import Reply, Unreachable

_RETRY = RetryPolicy(
    total=4,
    read=1,
    backoff_factor=0.25,
    backoff_max=60,
    status_forcelist={408, 429, *range(500, 600)},
)
_MAX_REDIRECTS = 10
_DEFAULT_TIMEOUT_SECONDS = 15


class IndexClient:
    def __init__(
        self, named_urls: Sequence[str], network: NetworkSettings, certificates: Certificates
    ) -> None:
        try:
            timeout = float(os.environ.get("LOCKGEN_TIMEOUT", _DEFAULT_TIMEOUT_SECONDS))
        except ValueError:
            raise BadInput("LOCKGEN_TIMEOUT must be a number of seconds") from None
        self._session = HttpSession(network, _RETRY, timeout, certificates=certificates)
        self._logins = {origin(url): _login_in(url) for url in named_urls if urlsplit(url).username}
        self._netrc: Once[object, tuple[str, str] | None] = Once()

    def get(
        self, url: str, limit: int, headers: Mapping[str, str], sink: IO[bytes] | None = None
    ) -> Reply:
        for _ in range(_MAX_REDIRECTS):
            url = without_login(url)
            request = requests.Request("GET", url, dict(headers), auth=self._login_for(url))
            reply = self._session.send(request, limit, sink)
            if (wait := _RETRY.wait_after(reply)) is not None:
                asks = f" and asks to wait {wait:.0f} s" if wait > _RETRY.backoff_max else ""
                raise Unreachable(url, f"the server answered {reply.status}{asks}")
            if reply.redirect is None:
                return reply
            url = reply.redirect
        raise FetchError(url, f"{url} redirects more than {_MAX_REDIRECTS} times")

    def _login_for(self, url: str) -> tuple[str, str] | None:
        host = origin(url)
        return self._logins.get(host) or self._netrc.get(host, lambda: get_netrc_auth(url))


def _login_in(url: str) -> tuple[str, str]:
    """A user name alone is a token."""
    parts = urlsplit(url)
    return get_auth_from_url(url) if parts.password else (unquote(parts.username or ""), "")
