"""Following imports and calls from the roots, and collecting the uses that are missing."""

from collections.abc import Callable
from typing import NamedTuple

from lockgen.api.conditions import constant_arguments, doubt_of
from lockgen.api.distribution import Distribution, Module
from lockgen.api.environment import Environment, NotRead
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.report import Fault, Lack, Site, Unprovided
from lockgen.api.summary import (
    CALL,
    SELF,
    SUPER,
    Call,
    ImportTime,
    Use,
    module_path,
)
from lockgen.api.values import (
    UNKNOWN,
    ClassValue,
    Either,
    FunctionValue,
    Instance,
    Method,
    Missing,
    Standard,
    Value,
    qualified_name,
)
from lockgen.api.verdicts import verdict
from lockgen.rules.modules import known_distribution

MOST_DOUBT = 2
"""Inside packages, calls are followed past this many branches that nothing decides."""


class Frame(NamedTuple):
    module: Module
    function: FunctionValue | None
    receiver: Instance | None
    constants: tuple[tuple[str, str], ...]


class Walk:
    def __init__(
        self, environment: Environment, announce: Callable[[str], None], *, follows: bool = True
    ) -> None:
        self._follows = follows
        self.lookup = Lookup(environment)
        self.faults: list[Fault] = []
        self.unprovided: list[Unprovided] = []
        self.patched: set[str] = set()
        self._environment = environment
        self._announce = announce
        self._seen: dict[Frame, int] = {}
        self._pending: list[list[tuple[Frame, str]]] = [[] for _ in range(MOST_DOUBT + 1)]
        self.entered: set[Distribution] = set()
        self._built: set[ClassValue] = set()
        self._settled: set[tuple[str, str, str, Call | None]] = set()

    def run(self) -> None:
        """Goes through all that has been entered, the least doubtful first."""
        while (
            doubt := next((n for n, each in enumerate(self._pending) if each), None)
        ) is not None:
            frame, root = self._pending[doubt].pop()
            if self._seen[frame] == doubt:
                try:
                    self._visit(frame, doubt, root)
                except NotRead:
                    continue

    def enter_module(self, module: Module, doubt: int, root: str) -> None:
        if module.name in self._environment.project.roots:
            return
        if self._enter(Frame(module, None, None, ()), doubt, root):
            parent = module.name.rpartition(".")[0]
            if parent and (above := self._environment.module(parent)):
                self.enter_module(above, doubt, root)

    def take(self, use: Use, frame: Frame, doubt: int, root: str) -> Value:
        """Judges one use that is reached, and enters what it leads to."""
        path = in_context(use.path, frame.receiver)
        value = self.lookup.resolve(path)
        # What a function imports is most often for one feature among many.
        further = doubt + (
            use.kind == "import" and bool(frame.function and frame.module.distribution.name)
        )
        if use.kind == "import":
            imported = self.lookup.resolve(module_path(path.partition(":")[0]))
            if isinstance(imported, Module):
                self.enter_module(imported, further, root)
            elif isinstance(imported, Standard) or getattr(imported, "owner", None) == "":
                top = path.partition(":")[0].partition(".")[0]
                is_supplied = top in self._environment.dropped and known_distribution(top)
                is_absent = not isinstance(imported, Standard) or is_supplied
                if is_absent and top not in frame.module.distribution.vendored:
                    site = self._site(frame, use, root)
                    own_doubt = 0 if site.package else use.doubt
                    self.unprovided.append(Unprovided(site, top, further + own_doubt))
        is_unknown = value is UNKNOWN and not frame.module.distribution.name
        if isinstance(value, Missing | Standard) or is_unknown or use.call or use.kind == "fields":
            self.judge(use, path, frame, doubt, root)
        self.follow(value, use, frame, further, root)
        if use.kind == "load" and (getter := self.lookup.getter(path)):
            self._call(getter.function, getter.receiver, Call(), frame, doubt, root)
        if use.call and not doubt and isinstance(value, FunctionValue | Method):
            # Something has built what it returns, though often in a way that cannot be followed.
            result = self.lookup.resolve(f"{path}.{CALL}")
            if isinstance(result, Instance) and not result.is_exact:
                self._build(result.of, Use(path, "load"), frame, doubt, root)
        return value

    def follow(self, value: Value, use: Use, frame: Frame, doubt: int, root: str) -> None:
        # What is only mentioned is often a callback.
        calling = doubt + (use.call is None)
        # A package may import a module only when one of its names is first used.
        is_late = use.kind != "import" and bool(frame.module.distribution.name)
        importing = doubt + is_late
        match value:
            case Module():
                self.enter_module(value, importing, root)
            case FunctionValue():
                self.enter_module(value.module, importing, root)
                if use.kind != "import":
                    self._call(value, None, use.call, frame, calling, root)
            case Method():
                is_super = f"{SUPER}." in use.path and frame.receiver
                receiver = frame.receiver if is_super else value.receiver
                self._call(value.function, receiver, use.call, frame, calling, root)
            case ClassValue():
                self.enter_module(value.module, importing, root)
                if use.call:
                    self._build(value, use, frame, doubt, root)
            case Instance() if use.call:
                for name in ("__call__", "forward"):
                    self.follow(self.lookup.member(value, name), use, frame, doubt, root)
            case Either():
                for each in value.options:
                    self.follow(each, use, frame, doubt, root)

    def modules_of(self, package: str) -> list[Module]:
        """Those that have been imported."""
        modules = (frame.module for frame in self._seen if frame.function is None)
        return [module for module in modules if module.distribution.name == package]

    def functions_of(self, package: str) -> list[Frame]:
        """Those that have been called, each once."""
        frames = (frame for frame in self._seen if frame.module.distribution.name == package)
        return list({frame.function: frame for frame in frames if frame.function}.values())

    def judge_overrides(self, of: ClassValue, doubt: int, root: str) -> None:
        """Those of the class's methods that replace one of another package's."""
        if of in self._built:
            return
        self._built.add(of)
        package, frame = of.module.distribution.name, Frame(of.module, None, None, ())
        bases = (each for each in self.lookup.ancestors(of) if isinstance(each, ClassValue))
        foreign = [base for base in bases if base.module.distribution.name not in (package, "")]
        for name in of.definition.members if foreign else ():
            if name[:2] != "__" and any(name in base.definition.members for base in foreign):
                use = Use(f"{of.path}.{name}", "override", of.definition.lines.get(name, 0))
                self.judge(use, use.path, frame, doubt, root)

    def judge_syntax(self, module: Module, doubt: int, root: str) -> None:
        for what, since, line in self._environment.new_syntax(module):
            use, lack = Use("", "syntax", line), Lack("syntax", what, since, ())
            site = self._site(Frame(module, None, None, ()), use, root)
            self.faults.append(Fault(site, use, "", lack, doubt))

    def _enter(self, frame: Frame, doubt: int, root: str) -> bool:
        if not self._follows or doubt >= self._seen.get(frame, MOST_DOUBT + 1):
            return False
        self._seen[frame] = doubt
        self._pending[doubt].append((frame, root))
        if (distribution := frame.module.distribution) not in self.entered:
            self.entered.add(distribution)
            distribution.files.read_ahead(distribution.product)
        return True

    def _visit(self, frame: Frame, doubt: int, root: str) -> None:
        function = frame.function
        code = function.body if function else self._environment.import_time(frame.module)
        if code is None:
            return
        if frame.function is None:
            self._announce(frame.module.distribution.name)
            self.judge_syntax(frame.module, doubt, root)
        self.patched.update(path for path in code.patches if path[-1] != "*")
        for name in code.modules if isinstance(code, ImportTime) else ():
            self.enter_module(frame.module.distribution.modules[name], doubt, root)
        constants = dict(frame.constants)
        for use in code.uses:
            added = doubt_of(self.lookup, use, constants) if use.conditions else use.doubt
            if added is None or doubt + added > MOST_DOUBT:
                continue
            if use.kind == "import" and not frame.function and frame.module.distribution.name:
                self._import(use, frame, doubt + added, root)
            else:
                self.take(use, frame, doubt + added, root)

    def _import(self, use: Use, frame: Frame, doubt: int, root: str) -> None:
        """Most uses are a package's imports from itself, which need no lookup."""
        name, _, taken = use.path.partition(":")
        modules = frame.module.distribution.modules
        own = modules.get(name + taken) or modules.get(name)
        if own is None:
            self.take(use, frame, doubt, root)
            return
        self.enter_module(own, doubt, root)
        # A lazy package may give a placeholder where a framework is absent.
        if taken and own.name == name and own.is_package and self._is_lazy(own):
            self.take(use, frame, doubt + 1, root)

    def _is_lazy(self, package: Module) -> bool:
        return package.source is None or package.distribution.is_lazy(package.source)

    def _build(self, of: ClassValue, use: Use, frame: Frame, doubt: int, root: str) -> None:
        for name in ("__init__", "__post_init__"):
            self.follow(self.lookup.member(Instance(of, True), name), use, frame, doubt, root)
        for each in self.lookup.ancestors(of):
            if isinstance(each, ClassValue):
                self.judge_overrides(each, doubt, root)

    def _call(
        self,
        function: FunctionValue,
        receiver: Instance | None,
        call: Call | None,
        caller: Frame,
        doubt: int,
        root: str,
    ) -> None:
        if function.module.name in self._environment.project.roots:
            return
        # In what an import calls, only the certain counts: much of it just registers callbacks.
        doubt += 2 * (caller.function is None and bool(caller.module.distribution.name))
        if doubt > MOST_DOUBT or function.file[-1] == "i" or not (body := function.body):
            return
        for path in function.definition.decorators if call else ():
            if isinstance(decorator := self.lookup.within(function, path), FunctionValue):
                self._enter(Frame(decorator.module, decorator, None, ()), doubt, root)
        constants = constant_arguments(body, call, dict(caller.constants), receiver is not None)
        self._enter(Frame(function.module, function, receiver, constants), doubt, root)

    def judge(self, use: Use, path: str, frame: Frame, doubt: int, root: str) -> None:
        package = frame.module.distribution.name
        if (key := (package, path, use.kind, use.call)) in self._settled:
            return
        if package:
            # A base class's call of an override is judged as that override.
            inherited = frame.receiver and frame.receiver.of.module.distribution.name != package
            if inherited and use.path[0] == SELF:
                return
        elif self._environment.project.is_beside(frame.module.name, path.partition(":")[0]):
            return
        # A hook that calls a base class's, where there is none any more, is itself never called.
        name = frame.function.definition.name.rpartition(".")[2] if frame.function else ""
        if use.path.endswith(f"{SUPER}.{name}") and isinstance(self.lookup.resolve(path), Missing):
            return
        exact = self.lookup.exact(use, path)
        if exact and isinstance(lack := verdict(self.lookup, exact, package), Lack):
            doubt = doubt if package else 0
            self.faults.append(Fault(self._site(frame, use, root), exact, use.path, lack, doubt))
            if not package:
                return  # each of the project's lines is listed
        self._settled.add(key)

    def _site(self, frame: Frame, use: Use, root: str) -> Site:
        function = qualified_name(frame.function) if frame.function else ""
        return Site(frame.module.distribution.name, frame.module.name, function, use.line, root)
