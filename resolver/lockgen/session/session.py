"""The inputs, rules and indexes of one target, read once and solved as often as needed."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from lockgen.api.own_calls import find_call
from lockgen.api.project import Project
from lockgen.checks.api_reader import ApiReader
from lockgen.checks.checker import Checker
from lockgen.checks.packages import earliest_days, renamed_packages
from lockgen.checks.pinned import Resources
from lockgen.checks.wheel_facts import WheelFacts
from lockgen.index.finder import Preferences
from lockgen.index.prefetch import Prefetcher
from lockgen.index.provider import IndexProvider
from lockgen.index.releases import FileFilter
from lockgen.inputs.configured_indexes import index_names
from lockgen.inputs.reading import read_declarations
from lockgen.inputs.settings import Settings
from lockgen.model.declarations import Declaration
from lockgen.model.errors import Inconclusive, Unsatisfiable
from lockgen.model.releases import Artifact, SourceTree
from lockgen.model.requirements import UserRequirement, exact_version
from lockgen.packs.pack import Packs
from lockgen.rules.exercises import shared_exercise
from lockgen.rules.scope import CodeNames
from lockgen.session.computed_dependencies import BackendReader
from lockgen.session.locked_indexes import LockedIndexes
from lockgen.session.prebuilt import PrebuiltFinder
from lockgen.session.project_code import (
    has_a_folder,
    imported_conda_packages,
    imported_requirements,
    project_code,
)
from lockgen.session.project_rules import ProjectRules
from lockgen.session.requirements import (
    not_left_out,
    on_target,
    read_specification,
    requirements_of,
)
from lockgen.session.search_path import named_indexes
from lockgen.session.selection import alternatives_as_constraints, edits_for_links
from lockgen.session.sources import Sources
from lockgen.solver.request import Request
from lockgen.solver.solve import Solution
from lockgen.solver.validation import validate
from lockgen.system.context import Context
from lockgen.system.locations import expand_variables
from lockgen.system.workers import Workers
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target

if TYPE_CHECKING:
    from lockgen.index.direct_urls import DirectUrl

_log = logging.getLogger(__name__)


class Session:
    """Use it in a `with` block, whose end stops the downloads that run ahead of the solver."""

    def __init__(
        self,
        root: Path,
        settings: Settings,
        target: Target,
        context: Context,
        kept_links: Mapping[str, str] | None = None,
        locked: LockedIndexes | None = None,
        packs: Packs = (),
    ) -> None:
        self.root = root
        self.packs = packs
        self._exercise = cache(partial(shared_exercise, packs=packs))
        self.settings = settings
        self.context = context
        self.spec = read_specification(root, settings, target)
        self.backends = BackendReader(target, lambda: self.sources.access, context, settings.as_of)
        self._target, self._interpreter = target, Interpreter(target)
        self._workers = Workers()
        if context.offline:
            self._workers.close()  # with no latency to hide, guessing is only a cost

        self.sources = self._open_sources(locked)
        self.direct: dict[str, DirectUrl] = {}
        if self.spec.links:
            self.direct = self._read_links(kept_links or {})
            # Those projects may have named indexes of their own.
            self.sources = self._open_sources(locked)

        renamed = {old: new for old, new in renamed_packages().items() if old not in self.direct}
        requirements = list(requirements_of(self.spec, self._interpreter, renamed))
        # The first pages arrive while the rules are read.
        for name in {each.name for each in requirements} - {*self.direct, *target.fixed}:
            self._workers.submit(partial(self.sources.finder.listing, name))
        context.progress.status("looking for your code")
        self.code = self._read_code(requirements)
        if imported := self._imported_requirements():
            requirements += imported
            self.code = self._read_code(requirements)
        names, has_code = self.code.mentioned_names(), bool(self.code.code.roots)
        self.names = CodeNames(names, has_code, partial(find_call, self.code, names))
        self.rules = ProjectRules(root, settings, packs, self.names, context.cache)
        self.provider = self._provider(renamed)
        self.checker = self._checker()
        self.request = self._request(requirements)
        self.prebuilt = PrebuiltFinder(
            self.sources.transport, self.sources.reader, context, settings.wheel_sites
        )

    def _read_code(self, requirements: Sequence[UserRequirement]) -> Project:
        found = {each.name: self._exercise(each.name) for each in requirements}
        exercises = {name: each for name, each in found.items() if each}
        return project_code(self.root, self.settings, exercises, self.context.cache)

    def _imported_requirements(self) -> list[UserRequirement]:
        """What the code's imports add to the lists."""
        spec, listing = self.spec, self.sources.finder.listing
        found = []
        if spec.without_equivalent:
            found = imported_conda_packages(self.code, spec, lambda n: bool(listing(n).offers))
        if not (spec.requirements or spec.links) and has_a_folder(self.root, self.settings):
            found = imported_requirements(self.code, spec)
        return found

    def _read_links(self, kept: Mapping[str, str]) -> "dict[str, DirectUrl]":
        from lockgen.index.direct_urls import DirectUrlReader
        from lockgen.session.direct_urls import read_links

        sources, cache, files = self.sources, self.context.cache, self._file_filter()
        reader = DirectUrlReader(
            self.root, sources.transport, sources.reader, cache, files, self._built_link
        )
        direct = read_links(self.spec, self._target, reader, kept)
        self.spec.selection.edits += edits_for_links(self.spec.selection, direct)
        return direct

    def _file_filter(self) -> FileFilter:
        spec, as_of = self.spec, self.settings.as_of
        return FileFilter(
            self._interpreter, as_of, spec.only_binary, spec.no_binary, spec.selection.date_limits
        )

    def _provider(self, renamed: Mapping[str, str]) -> IndexProvider:
        return IndexProvider(
            self._target,
            self.sources.finder,
            self.sources.reader,
            self._file_filter(),
            self._workers,
            read_declarations(self.settings.declare) | self.spec.selection.metadata,
            {name: (each.release, each.declaration) for name, each in self.direct.items()},
            self.context,
            renamed,
            self.spec.selection.edits,
        )

    def _checker(self) -> Checker:
        resources = Resources(
            self.provider,
            self.sources.finder,
            WheelFacts(self.sources.reader, self._workers, self.context),
            self.settings,
            ApiReader(self.code, self.sources.reader, self._workers, self.context),
            self.names,
            self.rules.ignored,
            self.spec.optional,
            self.spec.conditional,
            self._exercise,
        )
        return Checker(resources)

    def _request(self, requirements: Sequence[UserRequirement]) -> Request:
        spec, selection = self.spec, self.spec.selection
        requirements = list(not_left_out(requirements, self.settings, spec.notes))
        constraints = on_target(spec.constraints, self._interpreter)
        constraints = list(not_left_out(constraints, self.settings, spec.notes))
        constraints += alternatives_as_constraints(selection, self.provider)
        overrides = on_target(spec.overrides, self._interpreter)
        verbs = {"asks for": requirements, "allows only": constraints, "overrides with": overrides}
        for verb, lines in verbs.items():
            for stated in lines:
                _log.debug("%s %s %s", stated.place, verb, stated)
        return Request(
            self._target,
            requirements,
            constraints,
            overrides,
            self.rules.findings(self._target, {each.name for each in requirements}),
            preferred_day=self.settings.prefer_date,
            earliest_days=earliest_days(),
            pre=self.settings.pre or spec.pre,
            prereleases=selection.prereleases,
            resolution=selection.resolution,
            derive=None if self.settings.no_wheel_facts else self.checker.steer,
        )

    def _open_sources(self, locked: LockedIndexes | None) -> Sources:
        spec, interpreter = self.spec, self._interpreter
        named = named_indexes(self.settings, spec)
        pinned = {
            stated.name: stated.requirement.specifier
            for stated in (*spec.requirements, *spec.constraints, *spec.overrides)
            if exact_version(stated.requirement.specifier)
            and interpreter.applies(stated.requirement)
        }

        def installs(file: Artifact) -> bool:
            return not file.is_wheel or interpreter.wheel_rank(file.filename) is not None

        names = index_names(self.root, self.settings.inputs) | spec.index_names
        links = [expand_variables(link.location) for link in spec.links]
        preferences = Preferences(pinned=pinned, installs=installs)
        return Sources(self.root, named, names, self.context, links, preferences, locked)

    def _built_link(self, source: SourceTree, static: Declaration) -> Declaration:
        stated = read_declarations(self.settings.declare) | self.spec.selection.metadata
        declared = {subject.name for subject in stated}
        return static if source.label in declared else self.backends.declaration(source, static)

    def solve(self, request: Request) -> Solution:
        """Validated pins. Raises `Unsatisfiable`, with the ways out, if none exist."""
        finder = self.sources.finder
        try:
            solution = self.backends.solve(request, self.provider)
        except Unsatisfiable:
            finder.check_forbidden(finder.names_listed())
            raise
        finder.check_forbidden(n for n, pin in solution.graph.pins.items() if pin.origin == "index")
        pins = solution.graph.pins.values()
        self.sources.locked.refuse_namesakes(pins, finder, self.sources.default)
        if faults := validate(solution.problem.request, self.provider, solution.graph.pins):
            raise Inconclusive(
                "the solver's answer fails validation:",
                "this is a bug in lockgen; please report it with your inputs",
                details=faults,
            )
        return solution

    def prefetch(self, request: Request) -> None:
        """Starts to fetch what a search for this request will probably read."""
        if not self.context.offline:
            prefetcher = Prefetcher(request, self.provider, self._workers)
            self.provider.on_metadata = prefetcher.notice
            prefetcher.start()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *error: object) -> None:
        self._workers.close()
