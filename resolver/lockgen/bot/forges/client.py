"""JSON over HTTP, with a token that goes to one origin only."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import TypeVar
from urllib.parse import parse_qsl

import msgspec
import requests
from requests.utils import parse_header_links

from lockgen.model.errors import BadInput, Inconclusive, LockgenError
from lockgen.model.secrets import without_credentials
from lockgen.model.text import one_line
from lockgen.system.documents import decode
from lockgen.system.http import HttpSession, RetryPolicy, Sleep
from lockgen.system.locations import origin
from lockgen.system.network import NetworkSettings
from lockgen.system.replies import Reply, Unreachable

T = TypeVar("T")

_TIMEOUT_SECONDS = 60
_MOST_REDIRECTS = 5
_MOST_PAGES = 2000
_MAX_REPLY_BYTES = 256 * 2**20
_SECONDS_FOR_AN_UNTIMED_LIMIT = 60


class _RateLimitRetry(RetryPolicy):
    """Forges also announce a limit with a 403, and its end in headers of their own."""

    def wait_after(self, reply: Reply) -> float | None:
        if not _is_rate_limit(reply):
            return super().wait_after(reply)
        if (asked := self.asked_wait(reply)) is not None:
            return asked
        for prefix in ("X-RateLimit", "RateLimit"):
            reset = reply.headers.get(f"{prefix}-Reset", "")
            if reply.headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
                return max(float(reset) - time.time(), 0) + 1
        return _SECONDS_FOR_AN_UNTIMED_LIMIT * self.get_backoff_time()


_RETRY = _RateLimitRetry(
    total=4, backoff_factor=1, backoff_max=900, status_forcelist={500, 502, 503, 504}
)


class Client:
    def __init__(self, token: str, headers: Mapping[str, str], sleep: Sleep) -> None:
        """`headers` carry the token."""
        if not re.fullmatch(r"[!-~]+", token):
            raise BadInput("the token is empty, or holds a space or a character outside ASCII")
        self._token = token
        self._headers = headers
        self._session = HttpSession(
            NetworkSettings.from_environment(), _RETRY, _TIMEOUT_SECONDS, sleep
        )

    def call(self, method: str, url: str, fields: Mapping[str, str]) -> Reply:
        """The reply, whatever its status, once rate limits and hiccups are waited out.

        A repeated POST is safe, since the forge answers that the pull request exists.
        """
        query, body = (dict(fields), None) if method == "GET" else ({}, dict(fields))
        for _redirect in range(_MOST_REDIRECTS):
            request = requests.Request(method, url, dict(self._headers), params=query, json=body)
            try:
                reply = self._session.send(request, _MAX_REPLY_BYTES)
            except Unreachable as error:
                raise Inconclusive(f"cannot reach {url}: {self._shown(error.cause)}") from None
            if reply.redirect is None:
                return reply
            if origin(reply.redirect) != origin(url):
                raise BadInput(
                    self._shown(f"{url} redirects to {reply.redirect}"),
                    "the token is not sent there unless you name it with --api-url",
                )
            url, _, moved_query = reply.redirect.partition("?")
            query |= parse_qsl(moved_query)
        raise Inconclusive(self._shown(f"{url} redirects without end"))

    def read(self, reply: Reply, shape: type[T]) -> T:
        if not 200 <= reply.status < 300:
            raise self.error_for(reply)
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Inconclusive(
                self._shown(f"{reply.url} did not answer as this forge would: {error}"),
                "check --forge and --api-url",
            ) from None

    def pages(self, url: str, query: Mapping[str, str], shape: type[list[T]]) -> Iterator[T]:
        for _ in range(_MOST_PAGES):
            reply = self.call("GET", url, query)
            yield from self.read(reply, shape)
            # Only a link's query is used. Behind a proxy, a forge names itself by another host.
            links = parse_header_links(reply.headers.get("Link", ""))
            link = next((each["url"] for each in links if each.get("rel") == "next"), "")
            following = dict(parse_qsl(link.partition("?")[2]))
            if not following and (page := reply.headers.get("X-Next-Page")):
                following = {"page": page}
            if not following:
                return
            if following.items() <= query.items():
                break
            query = {**query, **following}
        raise Inconclusive(f"the list at {url} does not end")

    def error_for(self, reply: Reply) -> LockgenError:
        status, said = reply.status, self._shown(decode(reply.body))
        answer = f"{reply.method} {self._shown(reply.url.partition('?')[0])} gave {status}"
        if _is_rate_limit(reply):
            return Inconclusive(f"the forge's rate limit was reached: {answer}", "run again later")
        if status == 403 and "not permitted to create" in said:
            hint = (
                "under Settings > Actions > General, turn on "
                '"Allow GitHub Actions to create and approve pull requests"'
            )
        else:
            hint = {
                401: "check the token in LOCKGEN_TOKEN or GITHUB_TOKEN",
                403: "the token needs write access to contents and pull requests",
                404: "check --forge, --api-url and --repo, and that the token can see them",
            }.get(status, "")
        return (BadInput if hint else Inconclusive)(f"{answer}: {said}", hint)

    def _shown(self, text: str) -> str:
        return without_credentials(one_line(text.replace(self._token, "***")))


def _is_rate_limit(reply: Reply) -> bool:
    signs = (
        "Retry-After" in reply.headers
        or reply.headers.get("X-RateLimit-Remaining") == "0"
        or b"rate limit" in reply.body.lower()
    )
    return reply.status == 429 or (reply.status == 403 and signs)
