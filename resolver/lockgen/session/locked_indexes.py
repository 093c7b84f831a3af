"""Keeping each package of an existing lock on the index that it was locked from."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from packaging.version import Version

from lockgen.index.finder import Finder, SearchPath
from lockgen.lockfile.record import Indexes, Lock, Pin
from lockgen.model.errors import BadInput, Refusal
from lockgen.model.releases import Release
from lockgen.session.search_path import source_of
from lockgen.system.locations import local_path

START_AFRESH = "--seed with the lock's constraints.txt keeps its versions, and forgets its indexes"


class LockedIndexes:
    def __init__(self, root: Path, previous: Lock | None, moving: Collection[str] = ()) -> None:
        """`moving` are the packages that the user named with `-P`."""
        self._root = root
        self._moving = moving
        self._indexes = previous.indexes if previous else Indexes()
        pins = previous.pins if previous else {}
        self._pins = {n: pin for n, pin in pins.items() if pin.origin == "index" and pin.files}

    def with_the_configured(self, indexes: Indexes) -> Indexes:
        """An index that served a pin is asked again, also where nobody has configured it."""
        before = self._indexes
        urls = [
            url
            for url in before.configured
            if (path := local_path(url)) is None or (self._root / path).exists()
        ]
        links = [url for url in urls if url in before.find_links]
        return msgspec.structs.replace(
            indexes,
            priority_index_urls=(
                *indexes.priority_index_urls,
                *(u for u in urls if u not in links),
            ),
            find_links=(*indexes.find_links, *links),
        )

    def passed_over(self, path: SearchPath, default: str) -> dict[str, set[str]]:
        """For each package, the sources that may not take it over."""
        before, current = self._indexes, [*path.find_links, *path.indexes]
        if not (before.added_first and current):
            return {}
        locations = [*before.further_urls, *before.find_links, before.index_url or default]
        known, closed = set(map(self._source, locations)), {}
        for name, pin in self._pins.items():
            own = self._source_of_pin(pin, default)
            others = {each for each in current if each != own}
            if own in path.find_links:
                closed[name] = others.difference(path.find_links)
            elif own in current[:-1]:
                closed[name] = others
            elif own in current and name not in self._moving:
                # An index that is added later is added in order to be used.
                closed[name] = others & known
        return closed

    def refuse_namesakes(self, releases: Iterable[Release], finder: Finder, default: str) -> None:
        """Where a package's locked files are gone, the main index's may be a stranger's."""
        path, moved = finder.search_path, []
        main_before = self._source(self._indexes.index_url or default)
        for release in releases:
            pin = self._pins.get(release.name)
            if pin is None or release.origin != "index" or _is_still_offered(release, pin, finder):
                continue
            own = self._source_of_pin(pin, default)
            source = finder.listing(release.name).source_of(release)
            is_named = bool(pin.index or self._indexes.index_url)
            if source == own and (is_named or str(release.version) == pin.version):
                continue
            if source != own and source not in (main_before, source_of(default, self._root)):
                is_last = source == path.indexes[-1] if path.indexes else False
                if source == path.main or not is_last:
                    continue
            where = pin.index or self._indexes.index_url or "another default index"
            moved.append(f"{release.name} {pin.version} came from {where}, or was deleted there")
        if moved:
            raise Refusal(
                "the index lacks files that were locked, so its packages may be namesakes:",
                f"name the index that they came from again. If you mean to move, {START_AFRESH}",
                details=moved,
            )

    def _source_of_pin(self, pin: Pin, default: str) -> str | None:
        return self._source(pin.index or self._indexes.index_url or default)

    def _source(self, location: str) -> str | None:
        """None for one that needs a variable which is no longer set."""
        with suppress(BadInput):
            return source_of(location, self._root)
        return None


def _is_still_offered(release: Release, pin: Pin, finder: Finder) -> bool:
    files = finder.listing(release.name).files(Version(pin.version or "0"))
    return any(
        file.filename in pin.files and (file.sha256 or "").lower() in ("", pin.files[file.filename])
        for _, file in files
    )
