"""Walking the likely dependency graph ahead of the solver, many requests at a time."""

import threading
from functools import partial
from itertools import islice

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.index.workers import Workers
from lockgen.rules.rule import covers
from lockgen.solver.policy import Policy
from lockgen.solver.request import Catalog, Request
from lockgen.values.releases import Metadata, Release
from lockgen.values.requirements import parse_requirement, without_marker

# A larger source archive is fetched only once the solver really wants it.
_MAX_GUESSED_SOURCE_BYTES = 10 * 2**20
_AFTER_A_MISFIT = 8


class Prefetcher:
    def __init__(self, request: Request, catalog: Catalog, workers: Workers) -> None:
        self._request = request
        self._catalog = catalog
        self._workers = workers
        self._policy = Policy(request, catalog)
        self._asked: set[str] = set()
        self._walked: set[tuple[str, Version, str]] = set()
        self._ranges: dict[str, list[SpecifierSet]] = {}

    def start(self) -> None:
        request = self._request
        for demand in (*request.requirements, *request.constraints):
            self._ranges.setdefault(demand.name, []).append(demand.requirement.specifier)
        for name in request.target.fixed:
            self._want(parse_requirement(name), follow=False)
        for demand in request.requirements:
            self._want(request.overridden(demand.requirement))
        # Kept pins name the whole graph at once, so nothing has to wait for its parent.
        for name in request.kept:
            self._want(parse_requirement(name), follow=False)

    def notice(self, release: Release, metadata: Metadata) -> None:
        """The solver has gone where no guess went: catch up."""
        if threading.current_thread() is threading.main_thread():
            self._walk(release, metadata, "")

    def _want(self, requirement: Requirement, *, follow: bool = True) -> None:
        key = f"{without_marker(requirement)} {follow}"
        if key not in self._asked:
            self._asked.add(key)
            self._ranges.setdefault(requirement.name, []).append(requirement.specifier)
            self._workers.submit(partial(self._fetch, requirement, follow))

    def _fetch(self, requirement: Requirement, follow: bool) -> None:
        name = requirement.name
        versions = list(self._catalog.versions(name))
        for specifier in list(self._ranges[name]):
            if specifier:
                versions = list(specifier.filter(versions, prereleases=True)) or versions
        release = self._policy.best(name, versions)
        if release is None:
            return
        if release.needs_build and (release.files[0].size or 0) > _MAX_GUESSED_SOURCE_BYTES:
            return
        metadata = self._catalog.metadata(release)
        if metadata.obstacle:
            older = [version for version in versions if version < release.version]
            self._catalog.expect(list(islice(self._policy.usable(name, older), _AFTER_A_MISFIT)))
        elif follow:
            for extra in ("", *requirement.extras):
                self._walk(release, metadata, extra)

    def _walk(self, release: Release, metadata: Metadata, extra: str) -> None:
        if (release.name, release.version, extra) in self._walked:
            return
        self._walked.add((release.name, release.version, extra))
        for requirement in self._request.dependencies(metadata, extra):
            self._want(requirement)
        for clause in self._request.binding:
            case = clause.case
            if case.names[0] == release.name and covers(case.members[0], release.version):
                for requirement in clause.case.needed:
                    self._want(requirement)
