"""HTTP on requests: retries, size limits, and credentials that stay with their host."""

import os
import ssl
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_auth_from_url, get_environ_proxies, get_netrc_auth
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from lockgen.index.once import Once
from lockgen.index.pip_config import pip_setting
from lockgen.index.transport import Reply, TooLarge
from lockgen.values.errors import BadInput, Inconclusive
from lockgen.values.text import one_line, without_credentials

CONNECTIONS = 64
_ATTEMPTS = 5
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 60
_MAX_REDIRECTS = 10
_DEFAULT_TIMEOUT_SECONDS = 15
# A reply may take this many timeouts in all, so that a trickle cannot hold a run for ever.
_TIMEOUTS_PER_REPLY = 20


class _SharedTrust(HTTPAdapter):
    """requests would parse the whole certificate bundle again for every connection."""

    def __init__(self) -> None:
        super().__init__(pool_maxsize=CONNECTIONS)
        self._context: Once[None, ssl.SSLContext] = Once()

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] == "https":
            pool["ssl_context"] = self._context.get(None, _tls_context)
        return host, pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context already verifies."""


def _tls_context() -> ssl.SSLContext:
    bundle = pip_setting("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
    bundle = bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH
    try:
        where = "capath" if os.path.isdir(bundle) else "cafile"
        context = ssl.create_default_context(**{where: bundle})  # type: ignore[arg-type]
        if client_certificate := pip_setting("client-cert"):
            context.load_cert_chain(client_certificate)
    except OSError as error:
        raise BadInput(f"cannot load the certificates in {bundle}: {error}") from error
    return context


class HttpClient:
    def __init__(self, named_urls: Sequence[str]) -> None:
        self._adapter = _SharedTrust()
        self._logins = {
            _origin(url): get_auth_from_url(url) if urlsplit(url).password else _token(url)
            for url in named_urls
            if urlsplit(url).username
        }
        self._settings: Once[str, tuple[tuple[str, str] | None, dict[str, str]]] = Once()
        try:
            self._timeout = float(os.environ.get("LOCKGEN_TIMEOUT", _DEFAULT_TIMEOUT_SECONDS))
        except ValueError:
            raise BadInput("LOCKGEN_TIMEOUT must be a number of seconds") from None

    def get(self, url: str, limit: int, headers: Mapping[str, str]) -> Reply:
        url = without_credentials(url)
        for _ in range(_MAX_REDIRECTS):
            reply = self._get_with_retries(url, limit, headers)
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            url = without_credentials(urljoin(url, reply.headers["location"]))
        raise Inconclusive(f"{url} redirects more than {_MAX_REDIRECTS} times")

    def _get_with_retries(self, url: str, limit: int, headers: Mapping[str, str]) -> Reply:
        stalls = 0
        for attempt in range(1, _ATTEMPTS + 1):
            pause = _FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)
            try:
                reply = self._get_once(url, limit, headers)
            except (requests.RequestException, HTTPError, OSError) as error:
                trouble = _root_cause(error)
                stalls += "timed out" in trouble
                if stalls > 1 or isinstance(error, ValueError | requests.exceptions.SSLError):
                    break
            else:
                if reply.status < 500 and reply.status not in (408, 429):
                    return reply
                trouble = f"the server answered {reply.status}"
                pause = max(pause, _retry_after(reply))
                if pause > _MAX_PAUSE_SECONDS:
                    trouble += f" and asks to wait {pause:.0f} s"
                    break
            if attempt < _ATTEMPTS:
                time.sleep(pause)
        raise Inconclusive(
            f"cannot fetch {url}: {trouble}", "check the address and the network, or use --offline"
        )

    def _get_once(self, url: str, limit: int, headers: Mapping[str, str]) -> Reply:
        login, proxies = self._settings.get(_origin(url), lambda: self._settings_for(url))
        sent = {"User-Agent": "lockgen", "Accept-Encoding": "identity", **headers}
        request = requests.Request("GET", url, headers=sent, auth=login).prepare()
        started = time.monotonic()
        with self._adapter.send(request, True, self._timeout, proxies=proxies) as response:
            declared = response.headers.get("content-length", "")
            if declared.isdecimal() and int(declared) > limit:
                raise TooLarge(url, limit)
            body, patience = bytearray(), self._timeout * _TIMEOUTS_PER_REPLY
            trickle = threading.Timer(patience, response.raw.shutdown)
            trickle.daemon = True
            trickle.start()
            try:
                for chunk in response.raw.stream(2**22, decode_content=True):
                    body += chunk
                    if len(body) > limit:
                        raise TooLarge(url, limit)
            finally:
                trickle.cancel()
                if time.monotonic() - started > patience:
                    raise TimeoutError("timed out while the reply trickled in") from None
            return Reply(url, response.status_code, response.headers, bytes(body))

    def _settings_for(self, url: str) -> tuple[tuple[str, str] | None, dict[str, str]]:
        proxy = pip_setting("proxy")
        proxies = {"all": proxy} if proxy else get_environ_proxies(url)
        return self._logins.get(_origin(url)) or get_netrc_auth(url), proxies


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"


def _token(url: str) -> tuple[str, str]:
    return unquote(urlsplit(url).username or ""), ""


def _retry_after(reply: Reply) -> float:
    try:
        return Retry().parse_retry_after(reply.headers.get("retry-after", "0"))
    except InvalidHeader:
        return 0


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    if "IncompleteRead" in type(error).__name__:
        return "the reply was cut off"
    return one_line(without_credentials(str(error))) or type(error).__name__
