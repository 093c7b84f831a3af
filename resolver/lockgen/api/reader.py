"""The one reader, which turns a module's source into its summary."""

import ast
import re
from collections.abc import Sequence

from lockgen.api import guards
from lockgen.api.guards import GUARDED
from lockgen.api.outline import MOST_CHARACTERS, NOTHING_CUT, UNPARSABLE, Outline, parse
from lockgen.api.statements import FunctionNode, Statements
from lockgen.api.summary import (
    CALL,
    DATACLASS,
    EXERCISES,
    NOT_CONSTANT,
    SELF,
    UNKNOWN,
    Body,
    Call,
    Class,
    Function,
    Signature,
    Summary,
    Use,
    module_path,
)
from lockgen.system.python_source import has_lazy_annotations

_LONG_TABLE = re.compile(
    r"(\n(?!__all__)\w++(?::[^=\n]++| )= [\w.]*+[\[{(])\n(?:[ \t].*+\n|\n){8,}+([\]})])"
)
_SAYS_IT_IS_GONE = re.compile(r"(?i)removed|replaced|no longer|deprecat")


def read_module(source: str, name: str, *, is_package: bool, is_own: bool = False) -> Summary:
    """With all its functions, which only the user's own code is worth."""
    if len(source) > MOST_CHARACTERS:
        return Summary(error="1: it is larger than is read")
    reader = _Module(name, NOTHING_CUT, is_package=is_package, is_own=is_own)
    reader.has_lazy_annotations = has_lazy_annotations(source)
    try:
        return reader.read(parse(source), source.count("__all__"))
    except SyntaxError as error:
        return Summary(error=f"{error.lineno or 1}: {error.msg}")
    except UNPARSABLE:
        return Summary(error="1: it is nested too deeply, or is not text")


def read_outline(outline: Outline, name: str, *, is_package: bool) -> Summary | None:
    """Its functions are left for `read_function`. None where the outline does not parse."""
    text = _LONG_TABLE.sub(lambda found: f"{found[1]}0{found[2]}", outline.text)
    lists = sum(each.count("__all__") for each in (outline.text, *outline.functions))
    reader = _Module(name, outline, is_package=is_package, is_own=False)
    try:
        return reader.read(parse(text), lists) if len(text) <= MOST_CHARACTERS else None
    except UNPARSABLE:
        return None


def read_function(
    text: str, function: Function, summary: Summary, module: str, *, is_package: bool
) -> Body | None:
    """`text` is one of the outline's. None where it does not parse."""
    package = module if is_package else module.rpartition(".")[0]
    try:
        node = parse(f"if 1:\n{text}" if text[0] in " \t" else text).body[0]
        node = node.body[0] if isinstance(node, ast.If) else node
        assert isinstance(node, FunctionNode)
        return _body(node, function, _function_reader(summary, module, package, function))
    except UNPARSABLE:
        return None


