"""Where packages come from during one command."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from packaging.version import Version

from lockgen.index.access import IndexAccess
from lockgen.index.finder import Finder, SearchPath
from lockgen.index.metadata_reader import MetadataReader
from lockgen.index.releases import located
from lockgen.index.transport import Transport
from lockgen.inputs.settings import Settings
from lockgen.inputs.specification import Specification
from lockgen.lockfile.record import Indexes
from lockgen.model.errors import BadInput, Refusal
from lockgen.model.releases import Artifact, Release
from lockgen.model.secrets import redacted, without_credentials, without_login
from lockgen.model.text import one_line
from lockgen.system.context import Context
from lockgen.system.locations import expand_variables, local_path, origin, portable, relative
from lockgen.system.network import NetworkSettings
from lockgen.system.pip_config import default_index_url, pip_setting


class Sources:
    def __init__(
        self, root: Path, named: Indexes, context: Context, links: Sequence[str] = ()
    ) -> None:
        """`links` are the URLs of direct requirements, with their credentials."""
        self._root = root
        self._named = named
        self._links = links
        self._addresses = {
            location: _address(location, root)
            for location in (
                named.index_url or default_index_url(),
                *named.further_urls,
                *named.find_links,
            )
        }
        # pip's own index may hold the login for a host that a lock records without one.
        configured = [_address(url, root)] if (url := pip_setting("index-url")) else []
        self._logins = [*configured, *self._addresses.values(), *links]
        self._network = NetworkSettings.from_pip(named.trusted_hosts)
        self._main = self._source(named.index_url or default_index_url())
        before = list(dict.fromkeys([*map(self._source, named.priority_index_urls), self._main]))
        in_order = list(dict.fromkeys([*before, *map(self._source, named.extra_index_urls)]))
        self._path = SearchPath(
            [] if named.no_index else in_order,
            len(before) if named.best_match else 1,
            {
                name: self._source(url or default_index_url())
                for name, url in named.package_indexes.items()
            },
            list(map(self._source, named.flat_index_urls)),
            list(map(self._source, named.find_links)),
        )
        self.transport = Transport(self._logins, self._network, offline=context.offline)
        self.finder = Finder(self._path, self.transport, context.cache)
        self.reader = MetadataReader(self.transport, context.cache)

    @property
    def access(self) -> IndexAccess:
        path, with_login = self._path, {without_login(url): url for url in self._logins}
        indexes = [with_login[url] for url in path.indexes if url not in path.flat]
        flat = [url for url in path.indexes if url in path.flat]
        return IndexAccess(
            indexes,
            [with_login[url] for url in (*path.find_links, *flat)],
            self.transport.offline,
            self._network,
            {without_credentials(url): url for url in self._links},
            self._locked_url if self._has_several else None,
        )

    def recordable(self) -> Indexes:
        named = self._named

        def recorded(urls: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(portable(url, self._root) for url in urls))

        return msgspec.structs.replace(
            named,
            index_url=named.index_url and portable(named.index_url, self._root),
            extra_index_urls=recorded(named.extra_index_urls),
            find_links=recorded(named.find_links),
            priority_index_urls=recorded(named.priority_index_urls),
            flat_index_urls=recorded(named.flat_index_urls),
            package_indexes={
                name: url and portable(url, self._root)
                for name, url in sorted(named.package_indexes.items())
            },
        )

    def provenance(self, release: Release) -> tuple[str | None, str | None]:
        """The `index` and `file_url` that the lock records for a release from an index."""
        file, version = release.files[0], release.version
        offers = self.finder.listing(release.name).offers_of(version)
        holders = (
            offer
            for offer in offers[:-1]
            if any(each.filename == file.filename for _, each in offer.files(version))
        )
        source = next(holders, offers[-1]).source
        spelling = next((each for each in self._addresses if self._source(each) == source), None)
        if spelling is None or (source == self._main and self._named.index_url is None):
            return None, None
        index = None if source == self._main else portable(spelling, self._root)
        # A public index accepts no +local version, so none of those has a namesake there.
        if not self._has_several or release.version.local:
            return index, None
        if path := local_path(file.url):
            return index, "./" + relative(path, self._root.resolve())
        url = redacted(file.url).replace(" ", "%20")
        is_lasting = "?" not in file.url and not spelling.startswith("${")
        return index, url if is_lasting else None

    def locked_files(
        self, name: str, version: Version, hashes: Mapping[str, str]
    ) -> list[Artifact]:
        """The very files that a lock names, wherever they are now."""
        offered = [
            located(*pair)
            for offer in self.finder.listing(name).offers
            for pair in offer.files(version)
            if pair[1].filename in hashes
        ]
        files = []
        for filename, digest in hashes.items():
            namesakes = [file for file in offered if file.filename == filename]
            if not namesakes:
                raise Refusal(f"the index no longer offers {filename}", "lock again")
            same = next((file for file in namesakes if self.reader.sha256(file) == digest), None)
            if same is None:
                raise Refusal(
                    f"the index's {filename} no longer has the hash that was locked",
                    f"find out why it changed; `lockgen -P {name}` accepts the new file",
                )
            files.append(same)
        return files

    @property
    def _has_several(self) -> bool:
        path = self._path
        return len({*path.indexes, *path.bound.values(), *path.find_links}) > 1

    def _locked_url(self, name: str, version: Version, filename: str, digest: str) -> str:
        url = self.locked_files(name, version, {filename: digest})[0].url
        logins = (urlsplit(each) for each in reversed(self._logins) if origin(each) == origin(url))
        host = next((parts.netloc for parts in logins if parts.username), None)
        return urlsplit(url)._replace(netloc=host).geturl() if host else url

    def _source(self, location: str) -> str:
        return without_login(_address(location, self._root))


def named_indexes(settings: Settings, spec: Specification) -> Indexes:
    hosts = tuple(dict.fromkeys((*settings.trusted_hosts, *spec.trusted_hosts)))
    for host in (host for host in hosts if not re.fullmatch(r"[\w.:\[\]-]+", host)):
        raise BadInput(f"--trusted-host takes a host name and perhaps a port, not {host!r}")
    return Indexes(
        settings.index_url or spec.index_url,
        (*settings.extra_index_urls, *spec.extra_index_urls),
        (*settings.find_links, *spec.find_links),
        spec.no_index,
        tuple(sorted(spec.only_binary)),
        tuple(sorted(spec.no_binary)),
        tuple(spec.priority_index_urls),
        spec.best_match,
        dict(spec.package_indexes),
        tuple(spec.flat_index_urls),
        hosts,
    )


def _address(location: str, root: Path) -> str:
    try:
        expanded = expand_variables(location)
        if not expanded.isprintable():
            raise ValueError("it holds a control character")
        if path := local_path(expanded):
            return (root / path).resolve().as_uri()
        parts = urlsplit(expanded)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it is not an http, https or file URL")
    except ValueError as error:
        shown = one_line(without_credentials(location))
        raise BadInput(f"cannot use {shown} as a source of packages: {error}") from error
    return expanded
