"""Finding a project's files, and deciding which index it comes from."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.index.listing import Listing, Offer
from lockgen.index.metadata_reader import MetadataReader
from lockgen.index.namesakes import compare
from lockgen.index.page_reader import Answer, PageReader, page_url
from lockgen.index.releases import located
from lockgen.index.transport import LOGIN_HINT, Transport, succeeded
from lockgen.model.errors import FetchError, Inconclusive, Refusal
from lockgen.model.releases import Artifact
from lockgen.system.cache import Cache
from lockgen.system.once import Once
from lockgen.system.replies import Reply

# No index has this project, and every copy of the public one has the other.
_ON_NO_INDEX, _ON_THE_PUBLIC_INDEX = "lockgen-no-such-project", "pip"
_log = logging.getLogger(__name__)


class SearchPath(msgspec.Struct, frozen=True):
    """Where packages are looked for, as addresses with no variables left in them."""

    indexes: Sequence[str] = ()
    """In order of precedence, so those that the user added come before the public one."""
    main: str | None = None
    unordered: Collection[str] = ()
    """Extra indexes as pip has them, where nothing says whether they or `main` is the public."""
    main_is_default: bool = True
    pooled: bool = False
    """The user asked for the best version on any index."""
    bound: Mapping[str, str] = {}
    """The only index for a package or a pattern of names."""
    flat: Collection[str] = ()
    """The indexes that are one list of files."""
    find_links: Sequence[str] = ()
    """They count as one source, which comes before the indexes."""
    wheelhouses: Collection[str] = ()
    """Folders in this machine's configuration, whose builds of public projects are its own."""
    named: Collection[str] = ()
    """The remote indexes that the project itself names, and so expects something from."""


class Preferences(msgspec.Struct, frozen=True):
    """What bears on the choice of one package's index."""

    passed_over: Mapping[str, Collection[str]] = {}
    """For a locked package, the sources that it must not move to."""
    pinned: Mapping[str, SpecifierSet] = {}
    """The user's exact pins."""
    installs: Callable[[Artifact], bool] = lambda file: True


