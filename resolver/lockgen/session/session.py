"""The inputs, rules and indexes of one target, read once and solved as often as needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lockgen.derived.deriver import Deriver
from lockgen.derived.facts import WheelFacts
from lockgen.derived.packages import renamed_packages
from lockgen.index.finder import Preferences
from lockgen.index.prefetch import Prefetcher
from lockgen.index.provider import IndexProvider
from lockgen.index.releases import FileFilter
from lockgen.inputs.code import code_imports, mentioned_names
from lockgen.inputs.configured_indexes import index_names
from lockgen.inputs.probe import lacks_its_script, probe_scripts, probe_words
from lockgen.inputs.reading import read_declarations, read_inputs
from lockgen.inputs.settings import Settings
from lockgen.model.declarations import Declaration
from lockgen.model.errors import BadInput, Inconclusive, Place, Unsatisfiable
from lockgen.model.releases import Artifact, SourceTree
from lockgen.model.requirements import UserRequirement, exact_version, parse_requirement, under_name
from lockgen.rules.loader import RuleBook
from lockgen.rules.rule import DERIVED, Rule
from lockgen.rules.scope import CodeNames, active_cases
from lockgen.session.computed_dependencies import BackendReader
from lockgen.session.locked_indexes import LockedIndexes
from lockgen.session.prebuilt import PrebuiltFinder
from lockgen.session.search_path import named_indexes
from lockgen.session.selection import alternatives_as_constraints, edits_for_links
from lockgen.session.sources import Sources
from lockgen.solver.request import Request
from lockgen.solver.solve import Solution
from lockgen.solver.validation import validate
from lockgen.system.cache import Cache
from lockgen.system.context import Context
from lockgen.system.locations import expand_variables
from lockgen.system.workers import Workers
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target

if TYPE_CHECKING:
    from lockgen.index.direct_urls import DirectUrl

DEFAULT_STACK = "the target's default stack"


class Session:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        target: Target,
        context: Context,
        kept_links: Mapping[str, str] | None = None,
        locked: LockedIndexes | None = None,
    ) -> None:
        self.root = root
        self.settings = settings
        self.context = context
        interpreter = Interpreter(target)
        self.spec = spec = read_inputs(root, settings, interpreter)
        if not settings.inputs:
            spec.requirements += [
                UserRequirement(parse_requirement(r), Place(DEFAULT_STACK)) for r in target.stack
            ]
        spec.constraints += [
            UserRequirement(parse_requirement(each), Place("the image's constraint file"))
            for each in target.constraints
        ]
        self.names = code_names(root, settings)
        self.backends = BackendReader(target, lambda: self.sources.access, context, settings.as_of)
        self.sources = sources = self._open_sources(interpreter, locked)
        selection = spec.selection
        files = FileFilter(
            interpreter, settings.as_of, spec.only_binary, spec.no_binary, selection.date_limits
        )
        self.direct: dict[str, DirectUrl] = {}
        if spec.links:
            from lockgen.index.direct_urls import DirectUrlReader
            from lockgen.session.direct_urls import read_links

            reader = DirectUrlReader(
                root, sources.transport, sources.reader, context.cache, files, self._built_link
            )
            self.direct = read_links(spec, target, reader, kept_links or {})
            selection.edits += edits_for_links(selection, self.direct)
            # Those projects may have named indexes of their own.
            self.sources = self._open_sources(interpreter, locked)

        def on_target(user_requirements: Sequence[UserRequirement]) -> list[UserRequirement]:
            return [
                stated for stated in user_requirements if interpreter.applies(stated.requirement)
            ]

        renamed = {old: new for old, new in renamed_packages().items() if old not in self.direct}
        excluded = selection.excluded
        requirements = [each for each in on_target(spec.requirements) if each.name not in excluded]
        for number, stated in enumerate(requirements):
            if new := renamed.get(stated.name):
                spec.notes.append(
                    f"{stated.place}: {stated.name} is an old name, so {new} was locked"
                )
                requirements[number] = UserRequirement(
                    under_name(stated.requirement, new), stated.place
                )
        self._workers = Workers()
        if context.offline:
            self._workers.close()  # with no latency to hide, guessing is only a cost
        # The first pages arrive while the rules are read.
        for name in {each.name for each in requirements} - {*self.direct, *target.fixed}:
            self._workers.submit(partial(self.sources.finder.listing, name))
        self.rules = active_rules(root, settings, context.cache)
        self.request = Request(
            target,
            requirements,
            on_target(spec.constraints),
            on_target(spec.overrides),
            active_cases(self.rules, target, self.names, {r.name for r in requirements}),
            pre=settings.pre or spec.pre,
            prereleases=selection.prereleases,
            resolution=selection.resolution,
        )
        self.provider = IndexProvider(
            target,
            self.sources.finder,
            self.sources.reader,
            files,
            self._workers,
            read_declarations(settings.declare) | selection.metadata,
            {name: (each.release, each.declaration) for name, each in self.direct.items()},
            context,
            renamed,
            selection.edits,
        )
        if choices := list(alternatives_as_constraints(selection, self.provider)):
            self.request = replace(self.request, constraints=[*self.request.constraints, *choices])

        self.deriver = Deriver(
            self.provider,
            WheelFacts(self.sources.reader, context),
            self._workers,
            settings.ignore_rules,
            code_imports([root / path for path in settings.code], root) if settings.code else (),
            self.names,
        )
        self.prebuilt = PrebuiltFinder(
            self.sources.transport, self.sources.reader, context, settings.wheel_sites
        )
        if not settings.no_wheel_facts:
            self.request = replace(self.request, derive=self.deriver.derive)

    def _open_sources(self, interpreter: Interpreter, locked: LockedIndexes | None) -> Sources:
        spec = self.spec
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
        if not self.context.offline:
            prefetcher = Prefetcher(request, self.provider, self._workers)
            self.provider.on_metadata = prefetcher.notice
            prefetcher.start()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *error: object) -> None:
        self._workers.close()


def code_names(root: Path, settings: Settings) -> CodeNames:
    probe = settings.probe
    if probe and lacks_its_script(probe, root):
        raise BadInput("the probe is not a file", place=Place(probe_words(probe, root)[0]))
    paths = [*settings.code, *(probe_scripts(probe, root) if probe else ())]
    return CodeNames(mentioned_names(map(root.joinpath, paths)), is_whole=bool(settings.code))


def active_rules(root: Path, settings: Settings, cache: Cache) -> list[Rule]:
    if settings.no_rules and not settings.learned:
        return []
    book = RuleBook(root, settings.rules, cache)
    if settings.no_rules:
        return [rule for rule in book if rule.id in settings.learned]
    ignored = {book[each].id for each in settings.ignore_rules if not each.startswith(DERIVED)}
    return [rule for rule in book if rule.id not in ignored]
