"""The inputs, rules and indexes of one target, read once and solved as often as needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lockgen.derived.deriver import Deriver
from lockgen.derived.facts import WheelFacts
from lockgen.derived.packages import renamed_packages
from lockgen.index.prefetch import Prefetcher
from lockgen.index.provider import IndexProvider
from lockgen.index.releases import FileFilter
from lockgen.inputs.code import code_imports, mentioned_names
from lockgen.inputs.probe import lacks_its_script, probe_scripts, probe_words
from lockgen.inputs.reading import read_declarations, read_inputs
from lockgen.inputs.settings import Settings
from lockgen.model.errors import BadInput, Inconclusive, Place, Unsatisfiable
from lockgen.model.requirements import UserRequirement, parse_requirement, under_name
from lockgen.rules.loader import RuleBook
from lockgen.rules.rule import DERIVED, Rule
from lockgen.rules.scope import CodeNames, active_cases
from lockgen.session.prebuilt import PrebuiltFinder
from lockgen.session.selection import alternatives_as_constraints, edits_for_links
from lockgen.session.sources import Sources, named_indexes
from lockgen.solver.blockers import solve_or_refuse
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
        archives = [expand_variables(link.location) for link in spec.links]
        self.sources = sources = Sources(root, named_indexes(settings, spec), context, archives)
        selection = spec.selection
        files = FileFilter(
            interpreter, settings.as_of, spec.only_binary, spec.no_binary, selection.date_limits
        )
        self.direct: dict[str, DirectUrl] = {}
        if spec.links:
            from lockgen.index.direct_urls import DirectUrlReader
            from lockgen.session.direct_urls import read_links

            reader = DirectUrlReader(root, sources.transport, sources.reader, context.cache, files)
            self.direct = read_links(spec, target, reader, kept_links or {})
            selection.edits += edits_for_links(selection, self.direct)
            # Those projects may have named indexes of their own.
            self.sources = Sources(root, named_indexes(settings, spec), context, archives)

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

    def solve(self, request: Request) -> Solution:
        finder = self.sources.finder
        try:
            solution = solve_or_refuse(request, self.provider)
        except Unsatisfiable:
            finder.check_forbidden(finder.names_listed())
            raise
        finder.check_forbidden(n for n, pin in solution.graph.pins.items() if pin.origin == "index")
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
