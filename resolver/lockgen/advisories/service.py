"""OSV's HTTP API: one batch of pins, and then each record that the answer names."""

from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from io import BytesIO
from typing import IO, TypeVar
from urllib.parse import quote

import msgspec
import requests
from packaging.version import Version

from lockgen.advisories.records import ECOSYSTEM, Record
from lockgen.model.errors import Inconclusive
from lockgen.system.http import HttpSession, RetryPolicy
from lockgen.system.network import NetworkSettings
from lockgen.system.replies import Unreachable

_QUERIES_AT_ONCE = 1000
_MOST_PAGES = 100
_MOST_REDIRECTS = 5
# OSV may work on a batch for over half a minute before it sends the first byte.
_TIMEOUT_SECONDS = 90
_MAX_BYTES = 512 * 2**20
_HINT = "check the address, or name a dump with --advisories"
T = TypeVar("T")


class _Named(msgspec.Struct):
    id: str


class _Page(msgspec.Struct):
    vulns: list[_Named] = []
    next_page_token: str | None = None


class _Batch(msgspec.Struct):
    results: list[_Page]


class Service:
    def __init__(self, url: str) -> None:
        self.day = date.today()
        self._url = url.rstrip("/").removesuffix("/querybatch").removesuffix("/v1")
        self._session = _session()
        self._records: dict[str, Record] = {}

    def lookup(
        self, pins: Collection[tuple[str, Version]]
    ) -> dict[tuple[str, Version], list[Record]]:
        ids: defaultdict[tuple[str, Version], set[str]] = defaultdict(set)
        pending: list[tuple[tuple[str, Version], str | None]] = [(pin, None) for pin in pins]
        for _ in range(_MOST_PAGES):
            asked, pending = pending[:_QUERIES_AT_ONCE], pending[_QUERIES_AT_ONCE:]
            queries = [
                {"package": {"name": name, "ecosystem": ECOSYSTEM}, "version": version.public}
                | ({"page_token": token} if token else {})
                for (name, version), token in asked
            ]
            pages = self._ask("querybatch", _Batch, {"queries": queries}).results if asked else []
            if len(pages) != len(asked):
                raise Inconclusive(f"{self._url} answered {len(pages)} of {len(asked)} queries")
            for (pin, _), page in zip(asked, pages, strict=True):
                ids[pin].update(each.id for each in page.vulns)
                pending += [(pin, page.next_page_token)] if page.next_page_token else []
            if not pending:
                break
        else:
            raise Inconclusive(f"{self._url} has not ended its answer after {_MOST_PAGES} pages")
        new = sorted({id for found in ids.values() for id in found} - self._records.keys())
        with ThreadPoolExecutor(16) as pool:
            records = pool.map(lambda id: self._ask(f"vulns/{quote(id, safe='')}", Record), new)
            self._records.update(zip(new, records, strict=True))
        return {pin: [self._records[id] for id in sorted(found)] for pin, found in ids.items()}

    def _ask(self, path: str, shape: type[T], query: object = None) -> T:
        url = f"{self._url}/v1/{path}"
        body = _fetch(self._session, requests.Request("POST" if query else "GET", url, json=query))
        try:
            return msgspec.json.decode(body, type=shape)
        except msgspec.DecodeError as error:
            raise Inconclusive(f"{url} did not answer as OSV does: {error}", _HINT) from error


def download(url: str) -> IO[bytes]:
    return BytesIO(_fetch(_session(), requests.Request("GET", url)))


def _session() -> HttpSession:
    retry = RetryPolicy(3, backoff_factor=0.2, status_forcelist=(429, 500, 502, 503, 504))
    return HttpSession(NetworkSettings.from_pip(), retry, _TIMEOUT_SECONDS)


def _fetch(session: HttpSession, request: requests.Request) -> bytes:
    try:
        for _ in range(_MOST_REDIRECTS):
            reply = session.send(request, _MAX_BYTES)
            if reply.redirect is None:
                break
            request.url = reply.redirect
    except Unreachable as error:
        raise Inconclusive(error.message, _HINT) from error
    if reply.status != 200:
        raise Inconclusive(f"{reply.url} answered {reply.status}", _HINT)
    return reply.body
