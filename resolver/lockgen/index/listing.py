"""A project's versions and their files, across the sources that offer it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache

import msgspec
from packaging.version import Version

from lockgen.index.pages import Page
from lockgen.model.releases import Artifact

_version = cache(Version)


class Offer(msgspec.Struct, frozen=True):
    """The versions that count on one index or find-links."""

    source: str
    page: Page
    spellings: dict[Version, tuple[str, ...]]

    def files(self, version: Version) -> list[tuple[str, Artifact]]:
        """Each with the URL that its own is relative to."""
        page, texts = self.page, self.spellings.get(version, ())
        return [(page.base_url, file) for text in texts for file in page.files(text)]


class Listing(msgspec.Struct, frozen=True):
    offers: Sequence[Offer]
    shadowed: str | None = None
    """A later index with a newer release, which was passed over."""
    forbidden: Sequence[str] = ()
    """Indexes that would have had their say, but answered 403."""

    def versions(self) -> Collection[Version]:
        # A dictionary keeps the pages' order, and takes over their hashes.
        versions: dict[Version, object] = {}
        for offer in self.offers:
            versions.update(offer.spellings)
        return versions

    def offers_of(self, version: Version) -> list[Offer]:
        return [offer for offer in self.offers if version in offer.spellings]

    def files(self, version: Version) -> list[tuple[str, Artifact]]:
        """Where two sources have the same file name, the first one's file."""
        if len(self.offers) == 1:
            return self.offers[0].files(version)
        offered = [pair for offer in self.offers for pair in offer.files(version)]
        first = {file.filename: (base, file) for base, file in reversed(offered)}
        return list(reversed(first.values()))


def spellings(page: Page) -> dict[Version, tuple[str, ...]]:
    """How the page writes each version. It can have both 1.0 and 1.0.0, and texts that are none."""
    texts = page.versions
    found: dict[Version, tuple[str, ...]]
    # The usual page has neither, and a loop over its thousands of versions would show.
    with suppress(ValueError):
        if len(found := dict(zip(map(_version, texts), zip(texts), strict=True))) == len(texts):
            return found
    found = {}
    for text in texts:
        with suppress(ValueError):
            found[_version(text)] = (*found.get(_version(text), ()), text)
    return found


def in_order(page: Page) -> Page:
    """Sorted once, so that every later run finds the versions in order."""
    found = spellings(page)
    texts = (text for version in sorted(found) for text in found[version])
    return Page(page.base_url, {text: page.versions[text] for text in texts})
