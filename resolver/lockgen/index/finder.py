"""Finding a project's files across indexes and find-links."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from lockgen.index.pages import Page, page_for, parse_listing
from lockgen.index.transport import Transport, succeeded
from lockgen.model.errors import BadInput, FetchError
from lockgen.model.releases import Artifact
from lockgen.model.text import without_credentials
from lockgen.system.cache import Cache
from lockgen.system.documents import decode
from lockgen.system.locations import local_path
from lockgen.system.once import Once
from lockgen.system.replies import Reply

MAX_PAGE_BYTES = 128 * 2**20
_MAX_AGE_SECONDS = 600
_ACCEPT = {
    "Accept": "application/vnd.pypi.simple.v1+json, "
    "application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1",
    "Accept-Encoding": "gzip",
}


@dataclass(frozen=True)
class Listing:
    versions: dict[Version, list[tuple[Page, str]]]
    """Each version's pages, with its spelling there."""
    shadowed: str | None = None
    """A later index with a newer release, which was passed over."""


class _Stored(msgspec.Struct, frozen=True):
    page: Page | None
    expires: float = 0
    etag: str | None = None
    forbidden: bool = False


class Finder:
    def __init__(
        self, indexes: Sequence[str], find_links: Sequence[str], transport: Transport, cache: Cache
    ) -> None:
        self._indexes = [without_credentials(url).rstrip("/") for url in indexes]
        self._find_links = [without_credentials(url) for url in find_links]
        self._transport = transport
        self._cache = cache
        self._listings: Once[str, Listing] = Once()
        self._flat: Once[str, tuple[str, list[Artifact]]] = Once()

    def listing(self, name: str) -> Listing:
        return self._listings.get(name, lambda: self._merge(name))

    def _merge(self, name: str) -> Listing:
        """The first index that has the package serves it. Later ones add only +local builds."""
        replies = {index: self._project_page(index, name) for index in self._indexes}
        pages = {index: r.page for index, r in replies.items() if r.page and r.page.versions}
        flat = [page_for(name, *self._flat_listing(url)) for url in self._find_links]
        if not pages and not any(page.versions for page in flat):
            # Bucket-backed indexes say 403 for what they lack, but so does a missing password.
            for index in (index for index, reply in replies.items() if reply.forbidden):
                succeeded(Reply(f"{index}/{name}/", 403, {}, b""))
        versions: dict[Version, list[tuple[Page, str]]] = {}
        shadowed = None
        for position, (index, page) in enumerate(pages.items()):
            newest = max(versions, default=None)
            for version, spelling in _versions(page):
                if position == 0 or version.local:
                    versions.setdefault(version, []).append((page, spelling))
                elif newest and version > newest:
                    shadowed = index
        for page in flat:
            for version, spelling in _versions(page):
                versions.setdefault(version, []).append((page, spelling))
        return Listing(versions, shadowed)

    def _project_page(self, index: str, name: str) -> _Stored:
        url = f"{index}/{name}/"
        if folder := local_path(url):
            if not folder.parent.is_dir():
                raise BadInput(f"the index {folder.parent} is not a folder")
            return _Stored(page_for(name, *self._read_local(url)) if folder.is_dir() else None)
        stored = self._cache.get("pages", url, _Stored)
        if stored and (self._transport.offline or time.time() < stored.expires):
            return stored
        validator = {"If-None-Match": stored.etag} if stored and stored.etag else {}
        reply = self._transport.get(url, MAX_PAGE_BYTES, _ACCEPT | validator)
        if reply.status == 304 and stored:
            fresh = _Stored(stored.page, _expiry(reply), stored.etag)
        elif reply.status in (404, 410):
            fresh = _Stored(None)
        elif reply.status == 403 and index != self._indexes[0]:
            fresh = _Stored(None, forbidden=True)
        else:
            page = page_for(name, *_parse(succeeded(reply)))
            if not page.versions and _is_about_something_else(reply, name):
                raise FetchError(
                    reply.url, f"{reply.url} is not a valid index page: it lists no {name}"
                )
            fresh = _Stored(page, _expiry(reply), reply.headers.get("etag"))
        self._cache.put("pages", url, fresh)
        return fresh

    def _flat_listing(self, url: str) -> tuple[str, list[Artifact]]:
        return self._flat.get(url, lambda: self._read_flat(url))

    def _read_flat(self, url: str) -> tuple[str, list[Artifact]]:
        if path := local_path(url):
            if not path.exists():
                raise BadInput(f"--find-links {path}: no such file or folder")
            return self._read_local(url, flat=True)
        if self._transport.offline:
            stored = self._cache.get("links", url, tuple[str, list[Artifact]])
            if stored:
                return stored
        listing = _parse(succeeded(self._transport.get(url, MAX_PAGE_BYTES, _ACCEPT)))
        self._cache.put("links", url, listing)
        return listing

    def _read_local(self, url: str, *, flat: bool = False) -> tuple[str, list[Artifact]]:
        path = local_path(url)
        assert path
        if not flat and (path / "index.html").is_file():
            path /= "index.html"
        if path.suffix in (".html", ".htm"):
            body = self._transport.content(path.as_uri(), MAX_PAGE_BYTES)
            return parse_listing(path.as_uri(), "text/html", body)
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return url, [Artifact(file.name, file.as_uri()) for file in files]


def _parse(reply: Reply) -> tuple[str, list[Artifact]]:
    content_type = reply.headers.get("content-type", "text/html")
    if "json" not in content_type and "html" not in content_type:
        raise FetchError(reply.url, f"{reply.url} is not an index page: its type is {content_type}")
    unmeasured = not any(
        header in reply.headers for header in ("content-length", "transfer-encoding")
    )
    if unmeasured and b"<body" in reply.body and b"</body" not in reply.body:
        raise FetchError(reply.url, f"cannot fetch {reply.url}: the page was cut off")
    return parse_listing(reply.url, content_type, reply.body)


def _is_about_something_else(reply: Reply, name: str) -> bool:
    """A proxy's login or error page, served with status 200, is not an empty listing."""
    if "json" in reply.headers.get("content-type", ""):
        return False
    words = re.sub(r"<[^<>]*>", " ", decode(reply.body)).strip()
    return bool(words) and name not in canonicalize_name(words)


def _expiry(reply: Reply) -> float:
    max_age = re.search(r"\bmax-age=(\d{1,9})", reply.headers.get("cache-control", ""))
    return time.time() + min(int(max_age[1]), _MAX_AGE_SECONDS) if max_age else 0


def _versions(page: Page) -> list[tuple[Version, str]]:
    return [(version, text) for text in page.versions if (version := _version(text))]


@cache
def _version(text: str) -> Version | None:
    try:
        return Version(text)
    except (InvalidVersion, ValueError):
        return None
