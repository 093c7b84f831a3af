"""One plan's inputs, rules and indexes, ready to be solved as often as needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lockgen.index.catalog import IndexCatalog
from lockgen.index.prefetch import Prefetcher
from lockgen.index.releases import FileFilter
from lockgen.index.workers import Workers
from lockgen.inputs.code import mentioned_names
from lockgen.inputs.reading import read_declarations, read_inputs
from lockgen.inputs.settings import Settings
from lockgen.inputs.wishes import expand_variables
from lockgen.rules.loader import RuleBook
from lockgen.rules.rule import Rule
from lockgen.rules.scope import clauses_for
from lockgen.solver.audit import audit
from lockgen.solver.blockers import solve_or_refuse
from lockgen.solver.request import Request
from lockgen.solver.solve import Solution
from lockgen.targets.gpus import driver_shortfall
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target
from lockgen.values.cache import Cache
from lockgen.values.errors import Inconclusive, LockgenError, Refusal, together
from lockgen.values.requirements import Demand, parse_requirement
from lockgen.workflows.sources import Context, Sources, named_indexes

if TYPE_CHECKING:
    from lockgen.index.direct import Direct

DEFAULT_STACK = "the target's default stack"


class Job:
    def __init__(
        self,
        settings: Settings,
        target: Target,
        context: Context,
        kept_links: Mapping[str, str] | None = None,
    ) -> None:
        self.settings = settings
        self.context = context
        interpreter = Interpreter(target)
        self.wishes = wishes = read_inputs(settings, interpreter)
        if not settings.inputs:
            wishes.requirements += [
                Demand(parse_requirement(r), DEFAULT_STACK) for r in target.stack
            ]
        self.names = code_names(settings)
        self.rules = active_rules(settings, context.cache)
        archives = [expand_variables(link.location) for link in wishes.links]
        self.sources = sources = Sources(named_indexes(settings, wishes), context, archives)
        files = FileFilter(interpreter, settings.as_of, wishes.only_binary, wishes.no_binary)
        self.direct: dict[str, Direct] = {}
        if wishes.links:
            from lockgen.index.direct import DirectReader
            from lockgen.workflows.links import read_links

            reader = DirectReader(sources.transport, sources.reader, context.cache, files)
            self.direct = read_links(wishes, target, reader, kept_links or {})

        def on_target(demands: Sequence[Demand]) -> list[Demand]:
            return [demand for demand in demands if interpreter.needs(demand.requirement)]

        self.request = Request(
            target,
            on_target(wishes.requirements),
            on_target(wishes.constraints),
            on_target(wishes.overrides),
            clauses_for(self.rules, target, self.names, {d.name for d in wishes.requirements}),
            pre=settings.pre or wishes.pre,
        )
        self._workers = Workers()
        if context.offline:
            self._workers.close()  # with no latency to hide, guessing is only a cost
        self.catalog = IndexCatalog(
            target,
            self.sources.finder,
            self.sources.reader,
            files,
            self._workers,
            read_declarations(settings.declare),
            {name: (each.release, each.declaration) for name, each in self.direct.items()},
            context.progress,
        )

    def solve(self, request: Request) -> Solution:
        _refuse_old_driver(request.target)
        self.prefetch(request)
        # Bad lines are left out and the rest is still solved, so that one run shows everything.
        problems = self.wishes.problems
        try:
            solution = solve_or_refuse(request, self.catalog)
        except LockgenError as error:
            raise together([*problems, self._placed(error)]) from error
        if problems:
            raise together(problems)
        if faults := audit(request, self.catalog, solution.graph.pins):
            raise Inconclusive(
                "\n  ".join(["the audit rejects the solver's answer:", *faults]),
                "this is a bug in lockgen; please report it with your inputs",
            )
        return solution

    def prefetch(self, request: Request) -> None:
        if not self.context.offline:
            prefetcher = Prefetcher(request, self.catalog, self._workers)
            self.catalog.on_metadata = prefetcher.notice
            prefetcher.start()

    def _placed(self, error: LockgenError) -> LockgenError:
        for url, place in self.wishes.places.items():
            if isinstance(error, Inconclusive) and url in error.message:
                return Inconclusive(f"{place}: {error.message}", error.hint)
        return error

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *error: object) -> None:
        self._workers.close()


def code_names(settings: Settings) -> frozenset[str] | None:
    paths = [*settings.code, *filter(None, [settings.probe])]
    return mentioned_names(map(Path, paths)) if paths else None


def active_rules(settings: Settings, cache: Cache) -> list[Rule]:
    if settings.no_rules and not settings.learned:
        return []
    book = RuleBook(Path(), map(Path, settings.rules), cache)
    if settings.no_rules:
        return [rule for rule in book if rule.id in settings.learned]
    ignored = {book[rule_id].id for rule_id in settings.ignore_rules}
    return [rule for rule in book if rule.id not in ignored]


def _refuse_old_driver(target: Target) -> None:
    reason = target.cuda and driver_shortfall(target.cuda, target.driver)
    if reason and "torch" in target.fixed:
        raise Refusal(f"the torch of {target.name} {reason}", "choose another image or machine")
