"""The HTTP session that indexes and forges share: retries, time limits and size limits."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

import requests
from requests.utils import get_environ_proxies
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError, ReadTimeoutError
from urllib3.util import Retry

from lockgen.model.secrets import redacted
from lockgen.model.text import one_line
from lockgen.system.certificates import Certificates
from lockgen.system.deadlines import Deadlines
from lockgen.system.locations import origin
from lockgen.system.network import NetworkSettings
from lockgen.system.once import Once
from lockgen.system.replies import UNTRUSTED, Reply, TooLarge, Unreachable
from lockgen.system.tls import SharedTrustAdapter

# A reply may take this many timeouts in all, so that a trickle cannot hold a run for ever.
_TIMEOUTS_PER_REPLY = 20
_TIMEOUTS_PER_DOWNLOAD = 240
_CHUNK_BYTES = 2**23

Sleep = Callable[[float], None]


class RetryPolicy(Retry):
    """urllib3's counting and `Retry-After`, applied to whole replies.

    Mounted on the adapter it would stop at the headers, and never retry a body that is cut off.
    """

    def get_backoff_time(self) -> float:
        # urllib3 would make the first retry at once.
        return float(self.backoff_factor * 2 ** len(self.history))

    def wait_after(self, reply: Reply) -> float | None:
        """Seconds until another try, or None where another would not help."""
        if not self.is_retry("GET", reply.status):
            return None
        return max(self.get_backoff_time(), self.asked_wait(reply) or 0)

    def asked_wait(self, reply: Reply) -> float | None:
        with suppress(KeyError, InvalidHeader):
            return self.parse_retry_after(reply.headers["retry-after"])
        return None


class HttpSession:
    """It follows no redirect, since only the caller knows where its credentials may go."""

    def __init__(
        self,
        settings: NetworkSettings,
        retry: RetryPolicy,
        timeout: float,
        sleep: Sleep = time.sleep,
        certificates: Certificates | None = None,
    ) -> None:
        self._adapter = SharedTrustAdapter(settings, certificates or Certificates(settings))
        self._deadlines = Deadlines()
        self._settings = settings
        self._retry = retry
        self._timeout = timeout
        self._sleep = sleep
        self._proxies: Once[object, dict[str, str]] = Once()

    def send(self, request: requests.Request, limit: int, sink: IO[bytes] | None = None) -> Reply:
        """The last reply, whatever its status. Raises Unreachable where none came.

        With a `sink`, the body goes there and not into the reply.
        """
        retry = self._retry
        while True:
            try:
                reply = self._send_once(request, limit, sink)
            except (requests.RequestException, HTTPError, OSError, ValueError) as error:
                cause, wait = _root_cause(error), retry.get_backoff_time()
                following = _after_one_more(retry, stalled="timed out" in cause)
                if following is None or isinstance(error, ValueError) or UNTRUSTED in cause:
                    raise Unreachable(request.url, cause) from None
            else:
                asked, following = retry.wait_after(reply), None
                if asked is None or asked > retry.backoff_max:
                    return reply
                if (following := _after_one_more(retry, stalled=False)) is None:
                    return reply
                wait = asked
            self._sleep(wait)
            retry = following

    def _send_once(self, request: requests.Request, limit: int, sink: IO[bytes] | None) -> Reply:
        url, prepared = request.url, request.prepare()
        prepared.headers.setdefault("User-Agent", "lockgen")
        prepared.headers.setdefault("Accept-Encoding", "identity")
        proxies = self._proxies.get(origin(url), lambda: self._proxies_for(url))
        started = time.monotonic()
        with self._adapter.send(prepared, True, self._timeout, proxies=proxies) as response:
            declared = response.headers.get("content-length", "")
            if declared.isdecimal() and int(declared) > limit:
                raise TooLarge(url, limit)
            patience = self._timeout * (_TIMEOUTS_PER_DOWNLOAD if sink else _TIMEOUTS_PER_REPLY)
            try:
                with self._deadlines.after(patience, response.raw.shutdown):
                    chunks = _chunks(response, url, limit)
                    if sink:
                        sink.seek(0)
                        sink.truncate()
                        sink.writelines(chunks)
                    body = b"" if sink else b"".join(chunks)
            finally:
                if time.monotonic() - started > patience:
                    raise TimeoutError("timed out while the reply trickled in") from None
            return Reply(url, response.status_code, response.headers, body, request.method)

    def _proxies_for(self, url: str) -> dict[str, str]:
        proxy = self._settings.proxy
        return {"all": proxy} if proxy else get_environ_proxies(url)


def _chunks(response: requests.Response, url: str, limit: int) -> Iterator[bytes]:
    # urllib3 copies all that it may have to decode.
    is_encoded, size = "content-encoding" in response.headers, 0
    for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=is_encoded):
        size += len(chunk)
        if size > limit:
            raise TooLarge(url, limit)
        yield chunk


def _after_one_more(retry: RetryPolicy, *, stalled: bool) -> RetryPolicy | None:
    """None once the tries are spent. A stall counts against `read` too."""
    stall = ReadTimeoutError(None, None, "") if stalled else None  # type: ignore[arg-type]
    with suppress(MaxRetryError):
        return retry.increment("GET", error=stall)
    return None


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    if "IncompleteRead" in type(error).__name__:
        return "the reply was cut off"
    return one_line(redacted(str(error))) or type(error).__name__
