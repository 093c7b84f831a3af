"""Starting from the project's code, or else from each package's import and exercise."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from lockgen.api.conditions import doubt_of
from lockgen.api.distribution import Module
from lockgen.api.environment import Environment, NotRead
from lockgen.api.guarded_code import names_only_guarded
from lockgen.api.implied_imports import absent_imports
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.new_syntax import HAS_ALL_SYNTAX
from lockgen.api.old_pins import judge_every_function, stray_calls
from lockgen.api.project import Project, is_beside_the_program
from lockgen.api.reach import Frame, Walk
from lockgen.api.report import Fault, Lack, Report, Site, Unprovided
from lockgen.api.summary import (
    CALL,
    EXERCISES,
    OWN,
    Call,
    Class,
    Function,
    Summary,
    Use,
    module_path,
)
from lockgen.api.values import UNKNOWN, ClassValue, FunctionValue, Instance, Method, Value
from lockgen.rules.standard_library import standard_members

_AS_A_SCRIPT = {"__main__": "True"}
# An `__init__.py` does not make a library of these.
_OF_SCRIPTS = ("", OWN, f"{OWN}.src", f"{OWN}.scripts")


def examine(
    environment: Environment,
    requested: Sequence[str],
    exercised: Sequence[str],
    held: Sequence[str],
    announce: Callable[[str], None],
) -> Report:
    """Of the requested packages, `exercised` have an exercise, and the user keeps `held` old."""
    walk = Walk(environment, announce)
    code = _OwnCode(walk, announce)
    for name in environment.project.roots:
        code.read(name)
    code.follow_methods()
    walk.run()
    # What another package does with an old pin often cannot be followed, so its exercise counts.
    direct = {package for each in code.imports.values() for package in each}
    imported = {each.name for each in walk.entered}.difference(held) | direct
    # Before the exercises, since a plain import is surer to be made than theirs.
    for distribution in filter(None, map(environment.distribution, requested)):
        if distribution.main:
            walk.enter_module(distribution.main, 0, "")
    walk.run()
    for name in (each for each in requested if each not in imported):
        if name in exercised:
            exercise = _OwnCode(walk, announce, root=name)
            exercise.read(EXERCISES + name)
            exercise.follow_methods()
        # What the code does not import may be there to be run as a command.
        with suppress(NotRead):
            own = environment.distribution(name)
            if own and (command := own.modules.get(own.commands.get(name, ""))):
                walk.enter_module(command, 0, name)
    walk.run()
    for name in held:
        is_unknown = name in exercised and name not in imported
        functions = judge_every_function(walk, name) if is_unknown else walk.functions_of(name)
        walk.faults += stray_calls(walk.lookup, functions)

    def is_reported(site: Site) -> bool:
        return not site.module.startswith(EXERCISES)

    patched = walk.patched | code.patches
    faults = [each for each in walk.faults if is_reported(each.site)]
    faults = [each for each in faults if not _is_patched(each, patched, code.read_names)]
    unprovided = _weighed(
        [each for each in walk.unprovided if is_reported(each.site)], code, environment.project
    )
    too_old = [e for e in _in_other_packages(walk) if not _is_patched(e, walk.patched, set())]
    faults = list(dict.fromkeys([*faults, *too_old, *code.strays()]))
    return Report(faults, list(dict.fromkeys(unprovided)), environment.unread, code.unparsed)


def _in_other_packages(walk: Walk) -> list[Fault]:
    """What an old Python lacks for importing those that were not seen to be imported.

    A registry or a plug-in often leads to them, and one that cannot be imported serves nobody.
    """
    environment, known = walk.lookup.environment, len(walk.faults)
    if environment.python.minor >= HAS_ALL_SYNTAX:
        return []
    for each in filter(None, environment.packages.values()):
        each.files.list_ahead()
    for each in filter(None, map(environment.distribution, environment.packages)):
        if each.main:
            walk.enter_module(each.main, 0, each.name)
    walk.run()
    return [each for each in walk.faults[known:] if each.lack.needs_a_later_python]


def own_faults(environment: Environment, announce: Callable[[str], None]) -> list[Fault]:
    """Those in the project's code itself, which takes no following of calls."""
    walk = Walk(environment, announce, follows=False)
    code = _OwnCode(walk, announce)
    for name in environment.project.roots:
        code.read(name)
    faults = [each for each in walk.faults if not _is_patched(each, code.patches, code.read_names)]
    return list(dict.fromkeys([*faults, *code.strays()]))


