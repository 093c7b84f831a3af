"""The files for an environment, chosen and fetched by lockgen, which alone has the logins."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path
from tempfile import mkdtemp

from lockgen.index.access import IndexAccess
from lockgen.index.downloads import download
from lockgen.index.provider import IndexProvider
from lockgen.index.releases import FileFilter
from lockgen.model.declarations import parse_dependency
from lockgen.model.errors import Place
from lockgen.model.releases import Artifact, Release
from lockgen.model.requirements import UserRequirement
from lockgen.rules.findings import Finding
from lockgen.solver.blockers import solve_or_refuse
from lockgen.solver.request import Request
from lockgen.system.context import Context
from lockgen.system.workers import Workers
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target

_DOWNLOADS_AT_ONCE = 6


class WheelSupply:
    def __init__(self, target: Target, access: IndexAccess, context: Context, folder: Path) -> None:
        self.access = access
        self.context = context
        self.target = target.bare()
        """The machine without its image and GPU, as an isolated build sees it."""
        self.interpreter = Interpreter(self.target)
        self._folder = folder
        self._fetched: dict[str, Path] = {}
        self._resolved: dict[object, list[Release]] = {}

    def resolve(
        self,
        requirements: Iterable[str],
        place: str,
        as_of: date | None,
        constraints: Sequence[str] = (),
        preferred_day: date | None = None,
        cases: Sequence[Finding] = (),
    ) -> list[Release]:
        """What pip would install, apart from `cases`. Raises Unsatisfiable or a ValueError."""
        parsed = [
            each for each in map(parse_dependency, requirements) if self.interpreter.applies(each)
        ]
        rules = frozenset((each.id, each.case) for each in cases)
        key = frozenset(map(str, parsed)), as_of, frozenset(constraints), preferred_day, rules
        if key not in self._resolved:
            access, files = self.access, FileFilter(self.interpreter, as_of)
            limits = filter(self.interpreter.applies, map(parse_dependency, constraints))
            request = Request(
                self.target,
                [UserRequirement(each, Place(place)) for each in parsed],
                [UserRequirement(each, Place("the lock")) for each in limits],
                cases=cases,
                preferred_day=preferred_day,
            )
            with closing(Workers()) as workers:
                provider = IndexProvider(
                    self.target,
                    access.finder,
                    access.reader,
                    files,
                    workers,
                    {},
                    {},
                    self.context,
                    {},
                )
                self._resolved[key] = list(solve_or_refuse(request, provider).graph.pins.values())
        return self._resolved[key]

    def new_folder(self) -> Path:
        """For one file."""
        self._folder.mkdir(parents=True, exist_ok=True)
        return Path(mkdtemp(dir=self._folder))

    def fetch(self, files: Sequence[Artifact]) -> list[Path]:
        """Each in a folder of its own, for as long as this supply lasts."""
        fresh = {file.url: file for file in files if file.url not in self._fetched}

        def fetch(file: Artifact) -> Path:
            self.context.progress.status(f"fetching {file.filename}")
            folder = self.new_folder()
            return download(self.access.transport, self.context.cache, file, folder)

        pool = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
        try:
            self._fetched |= dict(zip(fresh, pool.map(fetch, fresh.values()), strict=True))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [self._fetched[file.url] for file in files]