class _Module(Statements):
    def __init__(self, name: str, outline: Outline, *, is_package: bool, is_own: bool) -> None:
        self._summary = Summary()
        package = name if is_package else name.rpartition(".")[0]
        super().__init__(package, self._summary.names, None, is_own=is_own)
        self.scope = self._summary.names
        self.is_a_module, self.is_an_exercise = True, name.startswith(EXERCISES)
        self.has_lazy_annotations = False
        self._name = name
        self._outline = outline
        self._class: int | None = None
        self._unread: list[tuple[FunctionNode, Function, bool]] = []

    def read(self, tree: ast.Module, mentions_of_all: int) -> Summary:
        summary = self._summary
        self.block(tree.body)
        for node, function, is_guarded in self._unread:
            reader = _function_reader(summary, self._name, self.package, function, self.is_own)
            reader.is_an_exercise = self.is_an_exercise
            reader.flags = self.flags
            if (is_guarded or self.skips_all) and self.is_own:
                reader.branch = GUARDED
            function.body = _body(node, function, reader)
            self.guarded |= reader.guarded
            self.rebound |= reader.rebound
        summary.uses, summary.patches, summary.guarded = (
            self.uses,
            self.patches,
            sorted(self.guarded),
        )
        summary.flags = sorted(self.flags)
        # What a function assigns is not known where the module's own lines use it.
        was = (summary.names.get(name, "") for name in self.rebound)
        if stale := tuple(path for path in was if path.endswith(CALL)):
            summary.uses = [use for use in summary.uses if not use.path.startswith(stale)]
        if mentions_of_all != 1:
            summary.exported = None
        summary.only_refuses = any(type(node) is ast.Raise for node in tree.body)
        return summary

    def record(self, use: Use) -> None:
        if self.is_own:
            super().record(use)

    def assign(self, targets: Sequence[ast.expr], value: ast.expr) -> None:
        if getattr(targets[0], "id", "") == "__all__" and isinstance(value, ast.List | ast.Tuple):
            names = [str(each.value) for each in value.elts if isinstance(each, ast.Constant)]
            self._summary.exported = names if len(names) == len(value.elts) else None
        super().assign(targets, value)

    def annotate(self, node: ast.AnnAssign) -> None:
        if self._class is not None and isinstance(node.target, ast.Name):
            owner = self._summary.definitions[self._class]
            assert isinstance(owner, Class)
            if not re.search("ClassVar|KW_ONLY", guards.words(node.annotation)):
                owner.fields.append(node.target.id)
                if node.value is None:
                    owner.required.append(node.target.id)
        if self.is_own and not self.has_lazy_annotations:
            self.use(node.annotation)
        super().annotate(node)

    def star(self, module: str) -> None:
        self._summary.stars.append(module)
        self.starred = module_path(self._name)

    def define_function(self, node: FunctionNode) -> None:
        decorators, decorator_words = self._decorators(node)
        if run := self._outline.run_of(node):
            for number in run:
                if number != run.start:
                    written = self._outline.decorators.get(number, ())
                    decorators, decorator_words = list(map(self._dotted, written)), []
                self._function(self._outline.names[number], decorators, decorator_words, number)
            return
        for each in self._evaluated(node):
            self.use(each)
        if function := self._function(node.name, decorators, decorator_words, None):
            is_skipped = any(map(guards.expects_failures, node.decorator_list))
            self._unread.append((node, function, is_skipped or self.branch.is_guarded))
            owner = None if self._class is None else self._summary.definitions[self._class]
            if self.is_own and isinstance(owner, Class):
                owner.lines[node.name] = node.lineno

    def _function(
        self, name: str, decorators: list[str], words: list[str], text: int | None
    ) -> Function | None:
        if decorators and any(each.endswith(_ACCESSORS) for each in decorators):
            return None
        function = Function(self._qualified(name), decorators, words, [], self._class, text)
        function.conditions = None if self.branch.is_guarded else self.branch.conditions
        if name in self.scope:
            root, _, number = self.scope[name].rstrip(":").partition("#")
            if root == self._name and number.isdigit():
                earlier = self._summary.definitions[int(number)]
                if isinstance(earlier, Function) and earlier.decorators[:1] in _OVERLOAD:
                    function.overloads = [*earlier.overloads, int(number)]
        self.scope[name] = self._define(function)
        return function

    def _dotted(self, written: str) -> str:
        first, dot, rest = written.partition(".")
        return f"{self.path(ast.Name(first))}{dot}{rest}"

    def define_class(self, node: ast.ClassDef) -> None:
        decorators, decorator_words = self._decorators(node)
        bases = [self.use(each) for each in node.bases]
        metaclass = next((self.use(k.value) for k in node.keywords if k.arg == "metaclass"), None)
        defined = Class(
            self._qualified(node.name), decorators, decorator_words, bases, metaclass, {}, []
        )
        path = self._define(defined)
        before = self.scope, self._outer, self._class, self.branch
        if self._class is None:
            self._outer = self.scope
        self.scope, self._class = defined.members, len(self._summary.definitions) - 1
        if any(map(guards.expects_failures, node.decorator_list)):
            self.branch = GUARDED
        self.block(node.body)
        self.scope, self._outer, self._class, self.branch = before
        if DATACLASS in decorators:
            self.record(Use(path, "fields", node.lineno))
        self.scope[node.name] = path

    def _define(self, definition: Function | Class) -> str:
        self._summary.definitions.append(definition)
        return f"{self._name}#{len(self._summary.definitions) - 1}:"

    def _qualified(self, name: str) -> str:
        if self._class is None:
            return name
        return f"{self._summary.definitions[self._class].name}.{name}"

    def _evaluated(self, node: FunctionNode) -> list[ast.expr]:
        arguments = node.args
        parts = [*arguments.defaults, *arguments.kw_defaults]
        if not self.has_lazy_annotations:
            parts += [each.annotation for each in (*arguments.args, *arguments.kwonlyargs)]
            parts.append(node.returns)
        return list(filter(None, parts))

    def _decorators(self, node: FunctionNode | ast.ClassDef) -> tuple[list[str], list[str]]:
        paths, found = [], set()
        for decorator in node.decorator_list:
            if not isinstance(decorator, ast.Call):
                paths.append(self.path(decorator))
                self.record(Use(paths[-1], "call", decorator.lineno, Call(1)))
                continue
            paths.append(self.use(decorator).removesuffix(".()"))
            for each in ast.walk(decorator):
                word = each.arg if isinstance(each, ast.keyword) else getattr(each, "value", None)
                if isinstance(word, str) and word.isidentifier():
                    found.add(word)
        return paths, sorted(found)


