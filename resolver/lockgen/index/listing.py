"""A project's versions and their files, across the sources that offer it."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec
from packaging.version import Version

from lockgen.index.pages import Page, joined
from lockgen.model.releases import Artifact
from lockgen.model.versions import UnparsedVersions, parse_version, position


class Offer:
    """The versions on one index or find-links."""

    def __init__(self, source: str, page: Page) -> None:
        self.source = source
        self._page = in_order(page)
        self._texts = list(self._page.versions)
        self.versions = UnparsedVersions(self._texts)

    def only_local_builds(self) -> "Offer":
        local = {text: files for text, files in self._page.versions.items() if "+" in text}
        return Offer(self.source, msgspec.structs.replace(self._page, versions=local))

    def files(self, version: Version) -> list[tuple[str, Artifact]]:
        """Each with the URL that its own is relative to."""
        page, text = self._page, str(version)
        if text not in page.versions:
            if (found := position(self.versions, version)) is None:
                return []
            text = self._texts[found]
        return [(page.base_url, file) for file in page.files(text)]


class Listing(msgspec.Struct, frozen=True):
    offers: Sequence[Offer]
    shadowed: str | None = None
    """A later index with a newer release, which was passed over."""
    forbidden: Sequence[str] = ()
    """Indexes that would have had their say, but answered 403."""

    def versions(self) -> Sequence[Version]:
        """Newest first."""
        if len(self.offers) == 1:
            return self.offers[0].versions
        return sorted({each for offer in self.offers for each in offer.versions}, reverse=True)

    def offers_of(self, version: Version) -> list[Offer]:
        return [offer for offer in self.offers if position(offer.versions, version) is not None]

    def files(self, version: Version) -> list[tuple[str, Artifact]]:
        """Where two sources have the same file name, the first one's file."""
        offered = [files for offer in self.offers if (files := offer.files(version))]
        if len(offered) == 1:
            return offered[0]
        pairs = [pair for files in offered for pair in files]
        first = {file.filename: (base, file) for base, file in reversed(pairs)}
        return list(reversed(first.values()))


def in_order(page: Page) -> Page:
    """Newest first, with 1.0 and 1.0.0 as one, and without the texts that are no version."""
    if page.is_in_order:
        return page
    spellings: dict[Version, list[str]] = {}
    for text in page.versions:
        with suppress(ValueError):
            spellings.setdefault(parse_version(text), []).append(text)
    versions = {
        texts[0]: joined([page.versions[text] for text in texts])
        for texts in map(spellings.__getitem__, sorted(spellings, reverse=True))
    }
    return Page(page.base_url, versions, is_in_order=True)
