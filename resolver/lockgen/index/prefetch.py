"""Walking the likely dependency graph ahead of the solver, many requests at a time."""

import threading
from functools import partial
from itertools import islice

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.model.releases import Metadata, Release
from lockgen.model.requirements import parse_requirement, without_marker
from lockgen.rules.rule import covers
from lockgen.solver.policy import Policy
from lockgen.solver.request import Provider, Request
from lockgen.system.workers import Workers

# A larger source archive is fetched only once the solver really wants it.
_MAX_GUESSED_SOURCE_BYTES = 10 * 2**20
_AFTER_AN_OBSTACLE = 8


class Prefetcher:
    def __init__(self, request: Request, provider: Provider, workers: Workers) -> None:
        self._request = request
        self._provider = provider
        self._workers = workers
        self._policy = Policy(request, provider)
        self._solver_thread = threading.current_thread()
        self._asked: set[str] = set()
        self._walked: set[tuple[str, Version, str]] = set()
        self._ranges: dict[str, list[SpecifierSet]] = {}

    def start(self) -> None:
        request = self._request
        for stated in (*request.requirements, *request.constraints):
            self._ranges.setdefault(stated.name, []).append(stated.requirement.specifier)
        for name in request.target.fixed:
            self._want(parse_requirement(name), follow=False)
        for stated in request.requirements:
            self._want(request.overridden(stated.requirement))
        # Kept pins name the whole graph at once, so nothing has to wait for its parent.
        for name in request.kept:
            self._want(parse_requirement(name), follow=False)

    def notice(self, release: Release, metadata: Metadata) -> None:
        """The solver has gone where no guess went: catch up."""
        if threading.current_thread() is self._solver_thread:
            self._walk(release, metadata, "")

    def _want(self, requirement: Requirement, *, follow: bool = True) -> None:
        key = f"{without_marker(requirement)} {follow}"
        if key not in self._asked:
            self._asked.add(key)
            self._ranges.setdefault(requirement.name, []).append(requirement.specifier)
            self._workers.submit(partial(self._fetch, requirement, follow))

    def _fetch(self, requirement: Requirement, follow: bool) -> None:
        name = requirement.name
        versions = list(self._provider.versions(name))
        for specifier in list(self._ranges[name]):
            if specifier:
                versions = list(specifier.filter(versions, prereleases=True)) or versions
        release = self._policy.best(name, versions)
        if release is None:
            return
        if release.needs_build and (release.files[0].size or 0) > _MAX_GUESSED_SOURCE_BYTES:
            return
        metadata = self._provider.metadata(release)
        if metadata.obstacle:
            older = [version for version in versions if version < release.version]
            self._provider.expect(
                list(islice(self._policy.usable(name, older), _AFTER_AN_OBSTACLE))
            )
        elif follow:
            for extra in ("", *requirement.extras):
                self._walk(release, metadata, extra)

    def _walk(self, release: Release, metadata: Metadata, extra: str) -> None:
        if (release.name, release.version, extra) in self._walked:
            return
        self._walked.add((release.name, release.version, extra))
        for requirement in self._request.dependencies(metadata, extra):
            self._want(requirement)
        for active in self._request.binding:
            case = active.case
            if case.names[0] == release.name and covers(case.members[0], release.version):
                for requirement in active.case.required:
                    self._want(requirement)