_ACCESSORS = (".setter", ".deleter", ".getter")
_OVERLOAD = (["typing:.overload"], ["typing_extensions:.overload"])


def _function_reader(
    summary: Summary, module: str, package: str, function: Function, is_own: bool = False
) -> Statements:
    starred = module_path(module) if summary.stars else None
    reader = Statements(package, summary.names, starred, is_own=is_own)
    reader.flags = set(summary.flags)
    if function.owner is not None:
        reader.owner = module_path(f"{module}#{function.owner}")
    return reader


def _body(node: FunctionNode, function: Function, reader: Statements) -> Body:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    for each in (*positional, *arguments.kwonlyargs):
        declared = reader.annotation(each.annotation)
        reader.scope[each.arg] = declared[0] if len(declared) == 1 else UNKNOWN
        reader.parameters.add(each.arg)
    for each in filter(None, [arguments.vararg, arguments.kwarg]):
        reader.scope[each.arg] = UNKNOWN
    reader.own_keywords = arguments.kwarg.arg if arguments.kwarg else None
    if reader.owner and positional and "builtins:.staticmethod" not in function.decorators:
        is_class = "builtins:.classmethod" in function.decorators or node.name == "__new__"
        reader.scope[positional[0].arg] = f"{SELF}.__class__" if is_class else SELF
    declared = reader.annotation(node.returns)
    reader.block(node.body)
    returns = reader.returns if node.returns is None else declared
    patches, uses = reader.patches, reader.uses
    tested = {each.name for use in uses for each in use.conditions}
    tested |= {v[1:] for use in uses if use.call for _, v in use.call.constants if v[0] == "$"}
    signature, attributes = _signature(arguments), reader.attributes
    is_gone, strays = _is_gone(node), sorted(reader.strays)
    return Body(signature, uses, returns, attributes, patches, sorted(tested), is_gone, strays)


def _signature(arguments: ast.arguments) -> Signature:
    positional = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
    keyword_only = [each.arg for each in arguments.kwonlyargs]
    given = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(keyword_only, arguments.kw_defaults, strict=True),
    ]
    defaults = {
        name: repr(value.value)[:40] if isinstance(value, ast.Constant) else NOT_CONSTANT
        for name, value in given
        if value
    }
    return Signature(
        tuple(positional),
        len(arguments.posonlyargs),
        tuple(keyword_only),
        defaults,
        takes_args=bool(arguments.vararg),
        takes_keywords=bool(arguments.kwarg),
    )


def _is_gone(node: FunctionNode) -> bool:
    match node.body:
        case [ast.Raise() as error] | [ast.Expr(ast.Constant()), ast.Raise() as error]:
            return node.name == "__init__" or bool(_SAYS_IT_IS_GONE.search(ast.dump(error)))
    return False
