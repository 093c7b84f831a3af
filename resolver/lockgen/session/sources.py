"""Where packages come from during one command."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from lockgen.index.access import IndexAccess
from lockgen.index.finder import Finder
from lockgen.index.metadata_reader import MetadataReader
from lockgen.index.transport import Transport
from lockgen.inputs.settings import Settings
from lockgen.inputs.specification import Specification
from lockgen.lockfile.record import Indexes
from lockgen.model.errors import BadInput
from lockgen.model.text import one_line, without_credentials
from lockgen.system.context import Context
from lockgen.system.locations import expand_variables, local_path, portable
from lockgen.system.pip_config import default_index_url


class Sources:
    def __init__(
        self, root: Path, named: Indexes, context: Context, links: Sequence[str] = ()
    ) -> None:
        self._root = root
        self._named = named
        address = partial(_address, root=root)
        self.main_index = address(named.index_url or default_index_url())
        extra = [address(url) for url in named.extra_index_urls]
        self.indexes = [] if named.no_index else list(dict.fromkeys([self.main_index, *extra]))
        self.find_links = [address(location) for location in named.find_links]
        # pip's own index may hold the login for a host that a lock records without one.
        logins = [address(default_index_url()), *self.indexes, *self.find_links, *links]
        self.transport = Transport(logins, offline=context.offline)
        self.finder = Finder(self.indexes, self.find_links, self.transport, context.cache)
        self.reader = MetadataReader(self.transport, context.cache)

    @property
    def access(self) -> IndexAccess:
        return IndexAccess(self.indexes, self.find_links, self.transport.offline)

    def recordable(self) -> Indexes:
        named, recorded = self._named, partial(portable, root=self._root)
        return Indexes(
            named.index_url and recorded(named.index_url),
            tuple(dict.fromkeys(map(recorded, named.extra_index_urls))),
            tuple(dict.fromkeys(map(recorded, named.find_links))),
            named.no_index,
            named.only_binary,
            named.no_binary,
        )


def named_indexes(settings: Settings, spec: Specification) -> Indexes:
    return Indexes(
        settings.index_url or spec.index_url,
        (*settings.extra_index_urls, *spec.extra_index_urls),
        (*settings.find_links, *spec.find_links),
        spec.no_index,
        tuple(sorted(spec.only_binary)),
        tuple(sorted(spec.no_binary)),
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
            raise ValueError("it is no http, https or file URL")
    except ValueError as error:
        shown = one_line(without_credentials(location))
        raise BadInput(f"cannot use {shown} as a source of packages: {error}") from error
    return expanded
