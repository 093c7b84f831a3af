"""Reading expressions: the path that each stands for, and the uses in it."""

import ast
import builtins
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from lockgen.api import guards
from lockgen.api.guards import CERTAIN, GUARDED, POSSIBLE, Branch
from lockgen.api.summary import CALL, INDEX, INSTANCE, SELF, SUPER, UNKNOWN, Call, Use, module_path
from lockgen.api.version_tests import VersionTests
from lockgen.rules.standard_library import changes, is_standard
from lockgen.system.python_source import parse_python

NONE = "builtins:.None"
_BUILTINS = {name: f"builtins:.{name}" for name in dir(builtins)}
_IMPORTERS = ("builtins:.__import__", "importlib:.import_module")
_LONGEST_PATH = 240
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)


class Expressions:
    """Reads the code of one module or function, in the order in which it would run."""

    def __init__(self, outer: Mapping[str, str], starred: str | None, *, is_own: bool) -> None:
        """`starred` is the module's path, if `import *` can have brought names into it."""
        self.scope: dict[str, str] = {}
        self.uses: list[Use] = []
        self.patches: list[str] = []
        self.guarded: set[str] = set()
        self.strays: set[str] = set()
        self.branch = CERTAIN
        self.parameters: set[str] = set()
        """Those that still hold what the caller gave."""
        self.flags: set[str] = set()
        """Variables that come from a version or the like, and as `?name` those of a `try`."""
        self.version_tests = VersionTests(self.path)
        self.own_keywords: str | None = None
        self.dictionaries: dict[str, list[str]] = {}
        """The keys of variables that were given a literal one, and have only been unpacked."""
        self.owner: str | None = None
        self.is_own = is_own
        """The user's own code, of which more is recorded."""
        self.is_a_module = self.is_an_exercise = False
        self.starred = starred
        self._outer = outer

    def use(self, node: ast.expr) -> str:
        """Records the uses in the expression, and gives its path."""
        path = self.path(node)
        # A variable's value was recorded where it was computed. What a `try` sets may be None.
        is_global = type(node) is ast.Name and node.id not in self.scope
        if type(node) is ast.Attribute or (is_global and not self._is_tried(node)):
            self.record(Use(path, "load", node.end_lineno or node.lineno))
        return path

    def path(self, node: ast.expr) -> str:
        """Like `use`, but the name that it ends in is left for the caller to record."""
        if type(node) is ast.Name:
            name = node.id
            self.dictionaries.pop(name, None)
            known = self.scope.get(name) or self._outer.get(name) or _BUILTINS.get(name)
            return known or (f"{self.starred}.{name}" if self.starred else UNKNOWN)
        if type(node) is ast.Attribute:
            return _step(self.path(node.value), node.attr)
        if type(node) is ast.Constant:
            return NONE if node.value is None else UNKNOWN
        if type(node) is ast.Call:
            return self._call(node)
        if type(node) is ast.Subscript:
            self.use(node.slice)
            return _step(self.use(node.value), INDEX)
        if type(node) is ast.Await:
            return self.use(node.value)
        self._compound(node)
        return UNKNOWN

    def record(self, use: Use) -> None:
        path, branch = use.path, self.branch
        if path[0] == UNKNOWN:
            if use.call and not (self.is_own or branch.is_guarded or branch.is_about_the_lock):
                self.strays.add(path[2:])
            if not (self.is_own and use.call):
                return
        elif use.kind != "import" and is_standard(path) and not changes(path):
            return
        if branch.is_guarded:
            if self.is_own:
                self.guarded.add(path)
        elif branch is CERTAIN:
            self.uses.append(use)
        else:
            self.uses.append(
                Use(path, use.kind, use.line, use.call, branch.doubt, branch.conditions)
            )

    def under(self, branch: Branch, read: Callable[[], object]) -> None:
        outer, self.branch = self.branch, branch.within(self.branch)
        read()
        self.branch = outer

    def test(self, node: ast.expr) -> tuple[Branch, Branch]:
        """Reads a test, and gives the branches where it holds and where it does not."""
        if type(node) is ast.BoolOp:
            is_all = type(node.op) is ast.And
            so_far, outer = CERTAIN, self.branch
            for value in node.values:
                self.branch = so_far.within(outer)
                so_far = self.test(value)[not is_all].within(so_far)
                so_far = so_far._replace(doubt=min(so_far.doubt, 2))
            self.branch = outer
            other = GUARDED if so_far.is_guarded else POSSIBLE
            return (so_far, other) if is_all else (other, so_far)
        if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
            holds, fails = self.test(node.operand)
            return fails, holds
        self.use(node)
        decided = guards.branches(node, self.parameters, is_an_exercise=self.is_an_exercise)
        if not (decided or self.is_own):
            decided = self.version_tests.branches(node) or self._around_hasattr(node)
        if decided:
            return decided
        if self.is_about_the_environment(node) or self._is_a_flag(node):
            return GUARDED, GUARDED
        parts = guards.words(node).split()
        # A package's test that no argument reaches is about its surroundings.
        if not self.is_own and (self.is_a_module or self.scope.keys().isdisjoint(parts)):
            return GUARDED, GUARDED if self.is_a_module else POSSIBLE
        return guards.undecided(node)

    def _around_hasattr(self, test: ast.expr) -> tuple[Branch, Branch] | None:
        """What an import does in place of a name counts where the lock lacks that name."""
        match test:
            case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(str(name))]):
                path = f"{self.path(owner)}.{name}"
                if self.is_a_module and re.fullmatch(r"[\w.]+:(\.\w+)+", path):
                    return GUARDED, guards.if_importable([path])[1]
        return None

    def is_about_the_environment(self, node: ast.expr) -> bool:
        names = guards.words(node)
        return guards.is_about_the_environment(names) or not self.flags.isdisjoint(names.split())

    def _is_a_flag(self, test: ast.expr) -> bool:
        """It shows whether a `try` worked, or is worked out where this reader does not see it."""
        match test:
            case ast.Compare(left, [ast.Is() | ast.IsNot()]):
                return self._is_tried(left)
            case ast.Name():
                is_imported = re.fullmatch(r"[^#]+:\.\w+", path := self.path(test)) and path != NONE
                return self._is_tried(test) or bool(is_imported)
            case ast.Call(ast.Name(), [], []):
                return self.is_own
        return False

    def _is_tried(self, node: ast.expr) -> bool:
        return type(node) is ast.Name and f"?{node.id}" in self.flags

    def annotation(self, node: ast.expr | None) -> list[str]:
        """The paths of what a value with this annotation can be, apart from None."""
        match node:
            case ast.Constant(None):
                return []
            case ast.Constant(str(text)):
                with suppress(SyntaxError, ValueError, IndexError, AttributeError):
                    return self.annotation(parse_python(text).body[0].value)  # type: ignore[attr-defined]
            case ast.BinOp(left, ast.BitOr(), right):
                return self.annotation(left) + self.annotation(right)
            case ast.Subscript(base, inner) if guards.words(base).endswith(("Optional", "Union")):
                return [
                    p for each in getattr(inner, "elts", [inner]) for p in self.annotation(each)
                ]
            case ast.Subscript(base):
                return self.annotation(base)
            case ast.Name("Self") | ast.Attribute(attr="Self"):
                return [SELF]
            case ast.Name() | ast.Attribute():
                return [_step(self.path(node), INSTANCE)]
        return [UNKNOWN]

    def bind(self, target: ast.expr, path: str) -> None:
        if type(target) is ast.Name:
            self.scope[target.id] = path
            self.parameters.discard(target.id)
            self.dictionaries.pop(target.id, None)
        elif type(target) is ast.Attribute:
            owner = self.use(target.value)
            self.store(owner, target.attr, path)
            if self.is_own and owner[0] != SELF and owner.endswith((CALL, INSTANCE)):
                self.record(Use(f"{owner}.{target.attr}", "store", target.lineno))
        elif isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                self.bind(each, UNKNOWN)
        elif type(target) is ast.Starred:
            self.bind(target.value, UNKNOWN)
        else:
            self.use(target)

    def store(self, owner: str, name: str, value: str) -> None:
        if owner[0] != UNKNOWN:
            self.patches.append(f"{owner}.{name}")

    def shadowing(self, names: list[str], read: Callable[[], object]) -> None:
        """Reads a scope inside this one, such as a lambda's."""
        scope, parameters = self.scope, self.parameters
        for name in names:
            self.dictionaries.pop(name, None)
        self.scope = scope | dict.fromkeys(names, UNKNOWN)
        self.parameters = parameters.difference(names)
        read()
        self.scope, self.parameters = scope, parameters

    def _call(self, node: ast.Call) -> str:
        function = self.path(node.func)
        constants: list[tuple[int | str, str]] = []
        unpacks_args = unpacks_keywords = forwards = False
        for position, argument in enumerate(node.args):
            self.use(argument)
            unpacks_args |= type(argument) is ast.Starred
            if not unpacks_args and (value := self._constant(argument)):
                constants.append((position, value))
        keywords: list[str] = []
        for keyword in node.keywords:
            variable = "" if keyword.arg else getattr(keyword.value, "id", "")
            if variable not in self.dictionaries:
                self.use(keyword.value)
            if keyword.arg is None:
                unpacks_keywords = True
                forwards |= variable == self.own_keywords
                keywords += self.dictionaries.get(variable) or literal_keys(keyword.value)
            else:
                keywords.append(keyword.arg)
                if value := self._constant(keyword.value):
                    constants.append((keyword.arg, value))
        if function == "functools:.partial" and node.args:
            named = Call(0, tuple(each.arg for each in node.keywords if each.arg), True, True)
            self.record(Use(self.path(node.args[0]), "call", node.lineno, named))
        if function == "builtins:.super":
            return f"{self.owner}.{SUPER}" if self.owner else UNKNOWN
        first = getattr(node.args[0], "value", None) if node.args else None
        if function in _IMPORTERS and isinstance(first, str) and re.fullmatch(r"\w[\w.]*", first):
            self.record(Use(module_path(first), "import", node.lineno))
            return module_path(first if "module" in function else first.partition(".")[0])
        if function.endswith(".setattr") and len(node.args) == 3:
            name = node.args[1].value if isinstance(node.args[1], ast.Constant) else "*"
            self.store(self.path(node.args[0]), str(name), UNKNOWN)
        unpacks = unpacks_args, unpacks_keywords
        call = Call(len(node.args), tuple(keywords), *unpacks, forwards, tuple(constants))
        self.record(Use(function, "call", node.func.end_lineno or node.lineno, call))
        return _step(function, CALL)

    def _constant(self, node: ast.expr) -> str | None:
        if type(node) is ast.Constant:
            return repr(node.value)[:40]
        return f"${node.id}" if type(node) is ast.Name and node.id in self.parameters else None

    def _compound(self, node: ast.expr) -> None:
        if type(node) is ast.IfExp:
            holds, fails = self.test(node.test)
            self.under(holds, lambda: self.use(node.body))
            self.under(fails, lambda: self.use(node.orelse))
        elif type(node) is ast.BoolOp:
            self.test(node)
        elif type(node) is ast.Lambda:
            names = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            self.shadowing(names, lambda: self.under(POSSIBLE, lambda: self.use(node.body)))
        elif isinstance(node, _COMPREHENSIONS):
            self.shadowing([], lambda: self._comprehension(node))
        elif type(node) is ast.NamedExpr:
            self.bind(node.target, self.use(node.value))
        else:
            for child in ast.iter_child_nodes(node):
                if type(child) is not ast.Constant and isinstance(child, ast.expr):
                    self.use(child)

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> None:
        outer = self.branch
        for generator in node.generators:
            self.use(generator.iter)
            self.bind(generator.target, UNKNOWN)
            for test in generator.ifs:
                self.branch = self.test(test)[0].within(self.branch)
        for part in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            self.use(part)
        self.branch = outer


def literal_keys(node: ast.expr) -> list[str]:
    """Those of a dictionary that is written out, which `**` would pass as keywords."""
    match node:
        case ast.Dict(keys):
            words = (str(key.value) for key in keys if isinstance(key, ast.Constant))
            return [word for word in words if word.isidentifier()]
        case ast.Call(ast.Name("dict"), _, keywords):
            return [each.arg for each in keywords if each.arg]
    return []


def _step(path: str, step: str) -> str:
    """Of a path from something unknown, only the last step is kept."""
    if path[0] == UNKNOWN or len(path) > _LONGEST_PATH:
        return f"{UNKNOWN}.{step}"
    return f"{path}.{step}"
