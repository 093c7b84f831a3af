"""What a lock records about where its packages come from."""

import re
from collections.abc import Iterable, Sequence

import msgspec
from packaging.version import Version

from lockgen.index.finder import Finder
from lockgen.lockfile.pip_files import unhashable
from lockgen.lockfile.record import Indexes, Lock
from lockgen.model.errors import Refusal
from lockgen.model.releases import Release
from lockgen.model.secrets import redacted
from lockgen.model.text import listed
from lockgen.session.search_path import source_of
from lockgen.session.sources import Sources
from lockgen.system.locations import local_path, origin, portable, relative


class Origin(msgspec.Struct, frozen=True):
    """The fields of a `Pin` that have the same names."""

    index: str | None = None
    file_url: str | None = None
    by_url: bool = False


class Provenance:
    def __init__(self, sources: Sources, releases: Iterable[Release]) -> None:
        self._sources, self._path = sources, sources.finder.search_path
        self._releases = {each.name: each for each in releases if each.origin == "index"}
        self._served = {
            name: sources.finder.listing(name).source_of(release)
            for name, release in self._releases.items()
        }
        self._recorded = self._named_and_configured()
        self._omitted, self._by_url = self._within_uvs_reach()

    @property
    def indexes(self) -> Indexes:
        return msgspec.structs.replace(
            self._recorded,
            omitted=tuple(map(self._spelling, self._omitted)),
            added_first=bool(self._recorded.further_urls or self._recorded.find_links),
        )

    def origin(self, name: str) -> Origin:
        source = self._served.get(name)
        if source is None or self._is_the_default(source):
            return Origin()
        index = None if source == self._path.main else self._spelling(source)
        has_rivals = self._recorded.further_urls or self._recorded.find_links
        return Origin(index, self._file_url(name) if has_rivals else None, name in self._by_url)

    def beyond_uvs_reach(self) -> list[str]:
        """The packages that uv would look for on another index, and that no URL can give."""
        return [
            name
            for name in self._served
            if name not in self._by_url and set(self._in_uvs_way(name)).difference(self._omitted)
        ]

    def _named_and_configured(self) -> Indexes:
        sources, named = self._sources, self._sources.named

        def recorded(urls: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(portable(url, sources.root) for url in urls))

        own = {source_of(url, sources.root) for url in (*named.further_urls, *named.find_links)}
        used = set(self._served.values()) - own - {self._path.main}
        flat = [*self._path.find_links, *self._path.flat]
        links = [self._spelling(each) for each in flat if each in used]
        extra = [self._spelling(each) for each in self._path.indexes if each in used - set(flat)]
        return msgspec.structs.replace(
            named,
            index_url=named.index_url and portable(named.index_url, sources.root),
            extra_index_urls=(*recorded(named.extra_index_urls), *extra),
            find_links=(*recorded(named.find_links), *links),
            priority_index_urls=recorded(named.priority_index_urls),
            flat_index_urls=recorded(named.flat_index_urls),
            package_indexes={
                name: url and portable(url, sources.root)
                for name, url in sorted(named.package_indexes.items())
            },
            configured=(*extra, *links),
        )

    def _within_uvs_reach(self) -> tuple[list[str], set[str]]:
        """The indexes to leave out, and the packages to give by URL, so that uv can install.

        uv asks only the first index that has a name, and PyTorch's has an old `requests`.
        """
        blocked = {name: way for name in self._served if (way := self._in_uvs_way(name))}
        by_url = {name for name in blocked if self._has_a_url(name)}
        omitted = []
        for index in dict.fromkeys(i for n in blocked if n not in by_url for i in blocked[n]):
            its_own = [name for name, source in self._served.items() if source == index]
            if all(map(self._has_a_url, its_own)):
                omitted.append(index)
                by_url.update(its_own)
        return omitted, by_url

    def _in_uvs_way(self, name: str) -> Sequence[str]:
        sources, source = self._sources, self._served[name]
        urls = [url for url in self._recorded.further_urls if local_path(url) is None]
        order = [source_of(url, sources.root) for url in urls]
        if source in self._path.find_links or source in self._path.flat:
            return []
        earlier = order[: order.index(source)] if source in order else order
        return [i for i in earlier if i not in self._path.flat and sources.finder.may_have(i, name)]

    def _has_a_url(self, name: str) -> bool:
        url = None if self._is_the_default(self._served[name]) else self._file_url(name)
        file = self._releases[name].files[0]
        return bool(url) and local_path(url or "") is None and file.url_ends_in_its_name

    def _is_the_default(self, source: str) -> bool:
        """Its address differs between machines, so no lock holds it.

        Beside a main index that the project names, it is one added index like any other.
        """
        is_default = source == source_of(self._sources.default, self._sources.root)
        return is_default and not self._sources.named.index_url

    def _spelling(self, source: str) -> str:
        return portable(self._sources.spellings[source], self._sources.root)

    def _file_url(self, name: str) -> str | None:
        """None where it would expire, or show what a variable hides."""
        file, source = self._releases[name].files[0], self._served[name]
        if path := local_path(file.url):
            return "./" + relative(path, self._sources.root.resolve())
        spelling = self._spelling(source)
        if "?" in file.url or spelling.startswith("${"):
            return None
        url = redacted(file.url).replace(" ", "%20")
        login = re.match(r"https?://([^/]*@)", spelling)
        if login and origin(file.url) == origin(source):
            return url.replace("://", f"://{login[1]}", 1)
        return url


def refuse_exposed_pins(lock: Lock, finder: Finder) -> None:
    """With neither a hash nor a URL, pip takes a version from whichever index has it."""
    for name, pin in lock.pins.items() if unhashable(lock) else ():
        if pin.origin != "index" or pin.file_url or not pin.index:
            continue
        listing = finder.listing(name)
        for rival in (each for each in listing.rivals if each not in listing.offers):
            if rival.files(Version(pin.label)):
                raise Refusal(
                    f"pip could take {name} {pin.version} from {rival.source}, since "
                    f"{listed(unhashable(lock))} has no hash and so the lock has none",
                    "give pyproject.toml in place of `-e .`, or use a variable only for the "
                    "login or token in the index's URL",
                )