def own_uses(lookup: Lookup) -> Iterator[Use]:
    """The distinct uses in the project's code, without following any."""
    found: dict[Use, None] = {}
    for name in lookup.environment.project.roots:
        module = lookup.environment.module(name)
        if module and (summary := lookup.summary_of(module)):
            for frame, uses in frames(lookup, module, summary):
                paths = (in_context(use.path, frame.receiver) for use in uses)
                pairs = zip(paths, uses, strict=True)
                found |= dict.fromkeys(Use(path, use.kind, 0, use.call) for path, use in pairs)
    return iter(found)


class _OwnCode:
    """All of it counts, whether or not anything calls it, but for what only guarded code calls."""

    def __init__(self, walk: Walk, announce: Callable[[str], None], root: str = "") -> None:
        self.imports: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """The packages that each module imports."""
        self.runnable: set[str] = set()
        """The modules that do something when they are run as `__main__`."""
        self.patches: set[str] = set()
        self.read_names: set[str] = set()
        self.unparsed: list[str] = []
        self._walk, self._lookup = walk, walk.lookup
        self._environment = walk.lookup.environment
        self._announce = announce
        self._root = root
        self._own_imports: defaultdict[str, list[str]] = defaultdict(list)
        self._strays: list[tuple[Frame, Use]] = []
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

    def strays(self) -> Iterator[Fault]:
        """Calls of a method that neither the project nor the packages it imports define."""
        left = [(frame, use, use.path.rpartition(".")[2]) for frame, use in self._strays]
        left = [each for each in left if each[2] not in standard_members() and each[2][0] != "_"]
        packages = {
            package: 0 for frame, _, _ in left for package in self.imports[frame.module.name]
        }
        for name in ("", *packages) if packages else ():
            owner = self._environment.distribution(name) if name else None
            try:
                known = left and (owner or self._environment.project.distribution).vocabulary
            except NotRead:
                return
            left = [each for each in left if known and not known.defines(each[2])]
        for frame, use, name in left:
            site = Site("", frame.module.name, "", use.line, "")
            for package in self.imports[frame.module.name]:
                stray = Use(f"{package}?.{name}", "stray")
                yield Fault(site, stray, use.path, Lack("stray", name, "", (package,)), 0)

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
        elif use.call and value is UNKNOWN and use.path.rpartition(".")[2].isidentifier():
            before = self._lookup.resolve(
                in_context(use.path, frame.receiver).rpartition(".")[0] or "?"
            )
            if not isinstance(before, Module):
                self._strays.append((frame, use))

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


def _weighed(imports: list[Unprovided], code: _OwnCode, project: Project) -> Iterator[Unprovided]:
    """Puts in doubt those of the project's own that it may well do without.

    A package's users import more of it than it does itself, and its tests and examples show what.
    """
    modules = project.distribution.modules
    parents = {name: name.rpartition(".")[0] for name in project.roots}
    outermost = {n for n, p in parents.items() if p in _OF_SCRIPTS or not modules[p].source}
    program = {name for name in outermost if not is_beside_the_program(name)}
    scripts = {name for name in program if not modules[name].is_package}
    on_import = code.imported_from(program - scripts)
    users = (n for n in parents if n.endswith(".__main__") or is_beside_the_program(n))
    used = code.imported_from([*program, *users, *code.runnable])
    for each in imports:
        name = each.site.module
        is_needed = name in used and (name in scripts or not each.site.function)
        if is_beside_the_program(name):
            is_needed = is_needed and name in on_import
        if each.site.package:
            yield each
        else:
            is_on_import = name in on_import and not each.through
            yield replace(each, doubt=each.doubt or int(not is_needed), is_on_import=is_on_import)


def _is_patched(fault: Fault, patched: set[str], read: set[str]) -> bool:
    """Code often puts back what a release has dropped, as in `np.float = float`."""
    if fault.lack.kind == "setting":
        return fault.lack.subject.rpartition(".")[2] in read  # the project's own attribute
    if fault.lack.kind in ("stray", "override", "syntax"):
        return False
    if module_path(fault.lack.subject) in patched:
        return True
    owner, _, name = fault.lack.subject.rpartition(".")
    ends = (
        f"{owner.rpartition('.')[2]}{mark}.{last}" for mark in (":", "") for last in (name, "*")
    )
    written = fault.written.partition(f".{name}")[0].removesuffix(f".{CALL}")
    suffixes = (*ends, f"{fault.written.partition(f'.{name}')[0]}.{name}", f"{written}.{name}")
    return any(each.endswith(suffixes) for each in patched)
