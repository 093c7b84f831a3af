"""Which releases may be used, and which of them is preferred."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import Protocol

from packaging.version import Version

from lockgen.model.releases import Obstacle, Release
from lockgen.model.versions import position
from lockgen.solver.request import Cooldown, Provider, Request

NEAR = timedelta(days=730)
# Stands in for NEAR on an index that gives no upload times.
_NEAR_RELEASES = 10
# Where the day's own release will not do, this far back is better than any way forward.
_SHORTLY_BEFORE = timedelta(days=365)


class Allowed(Protocol):
    def __contains__(self, version: object, /) -> bool: ...

    def __iter__(self) -> Iterator[Version]: ...


class Policy:
    def __init__(self, request: Request, provider: Provider) -> None:
        self._request = request
        self._provider = provider
        self._of_the_day: dict[str, Release | None] = {}

    def preferred(self, name: str) -> Version | None:
        """The version to stay on: the lock's, else the image's."""
        request = self._request
        if name in request.upgrade:
            return None
        return request.kept.get(name) or request.image.get(name)

    def of_the_day(self, name: str) -> Release | None:
        """The newest release on the preferred day, whether or not it suits the target.

        For a package that came later, it is the newest of its first year.
        """
        if (day := self._request.day_for(name)) is None:
            return None
        if name not in self._of_the_day:
            versions = self._provider.versions(name)
            finals = [each for each in versions if not each.is_prerelease] or versions
            found = self._newest_on(day, name, finals)
            if found is None:
                # Its first release is often a mere placeholder, and need not be its lowest.
                days = (self._provider.release(name, version).uploaded for version in finals)
                if first := min(filter(None, days), default=None):
                    found = self._newest_on(first + _SHORTLY_BEFORE, name, finals)
            self._of_the_day[name] = found
        return self._of_the_day[name]

    def _newest_on(self, day: date, name: str, versions: Iterable[Version]) -> Release | None:
        releases = (self._provider.release(name, version) for version in versions)
        return next((each for each in releases if each.uploaded and each.uploaded <= day), None)

    def obstacle(self, release: Release) -> Obstacle | None:
        if release.obstacle:
            return release.obstacle
        if release.version == self._request.image.get(release.name):
            return None
        if release.yanked is not None and not self._pinned_by_user(release):
            return Obstacle("yanked", "is yanked" + (release.yanked and f" ({release.yanked})"))
        is_early = release.version.is_prerelease and release.origin == "index"
        if is_early and self._request.takes_prereleases(release.name) is False:
            return Obstacle("prerelease", "is a pre-release, which your settings rule out")
        if self._is_a_placeholder(release):
            return Obstacle("ancient", "is only a placeholder for the name")
        floor = self._request.floors.get(release.name)
        if floor and release.uploaded and release.uploaded < floor:
            return Obstacle("ancient", "is over two years behind; pin it yourself to accept that")
        cooldown = self._request.cooldown
        return _too_fresh(release, cooldown) if cooldown else None

    def best(self, name: str, allowed: Allowed) -> Release | None:
        """The version that comes first, for the search and for all that predicts or explains it.

        It draws no further on `allowed`, which is newest first, than it must.
        """
        preferred = self.preferred(name)
        if preferred and preferred in allowed:
            # The index's own spelling of it: 1.0 equals 1.0.0.
            versions = self._provider.versions(name)
            found = position(versions, preferred)
            assert found is not None
            if kept := next(self.usable(name, [versions[found]]), None):
                return kept
        candidates = self._ordered(name, self.usable(name, self.in_order(name, allowed)))
        first = next(candidates, None)
        if first and first.needs_build and not self._request.anchor(name):
            wheel = self._wheel_in_place_of(first, candidates)
            if wheel and (first.native or wheel.native or self._provider.metadata(first).compiles):
                return wheel
        return first

    def has_left_the_target(self, release: Release) -> bool:
        """Whether its makers now build it only for later Pythons, or for later systems."""
        own, others = self._request.interpreter.version.minor, release.other_pythons
        return release.needs_build and bool(release.needs_system or (others and others[0] > own))

    def in_order(self, name: str, newest_first: Iterable[Version]) -> Iterator[Version]:
        """The day's release and those shortly before it, then the later ones, then the rest."""
        own = self.of_the_day(name)
        if own is None or own.uploaded is None:
            yield from newest_first
            return
        later: list[Version] = []
        for version in newest_first:
            if (Version(version.public) if version.local else version) > own.version:
                later.append(version)
                continue
            uploaded = self._provider.release(name, version).uploaded
            if uploaded and uploaded < own.uploaded - _SHORTLY_BEFORE:
                yield from reversed(later)
                later = []
            yield version
        yield from reversed(later)

    def usable(self, name: str, versions: Iterable[Version]) -> Iterator[Release]:
        releases = (self._provider.release(name, version) for version in versions)
        return (release for release in releases if self.obstacle(release) is None)

    def _ordered(self, name: str, releases: Iterable[Release]) -> Iterator[Release]:
        if anchor := self._request.anchor(name):
            every = self._provider.versions(name)
            rank = {version: index for index, version in enumerate(every)}
            centre = sum(version > anchor for version in every)
            releases = sorted(releases, key=lambda release: abs(rank[release.version] - centre))
        prereleases = []
        for release in releases:
            if release.version.is_prerelease and not self._request.takes_prereleases(name):
                prereleases.append(release)
            else:
                yield release
        yield from prereleases

    def _wheel_in_place_of(self, source: Release, others: Iterator[Release]) -> Release | None:
        """The next of them with a wheel, if it is near or the last one built for the target."""
        have_all_left = self.has_left_the_target(source)
        for distance, release in enumerate(others):
            if release.version.is_prerelease and not source.version.is_prerelease:
                break
            if source.uploaded and release.uploaded:
                is_near = source.uploaded - release.uploaded <= NEAR
            else:
                is_near = distance < _NEAR_RELEASES
            if not release.needs_build:
                return release if is_near or (have_all_left and release.native) else None
            have_all_left = have_all_left and self.has_left_the_target(release)
            if not (is_near or have_all_left):
                break
        return None

    def _is_a_placeholder(self, release: Release) -> bool:
        """A 0.0.0a0 holds nothing, so it breaks no rule, and a search would escape to it."""
        version = release.version
        return (
            version.is_prerelease
            and version.major == version.minor == 0
            and release.name in self._request.binding_on
            and not all(each.is_prerelease for each in self._provider.versions(release.name))
            and not self._pinned_by_user(release)
        )

    def _pinned_by_user(self, release: Release) -> bool:
        pins = self._request.exact_pins.get(release.name, ())
        return any(pin.specifier.contains(release.version, prereleases=True) for pin in pins)


def _too_fresh(release: Release, cooldown: Cooldown) -> Obstacle | None:
    if release.origin != "index" or release.version == cooldown.exempt.get(release.name):
        return None
    if (day := release.age_counts_from) is None:
        return Obstacle("date", "has no upload time, so only --cooldown 0 takes it")
    if day > cooldown.last_day:
        event = "uploaded" if release.uploaded else "last modified"
        return Obstacle("date", f"was {event} on {day}, within the cooldown")
    return None
