"""Reading statements: which of them run, and what they leave each name standing for."""

import ast
from collections.abc import Mapping, Sequence

from lockgen.api import guards
from lockgen.api.expressions import NONE, Expressions, literal_keys
from lockgen.api.guards import CERTAIN, GUARDED, POSSIBLE, Branch
from lockgen.api.summary import CALL, SELF, UNKNOWN, Call, Use, module_path
from lockgen.rules.standard_library import changes

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_LITERALS = (ast.Constant, ast.Dict, ast.List, ast.Set)
_Scope = dict[str, str]


class Statements(Expressions):
    """Reads a function's body. What is defined inside it is read where it stands."""

    def __init__(
        self, package: str, outer: Mapping[str, str], starred: str | None, *, is_own: bool
    ) -> None:
        """`package` is where a relative import starts."""
        super().__init__(outer, starred, is_own=is_own)
        self.package = package
        self.skips_all = False
        self.rebound: set[str] = set()
        """The globals that it may give another value."""
        self.returns: list[str] = []
        self.attributes: dict[str, str] = {}

    def block(self, statements: Sequence[ast.stmt]) -> None:
        outer = self.branch
        for node in statements:
            if type(node) is ast.Expr:
                if self.use(node.value).endswith(".importorskip.()"):
                    self.branch = GUARDED
            elif type(node) is ast.Assign:
                self.assign(node.targets, node.value)
            elif type(node) is ast.Return:
                self.returns.append(self.use(node.value) if node.value else NONE)
                self.branch = GUARDED
            elif type(node) is ast.If:
                self._if(node)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)
            elif isinstance(node, FunctionNode):
                self.define_function(node)
            elif type(node) is ast.ClassDef:
                self.define_class(node)
            else:
                self._other(node)
        self.branch = outer

    def assign(self, targets: Sequence[ast.expr], value: ast.expr) -> None:
        path = self.use(value)
        if path.endswith(".importorskip.()"):
            self.branch = GUARDED
        is_flag = not isinstance(value, _LITERALS) and self.is_about_the_environment(value)
        if is_flag:
            self.flags.update(
                n for each in targets for n in guards.words(each).split() if n != "self"
            )
        match targets[0]:
            case ast.Name("pytestmark"):
                self.skips_all = "skip" in guards.words(value)
            case ast.Subscript(ast.Attribute(owner, "__dict__"), ast.Constant(str(name))):
                self.store(self.path(owner), name, UNKNOWN)
            case ast.Subscript(ast.Attribute(ast.Name("sys"), "modules"), ast.Constant(str(name))):
                self.patches.append(module_path(name))
        for target in targets:
            if type(target) is ast.Name and is_flag:
                self.version_tests.assign(target.id, value)
            self.bind(target, path)
        is_sure = self.is_own and len(targets) == 1 and not self.branch.is_guarded
        if is_sure and type(target) is ast.Name and (keys := literal_keys(value)):
            self.dictionaries[target.id] = keys

    def annotate(self, node: ast.AnnAssign) -> None:
        declared = self.annotation(node.annotation)
        path = self.use(node.value) if node.value else UNKNOWN
        is_unknown = path[0] == UNKNOWN or path == NONE
        self.bind(node.target, declared[0] if is_unknown and len(declared) == 1 else path)

    def store(self, owner: str, name: str, value: str) -> None:
        if owner != SELF:
            super().store(owner, name, value)
        elif value != NONE:
            # One that it makes itself shows what kind of thing a caller may give in its place.
            if self.attributes.get(name, UNKNOWN)[0] == UNKNOWN:
                self.attributes[name] = value
            elif value[0] != UNKNOWN and value != self.attributes[name]:
                self.attributes[name] = NONE

    def star(self, module: str) -> None:
        """Only a module can have one."""

    def define_function(self, node: FunctionNode) -> None:
        is_skipped = any(map(guards.expects_failures, node.decorator_list))
        for each in (*node.decorator_list, *node.args.defaults):
            self.use(each)
        self.scope[node.name] = UNKNOWN
        names = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        returns, self.returns = self.returns, []
        self.shadowing(names, lambda: self._under(GUARDED if is_skipped else POSSIBLE, node.body))
        self.returns = returns

    def define_class(self, node: ast.ClassDef) -> None:
        for each in (*node.decorator_list, *node.bases):
            self.use(each)
        owner, self.owner = self.owner, None
        self.shadowing([], lambda: self.block(node.body))
        self.scope[node.name], self.owner = UNKNOWN, owner

    def _under(self, branch: Branch, statements: Sequence[ast.stmt]) -> None:
        self.under(branch, lambda: self.block(statements))

    def _alternative(self, branch: Branch, statements: Sequence[ast.stmt]) -> _Scope:
        """What the names stand for after these statements. The scope itself stays as it was."""
        before = self.scope
        self.scope = after = before.copy()
        dictionaries = self.dictionaries.copy()
        self._under(branch, statements)
        self.dictionaries = {n: k for n, k in self.dictionaries.items() if dictionaries.get(n) is k}
        self.scope = before
        return after

    def _merge(self, alternatives: Sequence[_Scope]) -> None:
        """A name keeps its meaning where the alternatives that give it one agree."""
        merged: _Scope = {}
        for scope in alternatives:
            for name, _ in scope.items() - self.scope.items():
                meanings = {each.get(name, NONE) for each in alternatives} - {NONE} or {NONE}
                merged[name] = meanings.pop() if len(meanings) == 1 else UNKNOWN
        self.scope.update(sorted(merged.items()))

    def _if(self, node: ast.If) -> None:
        holds, fails = self.test(node.test)
        narrowed = self._narrowed(node.test)
        hidden = {name: self.scope[name] for name in narrowed}
        self.scope.update(narrowed)
        first = self._alternative(holds, node.body)
        self.scope.update(hidden)
        first.update((name, hidden[name]) for name in hidden if first.get(name) == narrowed[name])
        is_chain = len(node.orelse) == 1 and type(node.orelse[0]) is ast.If
        second = self._alternative(fails.without_doubt() if is_chain else fails, node.orelse)
        if guards.leaves(node.body):
            self.scope.update(second)
            self.branch = fails.without_doubt().within(self.branch)
        elif type(node.body[-1]) is ast.Raise:
            self.scope.update(second)
        elif not self.is_own and guards.words(node.test).split() == ["__name__"]:
            # An import does not run what a package's module does as a script.
            self.scope.update(first | second)
        else:
            if guards.words(node.test).endswith("TYPE_CHECKING"):
                is_negated = type(node.test) is ast.UnaryOp
                run, checked = (first, second) if is_negated else (second, first)
                changed = run.items() - self.scope.items()
                checked.update((name, path) for name, path in changed if path[0] != UNKNOWN)
            self._merge([first, second])

    def _narrowed(self, test: ast.expr) -> _Scope:
        match test:
            case ast.Call(ast.Name("isinstance"), [ast.Name(name), ast.Name() | ast.Attribute()]):
                if self.scope.get(name, SELF)[0] == UNKNOWN:
                    return {name: self.annotation(test.args[1])[0]}
        return {}

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        is_hidden = guards.hides_failures(node)
        self.block(guards.imports_that_handlers_need(node))
        before = self.scope
        body, after, instead = (
            self._around_a_failure(node) if is_hidden else (CERTAIN, CERTAIN, GUARDED)
        )
        self.scope = tried = self._alternative(body, node.body)
        self._under(after, node.orelse)
        self.scope = before
        handled = []
        for handler in node.handlers:
            if handler.type:
                self.use(handler.type)
            if handler.name:
                self.scope[handler.name] = UNKNOWN
            # It runs only after an error, and after a missing API it is the way round that.
            is_a_fallback = guards.catches_a_missing_api(handler) or not self.is_own
            scope = self._alternative(instead if is_a_fallback else POSSIBLE, handler.body)
            if not isinstance(handler.body[-1], ast.Raise):
                handled.append(scope)
        if is_hidden:
            changed = (scope.items() - self.scope.items() for scope in (tried, *handled))
            self.flags.update(f"?{name}" for each in changed for name, _ in each)
        self._merge([tried, *handled])
        self.block(node.finalbody)
        exits = [node.body, node.orelse, *(each.body for each in node.handlers)]
        if is_hidden and any(map(guards.leaves, exits)):
            self.branch = GUARDED

    def _around_a_failure(self, node: ast.Try | ast.TryStar) -> tuple[Branch, Branch, Branch]:
        """For the body, the `else` and the handlers of a `try` that hides failures.

        In a package, a tried import counts if the import that would replace it fails too. But
        where only a later Python has the tried one, it is the replacement that counts.
        """
        tried = [] if self.is_own else self._only_imports(node.body)
        if not tried:
            return GUARDED, guards.after_success(node), GUARDED
        fallback = self._only_imports(node.handlers[0].body) if len(node.handlers) == 1 else []
        after = guards.if_importable(tried)[0]
        if added := [path for path in tried if any(each.kind == "added" for each in changes(path))]:
            return GUARDED, after, guards.if_importable(added[:1])[1] if fallback else GUARDED
        return guards.if_importable(fallback[:1])[1] if fallback else GUARDED, after, GUARDED

    def _only_imports(self, statements: Sequence[ast.stmt]) -> list[str]:
        """The paths that they import. None at all if they do anything else."""
        paths = []
        for node in statements:
            if isinstance(node, ast.Import):
                paths += [module_path(each.name) for each in node.names]
            elif isinstance(node, ast.ImportFrom):
                source = module_path(self._source_of(node))
                paths += [f"{source}.{each.name}".removesuffix(".*") for each in node.names]
            else:
                return []
        return paths

    def _source_of(self, node: ast.ImportFrom) -> str:
        start = self.package.rsplit(".", node.level - 1)[:1] if node.level else []
        return ".".join(filter(None, [*start, node.module]))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        if isinstance(node, ast.Import):
            for each in node.names:
                self.record(Use(module_path(each.name), "import", node.lineno))
                top = each.name.partition(".")[0]
                self.scope[each.asname or top] = module_path(each.name if each.asname else top)
            return
        module = self._source_of(node)
        for each in node.names:
            if each.name == "*":
                self.record(Use(module_path(module), "import", node.lineno))
                self.star(module)
            else:
                path = f"{module_path(module)}.{each.name}"
                self.record(Use(path, "import", each.lineno))
                self.scope[each.asname or each.name] = path

    def _other(self, node: ast.stmt) -> None:
        match node:
            case ast.AnnAssign():
                self.annotate(node)
            case ast.AugAssign():
                self.use(node.value)
                self.use(node.target)
                if not isinstance(node.target, ast.Attribute):
                    self.bind(node.target, UNKNOWN)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    path = self.use(item.context_expr)
                    self.record(Use(f"{path}.__enter__", "call", node.lineno, Call()))
                    if item.optional_vars:
                        self.bind(item.optional_vars, f"{path}.__enter__.{CALL}")
                expects = any(guards.expects_failures(each.context_expr) for each in node.items)
                self._under(GUARDED if expects else CERTAIN, node.body)
            case ast.For() | ast.AsyncFor():
                self.use(node.iter)
                self.bind(node.target, UNKNOWN)
                self._loop(node.body, node.orelse)
            case ast.While():
                self.use(node.test)
                self._loop(node.body, node.orelse)
            case ast.Match():
                self.use(node.subject)
                for each in (each for case in node.cases for each in ast.walk(case.pattern)):
                    if name := getattr(each, "name", None):
                        self.scope[name] = UNKNOWN
                branch = GUARDED if self.is_about_the_environment(node.subject) else POSSIBLE
                self._merge([self._alternative(branch, case.body) for case in node.cases])
            case ast.Delete():
                for each in node.targets:
                    if isinstance(each, ast.Name):
                        self.scope.pop(each.id, None)
                    elif isinstance(each, ast.Subscript):
                        self.use(each)
            case ast.Assert():
                self.use(node.test)
            # A package's way of failing matters little, since the program fails either way.
            case ast.Raise(ast.expr() as error) if self.is_own:
                self.use(error)
            case ast.Global(names):
                self.rebound.update(names)
            case _:
                if isinstance(alias := getattr(node, "name", None), ast.Name):
                    self.bind(alias, UNKNOWN)

    def _loop(self, body: Sequence[ast.stmt], orelse: Sequence[ast.stmt]) -> None:
        self._merge([self._alternative(CERTAIN, body), self.scope])
        self.block(orelse)
