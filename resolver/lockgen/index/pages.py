"""Parsing a listing of files: the JSON and HTML simple APIs, and find-links pages."""

import re
from collections import defaultdict
from collections.abc import Iterable
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

import msgspec
from packaging.utils import canonicalize_name

from lockgen.model.errors import FetchError
from lockgen.model.releases import Artifact
from lockgen.system.documents import decode

_WHEEL = re.compile(r"([\w.]+)-([\w.+!]+)(-\d[\w.]*)?-[\w.]+-[\w.]+-[\w.]+\.whl", re.ASCII)
_SOURCE = re.compile(r"([\w.+!-]+)\.(tar\.gz|tgz|zip|tar\.bz2|tar\.xz)", re.ASCII)


class Page(msgspec.Struct, frozen=True):
    """One project's files by version. They stay encoded until that version is looked at."""

    base_url: str
    versions: dict[str, msgspec.Raw]

    def files(self, version: str) -> list[Artifact]:
        files = _FILES.decode(self.versions[version])
        return [file for file in files if not file.is_wheel or _WHEEL.fullmatch(file.filename)]


class _Hashes(msgspec.Struct, gc=False):
    sha256: str | None = None


class _JsonFile(msgspec.Struct, rename="kebab", gc=False):
    filename: str
    url: str
    hashes: _Hashes | None = None
    requires_python: str | None = None
    yanked: bool | str | None = None
    upload_time: str | None = None
    size: int | None = None
    core_metadata: Any = None
    dist_info_metadata: Any = None


class _JsonPage(msgspec.Struct):
    files: list[_JsonFile]


_FILES = msgspec.msgpack.Decoder(list[Artifact])
_JSON_PAGE = msgspec.json.Decoder(_JsonPage)


def parse_listing(url: str, content_type: str, body: bytes) -> tuple[str, list[Artifact]]:
    """The URL that the files' own URLs are relative to, and the files."""
    if "json" not in content_type:
        return _parse_html(url, body)
    try:
        files = _JSON_PAGE.decode(body).files
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FetchError(url, f"{url} is not a valid index page: {error}") from error
    return url, [
        Artifact(
            file.filename,
            file.url,
            file.hashes.sha256 if file.hashes else None,
            file.requires_python,
            "" if file.yanked is True else file.yanked or None,
            file.upload_time,
            file.size,
            file.core_metadata not in (None, False) or file.dist_info_metadata not in (None, False),
        )
        for file in files
    ]


def page_for(project: str, base_url: str, files: Iterable[Artifact]) -> Page:
    """Files of other projects, and names that are no wheel or source release, are dropped."""
    prefix = re.compile("[-_.]+".join(map(re.escape, project.split("-"))) + "-", re.IGNORECASE)
    grouped: defaultdict[str, list[Artifact]] = defaultdict(list)
    versions: dict[str, str | None] = {}
    for file in files:
        # The wheels of one release share all but their tags, so each stem is looked at once.
        name = file.filename
        stem = name.rsplit("-", 3)[0] if name.endswith(".whl") else name
        if stem not in versions:
            versions[stem] = _version_in(name, project, prefix)
        if version := versions[stem]:
            grouped[version].append(file)
    encode = msgspec.msgpack.encode
    return Page(base_url, {text: msgspec.Raw(encode(found)) for text, found in grouped.items()})


def _version_in(filename: str, project: str, prefix: re.Pattern[str]) -> str | None:
    if wheel := _WHEEL.fullmatch(filename):
        return wheel[2] if canonicalize_name(wheel[1]) == project else None
    source = _SOURCE.fullmatch(filename)
    name = source and prefix.match(source[1])
    return source[1][name.end() :] if source and name else None


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.base = ""
        self.tags = 0
        self.files: list[Artifact] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags += 1
        values = {key: value or "" for key, value in attrs}
        if tag == "base":
            self.base = self.base or values.get("href", "")
        elif tag == "a" and "href" in values:
            url, fragment = urldefrag(values["href"])
            algorithm, _, digest = fragment.partition("=")
            metadata = values.get("data-core-metadata", values.get("data-dist-info-metadata"))
            self.files.append(
                Artifact(
                    unquote(url.partition("?")[0].rpartition("/")[2]),
                    url,
                    digest if algorithm == "sha256" else None,
                    values.get("data-requires-python"),
                    values.get("data-yanked"),
                    values.get("data-upload-time"),
                    None,
                    metadata not in (None, "false"),
                )
            )


def _parse_html(url: str, body: bytes) -> tuple[str, list[Artifact]]:
    links = _Links()
    try:
        links.feed(decode(body))
        base = urljoin(url, links.base)
    except (ValueError, AssertionError) as error:
        raise FetchError(url, f"{url} is not a valid index page: {error}") from error
    if not links.tags or links.rawdata.lstrip().startswith("<"):
        raise FetchError(url, f"{url} is not a valid index page: it is not whole HTML")
    return base, links.files
