"""Parsing a listing of files: the JSON and HTML simple APIs, and find-links pages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin

import msgspec
from packaging.utils import canonicalize_name

from lockgen.model.errors import FetchError
from lockgen.model.releases import Artifact
from lockgen.system.documents import decode

_WHEEL = re.compile(r"([\w.]+)-([\w.+!]+)(-\d[\w.]*)?-[\w.]+-[\w.]+-[\w.]+\.whl", re.ASCII)
_SOURCE = re.compile(r"([\w.+!-]+)\.(tar\.gz|tgz|zip|tar\.bz2|tar\.xz)", re.ASCII)
_FILE = re.compile(r"\.(whl|zip|tgz|tar(\.\w+)?|egg|exe|msi|rpm|dmg)$")


class Page(msgspec.Struct, frozen=True):
    """One project's files by version. They stay encoded until that version is looked at."""

    base_url: str
    versions: dict[str, msgspec.Raw]

    def files(self, version: str) -> list[Artifact]:
        return _FILES.decode(self.versions[version])

    def with_urls(self, change: Callable[[str], str]) -> "Page":
        def changed(encoded: msgspec.Raw) -> msgspec.Raw:
            files = [msgspec.structs.replace(f, url=change(f.url)) for f in _FILES.decode(encoded)]
            return msgspec.Raw(msgspec.msgpack.encode(files))

        return Page(change(self.base_url), {v: changed(each) for v, each in self.versions.items()})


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
    core_metadata: _Hashes | bool | str | None = None
    dist_info_metadata: _Hashes | bool | str | None = None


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
            bool(metadata := file.core_metadata or file.dist_info_metadata),
            metadata.sha256 if isinstance(metadata, _Hashes) else None,
        )
        for file in files
    ]


def is_wheel_name(filename: str) -> bool:
    """A page is grouped by the start of each name, so the rest is checked only once it matters."""
    return _WHEEL.fullmatch(filename) is not None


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


def is_empty_listing(body: bytes, files: Sequence[Artifact], project: str) -> bool:
    """Whether an HTML page with no usable file is the project's own, and not a login page."""
    if files:
        names = (canonicalize_name(file.filename) for file in files if _FILE.search(file.filename))
        return any(name.startswith(f"{project}-") for name in names)
    text = _plain_words(body)
    heading = rf"(links-for-)?{re.escape(project)}"
    return text is not None and bool(re.fullmatch(rf"({heading}-?)*", text))


def is_file_listing(body: bytes, files: Sequence[Artifact]) -> bool:
    """The same for a find-links page, which may also be a server's view of an empty folder."""
    if any(_FILE.search(file.filename) for file in files):
        return True
    text = _plain_words(body)
    return text is not None and (
        not text or text.startswith(("index-of", "directory-listing", "links"))
    )


def _plain_words(body: bytes) -> str | None:
    """Joined by hyphens. None for a page that would run, ask or lead on to something."""
    html = decode(body)
    if re.search(r"(?i)<(script|form|input|i?frame)\b|http-equiv=.?refresh", html):
        return None
    return "-".join(re.findall(r"[a-z0-9]+", re.sub(r"<[^<>]*>", " ", html).lower()))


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
                    metadata[7:] if metadata and metadata.startswith("sha256=") else None,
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
