"""Where packages come from during one command."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from lockgen.index.finder import Finder
from lockgen.index.pip_config import default_index_url
from lockgen.index.reader import Reader
from lockgen.index.transport import Transport
from lockgen.inputs.settings import Settings
from lockgen.inputs.wishes import Wishes, expand_variables, local_path, portable
from lockgen.lockfile.record import Indexes
from lockgen.values.cache import Cache
from lockgen.values.errors import BadInput
from lockgen.values.progress import Progress
from lockgen.values.text import one_line, without_credentials


@dataclass(frozen=True)
class Context:
    """What a command is given that never affects a lock's bytes."""

    cache: Cache
    progress: Progress
    offline: bool = False


class Sources:
    def __init__(self, named: Indexes, context: Context, links: Sequence[str] = ()) -> None:
        self._named = named
        self.main_index = _address(named.index_url or default_index_url())
        extra = [_address(url) for url in named.extra_index_urls]
        self.indexes = [] if named.no_index else list(dict.fromkeys([self.main_index, *extra]))
        self.find_links = [_address(location) for location in named.find_links]
        # pip's own index may hold the login for a host that a lock records without one.
        logins = [_address(default_index_url()), *self.indexes, *self.find_links, *links]
        self.transport = Transport(logins, offline=context.offline)
        self.finder = Finder(self.indexes, self.find_links, self.transport, context.cache)
        self.reader = Reader(self.transport, context.cache)

    def recordable(self) -> Indexes:
        named = self._named
        return Indexes(
            named.index_url and portable(named.index_url),
            tuple(dict.fromkeys(map(portable, named.extra_index_urls))),
            tuple(dict.fromkeys(map(portable, named.find_links))),
            named.no_index,
            named.only_binary,
            named.no_binary,
        )


def named_indexes(settings: Settings, wishes: Wishes) -> Indexes:
    return Indexes(
        settings.index_url or wishes.index_url,
        (*settings.extra_index_urls, *wishes.extra_index_urls),
        (*settings.find_links, *wishes.find_links),
        wishes.no_index,
        tuple(sorted(wishes.only_binary)),
        tuple(sorted(wishes.no_binary)),
    )


def _address(location: str) -> str:
    try:
        expanded = expand_variables(location)
        if not expanded.isprintable():
            raise ValueError("it holds a control character")
        if path := local_path(expanded):
            return Path(path).resolve().as_uri()
        parts = urlsplit(expanded)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it is no http, https or file URL")
    except ValueError as error:
        shown = one_line(without_credentials(location))
        raise BadInput(f"cannot use {shown} as a source of packages: {error}") from error
    return expanded
