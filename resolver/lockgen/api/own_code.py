"""Judging every use in the project's code, or in an exercise."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from lockgen.api.conditions import doubt_of
from lockgen.api.distribution import Module
from lockgen.api.environment import NotRead
from lockgen.api.guarded_code import names_only_guarded
from lockgen.api.implied_imports import absent_imports
from lockgen.api.lookup import Lookup
from lockgen.api.reach import Frame, Walk
from lockgen.api.report import Site, Unprovided
from lockgen.api.summary import (
    Call,
    Class,
    Function,
    Summary,
    Use,
    module_path,
)
from lockgen.api.values import UNKNOWN, ClassValue, FunctionValue, Instance, Method, Missing, Value

_AS_A_SCRIPT = {"__main__": "True"}


class OwnCode:
    """All of it counts, whether or not anything calls it, but for what only guarded code calls."""

    def __init__(self, walk: Walk, announce: Callable[[str], None], root: str = "") -> None:
        self.imports: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """The packages that each module imports."""
        self.runnable: set[str] = set()
        """The modules that do something when they are run as `__main__`."""
        self.patches: set[str] = set()
        self.read_names: set[str] = set()
        self.unparsed: list[str] = []
        self.strays: list[tuple[Frame, Use]] = []
        """The uses of a member that no class was seen to have."""
        self._walk, self._lookup = walk, walk.lookup
        self._environment = walk.lookup.environment
        self._announce = announce
        self._root = root
        self._own_imports: defaultdict[str, list[str]] = defaultdict(list)
        self._methods_called: dict[str, tuple[Frame, Use]] = {}
        self._built: dict[ClassValue, None] = {}
        self._only_guarded = set() if root else names_only_guarded(self._lookup, announce)

    def read(self, name: str) -> None:
        project, module = self._environment.project, self._environment.module(name)
        if not (module and module.source):
            return
        summary = module.distribution.summary(module, module.source)
        if not self._root:
            self.unparsed += map(str, project.unread_cells(name))
        if summary.error:
            line, _, cause = summary.error.partition(": ")
            self.unparsed.append(f"{project.place(name, int(line))} ({cause})")
            return
        self.patches.update(summary.patches)
        if name.rpartition(".")[2] in self._only_guarded:
            return
        self._walk.judge_syntax(module, 0, "")
        for frame, uses in frames(self._lookup, module, summary):
            function = frame.function.definition if frame.function else None
            if function and function.body:
                self.patches.update(function.body.patches)
            if function is None or self._only_guarded.isdisjoint(function.name.split(".")):
                for use in uses:
                    with suppress(NotRead):
                        self._take(use, frame)
        for number, definition in enumerate(summary.definitions):
            defined = isinstance(definition, Class) and self._lookup.resolve(f"{name}#{number}:")
            if isinstance(defined, ClassValue):
                self._walk.judge_overrides(defined, 0, "")

    def follow_methods(self) -> None:
        """A method that the code calls on anything may reach any class that it builds.

        That is how a pipeline's `fit` reaches those of its steps.
        """
        for built in self._built:
            classes = (
                each for each in self._lookup.ancestors(built) if isinstance(each, ClassValue)
            )
            for name in {name: 0 for each in classes for name in each.definition.members}:
                if name in self._methods_called:
                    frame, use = self._methods_called[name]
                    with suppress(NotRead):
                        method = self._lookup.member(Instance(built, True), name)
                        if isinstance(method, Method):
                            self._walk.follow(method, use, frame, 1, self._place(frame, use))

    def imported_from(self, starts: Iterable[str]) -> set[str]:
        """These modules of the project, and those that they are sure to import."""
        reached = set(pending := list(starts))
        while pending:
            name = pending.pop()
            fresh = {*self._own_imports[name], name.rpartition(".")[0] or name} - reached
            reached |= fresh
            pending += fresh
        return reached

    def _take(self, use: Use, frame: Frame) -> None:
        if (doubt := doubt_of(self._lookup, use, _AS_A_SCRIPT)) is None:
            return
        if any(each.name == "__main__" for each in use.conditions):
            self.runnable.add(frame.module.name)
        value: Value = UNKNOWN
        if not use.path.startswith("?"):
            doubt = int(bool(doubt and (self._root or use.kind == "import")))
            value = self._walk.take(use, frame, doubt, self._place(frame, use))
        if use.call and not self._root:
            site = Site("", frame.module.name, "", use.line, "")
            found = absent_imports(self._lookup, use, value, self.imports[site.module])
            self._walk.unprovided += (Unprovided(site, top, 0, through=name) for top, name in found)
        if use.kind in ("load", "call"):
            self.read_names.add(use.path.rpartition(".")[2])
        if use.call and (value is UNKNOWN or isinstance(value, Method)):
            # Its arguments are those for the method that it names, and not for any other.
            plain = replace(use, call=Call(unpacks_args=True))
            self._methods_called.setdefault(use.path.rpartition(".")[2], (frame, plain))
        if use.kind == "import":
            imported = self._lookup.resolve(module_path(use.path.partition(":")[0]))
            for each in (imported, value):
                if isinstance(each, Module) and each.distribution.name:
                    self.imports[frame.module.name][each.distribution.name] = None
                elif isinstance(each, Module) and not (frame.function or use.doubt):
                    self._own_imports[frame.module.name].append(each.name)
        elif use.call and isinstance(value, ClassValue):
            self._built[value] = None
        elif use.kind != "store" and (value is UNKNOWN or isinstance(value, Missing)):
            self.strays.append((frame, use))

    def _place(self, frame: Frame, use: Use) -> str:
        return self._root or f"{frame.module.name}:{use.line}"


def frames(
    lookup: Lookup, module: Module, summary: Summary, only: str | None = None
) -> Iterator[tuple[Frame, list[Use]]]:
    """The module's own code and each of its functions, or `only` one by a site's name for it."""
    if not only:
        code = lookup.environment.import_time(module) if module.distribution.name else summary
        yield Frame(module, None, None, ()), code.uses if code else []
    for number, each in enumerate(summary.definitions):
        if isinstance(each, Function) and only in (None, f"{module.name}.{each.name}"):
            function = lookup.resolve(f"{module.name}#{number}:")
            owner = None if each.owner is None else lookup.resolve(f"{module.name}#{each.owner}:")
            receiver = Instance(owner, True) if isinstance(owner, ClassValue) else None
            if isinstance(function, FunctionValue) and function.body:
                yield Frame(module, function, receiver, ()), function.body.uses
