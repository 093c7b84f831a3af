"""Where packages come from during one command."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from lockgen.index.access import IndexAccess
from lockgen.index.finder import Finder, Preferences
from lockgen.index.metadata_reader import MetadataReader
from lockgen.index.transport import Transport
from lockgen.inputs.configured_indexes import machine_indexes
from lockgen.lockfile.record import Indexes
from lockgen.model.secrets import with_tokens_hidden, without_credentials
from lockgen.session.locked_indexes import LockedIndexes
from lockgen.session.search_path import (
    address_of,
    default_url,
    search_path,
    source_of,
    with_the_machines,
)
from lockgen.system.context import Context
from lockgen.system.locations import local_path
from lockgen.system.network import NetworkSettings


class Sources:
    def __init__(
        self,
        root: Path,
        named: Indexes,
        names: Mapping[str, str],
        context: Context,
        links: Sequence[str] = (),
        preferences: Preferences | None = None,
        locked: LockedIndexes | None = None,
    ) -> None:
        """`names` gives an index's URL by its name.

        `links` are the URLs of direct requirements, with their credentials.
        """
        self.root, self.named, self._links = root, named, links
        self.locked = locked or LockedIndexes(root, None)
        machine = machine_indexes(root)
        self.default = default_url(machine)
        indexes = self.locked.with_the_configured(with_the_machines(named, machine))
        locations = [
            *filter(None, [indexes.index_url, machine.index_url]),
            *indexes.further_urls,
            *indexes.find_links,
            self.default,
        ]
        # Those with no variable first, since one may hold the token that another's stands for.
        in_turn = sorted(locations, key=lambda location: "${" in location)
        addresses = [address_of(location, root) for location in in_turn]
        self.spellings = {source_of(each, root): each for each in reversed(locations)}
        """For each source, how the user wrote it."""
        for link in links:
            with_tokens_hidden(link)
        names = {
            name: source
            for name, url in {**machine.names, **names}.items()
            if "${" not in url and (source := source_of(url, root)) in self.spellings
        }
        path = search_path(root, indexes, named, self.default)
        added = self.spellings.keys() - {source_of(self.default, root)}
        network = NetworkSettings.from_pip(named.trusted_hosts)
        remote = [url for url in (*addresses, *links) if local_path(url) is None]
        self.transport = Transport(remote, network, names, added, offline=context.offline)
        preferences = msgspec.structs.replace(
            preferences or Preferences(), passed_over=self.locked.passed_over(path, self.default)
        )
        self.finder = Finder(path, self.transport, context.cache, preferences)
        self.reader = MetadataReader(self.transport, context.cache)

    @property
    def access(self) -> IndexAccess:
        full_urls = {without_credentials(url): url for url in self._links}
        return IndexAccess(self.finder, self.reader, self.transport, full_urls)