class Finder:
    def __init__(
        self,
        path: SearchPath,
        transport: Transport,
        cache: Cache,
        preferences: Preferences | None = None,
    ) -> None:
        self.search_path = path
        self._preferences = preferences or Preferences()
        self._transport = transport
        self._pages = PageReader(transport, cache)
        self._sha256 = MetadataReader(transport, cache).sha256
        self._answers: Once[tuple[str, str], Answer] = Once()
        self._offers: Once[str, Listing] = Once()
        self._listings: Once[str, Listing] = Once()
        self._is_open: Once[str, bool] = Once()
        self._has_served: set[str] = set()

    def listing(self, name: str) -> Listing:
        """The files that may be locked."""
        return self._listings.get(name, lambda: self._choose(name))

    def everywhere(self, name: str) -> Listing:
        """The files of every source, for finding one by its hash."""
        return self._offers.get(name, lambda: self._ask(name))

    def locked_files(
        self, name: str, version: Version, hashes: Mapping[str, str]
    ) -> list[Artifact]:
        """The very files that a lock names, wherever they are now."""
        offered = [
            located(*pair)
            for offer in self.everywhere(name).offers
            for pair in offer.files(version)
            if pair[1].filename in hashes
        ]
        files = []
        for filename, digest in hashes.items():
            namesakes = [file for file in offered if file.filename == filename]
            if not namesakes:
                raise Refusal(f"the index no longer offers {filename}", "lock again")
            same = next((file for file in namesakes if self._sha256(file) == digest), None)
            if same is None:
                raise Refusal(
                    f"the index's {filename} no longer has the hash that was locked",
                    f"find out why it changed; `lockgen -P {name}` accepts the new file",
                )
            files.append(same)
        return files

    def may_have(self, index: str, name: str) -> bool:
        """Whether it answers for that name with anything but 404, or is not to be asked."""
        if index not in self._asked_about(name):
            return True
        answer = self._page(index, name)
        return answer.forbidden or answer.page is not None

    def names_listed(self) -> list[str]:
        return sorted(self._listings.known())

    def check_forbidden(self, names: Iterable[str]) -> None:
        """Raises where an index may have one of these packages, and would not show it to us."""
        for name in names:
            listing = self.listing(name)
            sources = {offer.source for offer in listing.offers}
            for index in (*self.search_path.find_links, *self._asked_about(name)):
                if index in sources:
                    break
                if index in listing.forbidden and not self._says_403_for_absent(index):
                    succeeded(Reply(page_url(index, name), 403, {}, b""))
                if sources and self._hides_everything(index):
                    cause = f"{index} answers 404 to everything, as a private index does to a guest"
                    raise FetchError(index, cause, f"{LOGIN_HINT}; or remove that index", 404)

    def _says_403_for_absent(self, index: str) -> bool:
        """As buckets do. From any other index, 403 means that the project is there."""
        return index in self._has_served and self._page(index, _ON_NO_INDEX).forbidden

    def _hides_everything(self, index: str) -> bool:
        is_doubtful = index in self.search_path.named and index not in self._has_served
        if not is_doubtful or index in self.search_path.flat or self._transport.offline:
            return False
        return not self._is_open.get(index, lambda: self._pages.lists_its_projects(index))

    def _page(self, index: str, name: str) -> Answer:
        return self._answers.get((index, name), lambda: self._pages.project_page(index, name))

    def _bound_to(self, name: str) -> str | None:
        bound = self.search_path.bound
        patterns = (url for pattern, url in bound.items() if fnmatchcase(name, pattern))
        return bound.get(name) or next(patterns, None)

    def _asked_about(self, name: str) -> Sequence[str]:
        bound = self._bound_to(name)
        return [bound] if bound else self.search_path.indexes

    def _ask(self, name: str) -> Listing:
        path, bound = self.search_path, self._bound_to(name)
        offers, forbidden = [], []
        for source in (*(() if bound else path.find_links), *self._asked_about(name)):
            if source in path.flat or source in path.find_links:
                offers.append(Offer(source, self._pages.flat_page(source, name)))
                continue
            answer = self._page(source, name)
            if answer.forbidden and bound:
                succeeded(Reply(page_url(source, name), 403, {}, b""))
            if answer.forbidden:
                forbidden.append(source)
            if answer.page:
                offers.append(Offer(source, answer.page))
        offers = [offer for offer in offers if offer.versions]
        self._has_served.update(offer.source for offer in offers)
        return Listing(offers, forbidden)

    def _choose(self, name: str) -> Listing:
        found, path = self.everywhere(name), self.search_path
        closed = () if self._bound_to(name) else self._preferences.passed_over.get(name, ())
        offers = [offer for offer in found.offers if offer.source not in closed]
        if len(found.offers) == len(offers) <= 1:
            return found
        if path.pooled or not offers:
            return Listing(offers, found.forbidden, found.offers)
        first = offers[-1]
        for earlier in reversed(offers[:-1]):
            first = self._preferred(name, earlier, first)
        if first.source != path.main:
            _log.debug("several sources have %s, and it is taken from %s", name, first.source)
        chosen = [first]
        for other in found.offers:
            if other is not first:
                chosen += self._part_beside(name, first, other)
        return Listing(chosen, found.forbidden, found.offers)

    def _preferred(self, name: str, earlier: Offer, later: Offer) -> Offer:
        path = self.search_path
        relation = compare(earlier, later, self._preferences.installs, self._sha256)
        if relation == "mirror" or (relation == "builds" and earlier.source in path.wheelhouses):
            return later
        if relation == "builds" or earlier.source not in path.unordered:
            return earlier
        if later.source != path.main:
            return earlier
        # Either may be the private one, so the one that is no copy of the public index wins.
        private = [each for each in (earlier, later) if not self._copies_the_public(each.source)]
        if len(private) == 1 or (private and path.main_is_default):
            return private[0]
        raise Inconclusive(
            f"{earlier.source} and {later.source} offer different packages called {name}",
            "name the one to ask first in a uv.toml beside your inputs, "
            'as [[index]] url = "...", or in UV_INDEX',
        )

    def _copies_the_public(self, index: str) -> bool:
        return self._page(index, _ON_THE_PUBLIC_INDEX).page is not None

    def _part_beside(self, name: str, first: Offer, other: Offer) -> list[Offer]:
        """What another source adds: never a newer release that the user did not ask for."""
        path = self.search_path
        own_links = set(path.find_links).difference(path.wheelhouses)
        if {first.source, other.source} <= own_links:
            return [other]
        pin = self._preferences.pinned.get(name)
        if not pin or any(pin.filter(first.versions, prereleases=True)):
            return []
        if compare(first, other, self._preferences.installs, self._sha256) == "namesake":
            return []
        return [other.only(pin)]
