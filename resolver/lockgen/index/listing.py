"""A project's versions and their files, across the sources that offer it."""

import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.index.pages import Page, joined
from lockgen.model.releases import Artifact, Release
from lockgen.model.versions import UnparsedVersions, parse_version, position

_VENDORS_BUILD = re.compile(r"cu\d|cpu|rocm|xpu")


class Offer:
    """The versions on one index or find-links."""

    def __init__(self, source: str, page: Page) -> None:
        self.source = source
        self._page = in_order(page)
        self._texts = list(self._page.versions)
        self.versions = UnparsedVersions(self._texts)

    def only(self, specifier: SpecifierSet) -> "Offer":
        kept = {text: self._page.versions[text] for text in specifier.filter(self._texts, True)}
        return Offer(self.source, msgspec.structs.replace(self._page, versions=kept))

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
    forbidden: Sequence[str] = ()
    """Indexes that answered 403."""
    rivals: Sequence[Offer] = ()
    """Where several sources have the name, all of them in order, whether chosen or not."""

    def versions(self) -> Sequence[Version]:
        """Newest first."""
        if len(self.offers) == 1:
            return self.offers[0].versions
        return sorted({each for offer in self.offers for each in offer.versions}, reverse=True)

    def source_of(self, release: Release) -> str:
        """The one that its best file comes from."""
        wanted = release.files[0].filename
        for offer in self.offers[:-1]:
            if any(file.filename == wanted for _, file in offer.files(release.version)):
                return offer.source
        return self.offers[-1].source

    def files(self, version: Version) -> list[tuple[str, Artifact]]:
        """Where two sources have the same file name, the first one's file."""
        pairs = [pair for offer in self.offers for pair in offer.files(version)]
        if not (self.rivals or self.offers[1:] or version.local):
            return pairs
        first = {file.filename: (base, file) for base, file in reversed(pairs)}
        return self._dated_by_the_release(version, list(reversed(first.values())))

    def _dated_by_the_release(
        self, version: Version, pairs: list[tuple[str, Artifact]]
    ) -> list[tuple[str, Artifact]]:
        """A vendor's index dates a build by when it was last stored, or not at all."""
        public = (self.rivals or self.offers)[-1:]
        if not (pairs and (version.local or public != self.offers[:1])):
            return pairs
        stamps = (file.uploaded for _, file in public[0].files(Version(version.public)))
        released = min(filter(None, stamps), default=None)
        if released or _VENDORS_BUILD.match(version.local or ""):
            return [(b, msgspec.structs.replace(file, uploaded=released)) for b, file in pairs]
        return pairs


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
