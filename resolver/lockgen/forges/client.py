"""JSON over HTTP, with a token that goes to one origin only."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import TypeVar
from urllib.parse import parse_qsl, urljoin, urlsplit

import msgspec
import requests

from lockgen.forges.addresses import origin
from lockgen.values.errors import BadInput, Inconclusive, LockgenError
from lockgen.values.text import one_line, without_credentials

T = TypeVar("T")
Sleep = Callable[[float], None]

_TIMEOUT_SECONDS = 60
_RETRIES = 4
_LONGEST_WAIT_SECONDS = 900
_MOST_REDIRECTS = 5
_MOST_PAGES = 2000


class Client:
    def __init__(self, token: str, headers: Mapping[str, str], sleep: Sleep) -> None:
        """`headers` carry the token."""
        if not re.fullmatch(r"[!-~]+", token):
            raise BadInput("the token is empty, or holds a space or a character outside ASCII")
        self._token = token
        self._headers = headers
        self._sleep = sleep

    def call(self, method: str, url: str, fields: Mapping[str, str]) -> requests.Response:
        """The reply, whatever its status, once rate limits and hiccups are waited out.

        A repeated POST is safe, since the forge answers that the pull request exists.
        """
        for attempt in count():
            try:
                reply = self._follow(method, url, fields)
            except (requests.RequestException, ValueError) as error:
                if attempt == _RETRIES or isinstance(error, ValueError):
                    complaint = self._shown(str(error))
                    raise Inconclusive(f"cannot reach {url}: {complaint}") from None
                self._sleep(2**attempt)
                continue
            wait = _wait_for(reply, attempt)
            if wait is None or attempt == _RETRIES or wait > _LONGEST_WAIT_SECONDS:
                break
            self._sleep(wait)
        return reply

    def read(self, reply: requests.Response, shape: type[T]) -> T:
        if not 200 <= reply.status_code < 300:
            raise self.error_for(reply)
        try:
            return msgspec.json.decode(reply.content, type=shape)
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
            link = reply.links.get("next", {}).get("url", "")
            following = dict(parse_qsl(link.partition("?")[2]))
            if not following and (page := reply.headers.get("X-Next-Page")):
                following = {"page": page}
            if not following:
                return
            if following.items() <= query.items():
                break
            query = {**query, **following}
        raise Inconclusive(f"the list at {url} does not end")

    def error_for(self, reply: requests.Response) -> LockgenError:
        status, said = reply.status_code, self._shown(reply.text)
        answer = f"{reply.request.method} {self._shown(reply.url.partition('?')[0])} gave {status}"
        if _is_rate_limit(reply):
            return Inconclusive(f"the forge's rate limit holds: {answer}", "run again later")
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

    def _follow(self, method: str, url: str, fields: Mapping[str, str]) -> requests.Response:
        query, body = (fields, None) if method == "GET" else ({}, fields)
        for _ in range(_MOST_REDIRECTS):
            reply = requests.request(
                method,
                url,
                params=query,
                json=body,
                auth=self._sign,
                allow_redirects=False,
                timeout=_TIMEOUT_SECONDS,
            )
            if not reply.is_redirect:
                return reply
            moved = urlsplit(urljoin(url, reply.headers["Location"]))
            if origin(moved.geturl()) != origin(url):
                raise BadInput(
                    self._shown(f"{url} redirects to {moved.geturl()}"),
                    "the token is not sent there unless you name it with --api-url",
                )
            url, query = (
                moved._replace(query="").geturl(),
                {**query, **dict(parse_qsl(moved.query))},
            )
        raise Inconclusive(self._shown(f"{url} redirects without end"))

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # Given plain headers and no `auth`, requests would put ~/.netrc's login over them.
        request.headers.update({"User-Agent": "lockgen", **self._headers})
        return request

    def _shown(self, text: str) -> str:
        return without_credentials(one_line(text.replace(self._token, "***")))


def _is_rate_limit(reply: requests.Response) -> bool:
    signs = (
        "Retry-After" in reply.headers
        or reply.headers.get("X-RateLimit-Remaining") == "0"
        or b"rate limit" in reply.content.lower()
    )
    return reply.status_code == 429 or (reply.status_code == 403 and signs)


def _wait_for(reply: requests.Response, attempt: int) -> float | None:
    """Seconds until another try, or None where another would not help."""
    limited, headers = _is_rate_limit(reply), reply.headers
    if not limited and reply.status_code not in (500, 502, 503, 504):
        return None
    asked = headers.get("Retry-After", "")
    if asked.isdecimal():
        return float(asked)
    with suppress(ValueError):
        return max(parsedate_to_datetime(asked).timestamp() - time.time(), 1)
    for prefix in ("X-RateLimit", "RateLimit"):
        reset = headers.get(f"{prefix}-Reset", "")
        if headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
            return max(float(reset) - time.time(), 0) + 1
    return (60 if limited else 1) * 2.0**attempt
