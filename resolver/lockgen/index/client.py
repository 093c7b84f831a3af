"""Requests to an index, with credentials that stay with their own host."""

import os
from collections.abc import Mapping
from typing import IO

import requests

from lockgen.index.logins import Login, Logins
from lockgen.model.errors import BadInput, FetchError
from lockgen.model.secrets import without_login
from lockgen.system.certificates import Certificates
from lockgen.system.http import HttpSession, RetryPolicy
from lockgen.system.network import NetworkSettings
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
        self, logins: Logins, network: NetworkSettings, certificates: Certificates
    ) -> None:
        try:
            timeout = float(os.environ.get("LOCKGEN_TIMEOUT", _DEFAULT_TIMEOUT_SECONDS))
        except ValueError:
            raise BadInput("LOCKGEN_TIMEOUT must be a number of seconds") from None
        self._session = HttpSession(network, _RETRY, timeout, certificates=certificates)
        self._logins = logins

    def get(
        self,
        url: str,
        limit: int,
        headers: Mapping[str, str],
        sink: IO[bytes] | None = None,
        method: str = "GET",
    ) -> Reply:
        for _ in range(_MAX_REDIRECTS):
            url = without_login(url)
            login = self._logins.find(url)
            reply = self._send(method, url, login, limit, headers, sink)
            if (another := self._logins.find_after(reply.status, url)) not in (None, login):
                reply = self._send(method, url, another, limit, headers, sink)
            if (wait := _RETRY.wait_after(reply)) is not None:
                asks = f" and asks to wait {wait:.0f} s" if wait > _RETRY.backoff_max else ""
                raise Unreachable(url, f"the server answered {reply.status}{asks}")
            if reply.redirect is None:
                return reply
            url = reply.redirect
        raise FetchError(url, f"{url} redirects more than {_MAX_REDIRECTS} times")

    def _send(
        self,
        method: str,
        url: str,
        login: Login | None,
        limit: int,
        headers: Mapping[str, str],
        sink: IO[bytes] | None,
    ) -> Reply:
        request = requests.Request(method, url, dict(headers), auth=login and tuple(login))
        return self._session.send(request, limit, sink)
