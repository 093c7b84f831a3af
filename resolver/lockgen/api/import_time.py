"""What importing one of a package's modules asks of other code, found with little parsing.

An import runs thousands of modules, and most of them only import and define things. So imports
and calls are taken from the text, and a statement is parsed only if it names another package.
"""

import ast
import builtins
import re
from collections.abc import Callable, Iterable

from lockgen.api.guards import CERTAIN
from lockgen.api.outline import MOST_CHARACTERS, NOTHING_CUT, UNPARSABLE, Outline, parse
from lockgen.api.statements import FunctionNode, Statements
from lockgen.api.summary import UNKNOWN, Call, ImportTime, Use, module_path
from lockgen.rules.standard_library import changed_in, changes, is_standard
from lockgen.system.python_source import has_lazy_annotations

_STATEMENT = re.compile(r"\n(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)")
_IMPORT = re.compile(r"(?:from (\.*) ?([\w.]*) )?import\b([\w\s.,()*\\]+)")
_COMMENT = re.compile(r"#.*")
_NAME_AS = re.compile(r"([\w.*]+)(?:[\s\\]+as[\s\\]+(\w+))?")
_INNER_IMPORT = re.compile(r"\n[ \t]++(?:from ([\w.]++) import|import ([\w.]++))")
_MAY_IMPORT = re.compile(r"import(?:[ (]|_module|__)|sys\.modules\[")
_CALL = re.compile(r"(?m)(@|[\w, ]++(?::[^=\n]++)?= )?([A-Za-z_]\w*+)((?:\.\w+)*+)(\(\)|\(|$)")
_STORED = re.compile(r"(?m)^[ \t]*+(\w++)\.([\w.]++(?:\[[\"']\w++[\"']\])?) = ")
_SET = re.compile(r"setattr\(\s*+(\w++)([\w.]*+,\s*+[\"']\w++)[\"']")
_AROUND_A_NAME = re.compile(r"(?:\.?__dict__)?\W+")
_CLASS = re.compile(r"class (\w+)")
_CALL_AS_A_DEFAULT = re.compile(r"\n[ \t]++\w++:[^=\n]++= (?!(?:dataclasses\.)?field\()[\w.]++\(")
_RUN = re.compile(r"(?m)^([ \t]*+)def _\(\): (\d++)$")
_INDENT = re.compile(r":.*\n(?:[ \t]*+(?:#.*)?\n)*+([ \t]++)")
_FIRST_NAME = re.compile(r"(?<![\w.\"'])[A-Za-z_]\w*+")
_BEFORE_A_DOT = re.compile(r"(?<![\w.\"'/])([a-z_][a-z_\d]*+)\.[A-Za-z_]")
_DECORATOR_CALL = re.compile(r"@(\w++)\(")
_SIGNATURE_END = re.compile(r":[ \t]*(?:#.*)?\n|: \.\.\.|\) ?: ")
_STRING_OR_COMMENT = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'|#.*|\blambda\b.*")
_DOTTED = re.compile(r"(?<![\w.])([A-Za-z_]\w*+)((?:\.\w+)+)")
_DOTTED_DEFAULT = re.compile(r"= ?([A-Za-z_]\w*+)((?:\.\w+)+)")
_DEFINED = r"(?m)^[ \t]*+(?:class {0}\b|[\w ,=]*\b{0}\b[\w ,]*(?::.*)? = )"
_SOME_ARGUMENTS = Call(unpacks_args=True, unpacks_keywords=True)

IsPackage = Callable[[str], bool | None]
"""Whether a name is that of a package in the same distribution. None if it has no such module."""


def read_import_time(
    outline: Outline, source: Callable[[], str], name: str, is_package: IsPackage
) -> ImportTime | None:
    """None where it does not parse."""
    try:
        try:
            return _Reader(outline, name, is_package).read(_STATEMENT.split(outline.text))
        except SyntaxError:
            return _Reader(NOTHING_CUT, name, is_package).read_whole(source())
    except UNPARSABLE:
        return None


class _Reader(Statements):
    """Its scope leaves out the package's own names, so their uses are not recorded."""

    def __init__(self, outline: Outline, name: str, is_package: IsPackage) -> None:
        package = name if is_package(name) else name.rpartition(".")[0]
        super().__init__(package, {}, None, is_own=False)
        self.is_a_module = True
        self._outline = outline
        self._here = module_path(name)
        self._is_package = is_package
        self._modules: dict[str, None] = {}
        self._own: dict[str, str] = {}
        self._watched: set[str] = set()
        """The names that may stand for something of another package's."""
        self._calls: dict[tuple[str, Call], bool] = {}
        """Of the package's own functions, each with whether its result is ignored."""
        self._has_stars = False
        self._has_lazy_annotations = has_lazy_annotations(outline.text)
        self._shared: set[str] = set()
        """Namespaces such as `google`, once something of another package's is imported there."""
        self._optional: dict[str, str] = {}
        """The names that are imported only behind a test, such as `is_peft_available()`."""

    def read(self, statements: Iterable[str]) -> ImportTime:
        is_a_dataclass = False
        for text in statements:
            if text.startswith(("from ", "import ")) and self._plain_import(text):
                continue
            if text.startswith("if TYPE_CHECKING:") and "\nel" not in text:
                continue
            if text.startswith("def _(): "):
                self._top_level_functions(self._runs(text, ""))
            elif self._matters(text):
                self._parse(f"{text}\ndef _(): pass" if text[0] == "@" else text)
            elif self._watched and text.startswith("class ") and (indent := _INDENT.search(text)):
                self._evaluate(self._runs(text, indent[1]))
            if defined := _CLASS.match(text):
                self._own[defined[1]] = f"{self._here}.{defined[1]}"
                if is_a_dataclass and _CALL_AS_A_DEFAULT.search(text):
                    self.uses.append(Use(self._own[defined[1]], "fields"))
            else:
                self._own_call(text)
                self._own_patches(text)
            is_a_dataclass = text[:1] == "@" and (is_a_dataclass or "dataclass" in text)
        return self._result()

    def read_whole(self, source: str) -> ImportTime:
        self._parse(source)
        return self._result()

    def star(self, module: str) -> None:
        self._has_stars = True
        if self._is_foreign(module):
            self.starred, self._outer = self._here, self._own

    def define_function(self, node: FunctionNode) -> None:
        self._decorate(node)
        for each in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
            self.use(each)
        run = self._outline.run_of(node) or range(0)
        self._evaluate(run)
        self.scope.update((self._outline.names[number], UNKNOWN) for number in run)

    def define_class(self, node: ast.ClassDef) -> None:
        self._decorate(node)
        for each in (*node.bases, *(keyword.value for keyword in node.keywords)):
            self.use(each)
            self._need(each)
        self.shadowing([], lambda: self.block(node.body))
        self.scope[node.name] = UNKNOWN

    def _if(self, node: ast.If) -> None:
        before = {*self.scope, *self._own}
        super()._if(node)
        imports = (each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom))
        for alias in (alias for each in imports if not node.orelse for alias in each.names):
            name = alias.asname or alias.name.partition(".")[0]
            if name in self.scope and name not in before and not hasattr(builtins, name):
                self._optional[name] = self.scope[name]

    def _need(self, evaluated: ast.AST) -> None:
        """An optional name that is always evaluated makes its import a certain one."""
        for each in ast.walk(evaluated) if self._optional and self.branch == CERTAIN else ():
            name = each.id if type(each) is ast.Name else ""
            path = self._optional.pop(name, None)
            if path and self.scope.get(name) == path and not self._has_a_fallback(name):
                self.record(Use(path, "import"))

    def _has_a_fallback(self, name: str) -> bool:
        is_defined = re.search(_DEFINED.format(name), self._outline.text) is not None
        return is_defined or self._has_stars or name in self._outline.names

    def _result(self) -> ImportTime:
        # Finding one of this module's own functions takes its whole summary.
        leads_out = bool(self._calls and (self._watched or self._imports_later()))
        for (path, call), is_for_effect in self._calls.items():
            if is_for_effect or leads_out or not path.startswith(self._here):
                self.uses.append(Use(path, "call", 0, call))
        uses = (use for use in dict.fromkeys(self.uses) if not _is_in_every_python(use.path))
        return ImportTime(list(self._modules), list(uses), self.patches)

    def _plain_import(self, text: str) -> bool:
        found = _IMPORT.fullmatch(_COMMENT.sub("", text) if "#" in text else text)
        if found is None:
            return False
        dots, module, names = found.groups()
        if dots:
            module = f"{self.package.rsplit('.', len(dots) - 1)[0]}.{module}".rstrip(".")
        for name, alias in _NAME_AS.findall(names):
            if name == "*":
                self._take(module)
                self.star(module)
            elif module:
                self._bind(alias or name, self._take(module, name))
            else:
                path, top = self._take(name), name.partition(".")[0]
                self._bind(alias or top, path if alias else module_path(top))
        return True

    def _take(self, module: str, name: str = "") -> str:
        """Records one import, and gives the path of what it takes."""
        path, is_package = f"{module}:.{name}" if name else f"{module}:", self._is_package(module)
        if is_package and name and self._is_package(inner := f"{module}.{name}") is not None:
            self._modules[inner] = None
            return module_path(inner)
        if is_package is None or (is_package and name):
            self.uses.append(Use(path, "import"))
            if is_package is None and not name:
                self._shared.add(module.partition(".")[0])
        else:
            self._modules[module] = None
        return path

    def _bind(self, name: str, path: str) -> None:
        if self._is_package(module := path.partition(":")[0]) is None or module in self._shared:
            self.scope[name] = path
            changed = changed_in(module) if path[-1] == ":" else ()
            if not is_standard(path) or any(name + each in self._outline.text for each in changed):
                self._watched.add(name)
        else:
            self._own[name] = path
            self.scope.pop(name, None)

    def _matters(self, text: str) -> bool:
        if "." in text:
            # A lower-case name that one of its own modules passes on is often another package.
            for name in set(_BEFORE_A_DOT.findall(text)).difference(self.scope):
                path = self._own.get(name, f"{self._here}.{name}" if self._has_stars else "")
                if ":." in path and not (name in self._own and path.startswith(self._here)):
                    self.scope[name] = path
                    self._watched.add(name)
        # So may a decorator be, whose arguments then have to fit.
        for name in _DECORATOR_CALL.findall(text) if "@" in text else ():
            if ":." in (path := self._own.get(name, "")) and not path.startswith(self._here):
                self.scope[name] = path
                self._watched.add(name)
        if self.starred or (("import" in text or "sys.mod" in text) and _MAY_IMPORT.search(text)):
            return True
        return any(name in text for name in self._watched) and not self._watched.isdisjoint(
            _FIRST_NAME.findall(text)
        )

    def _parse(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise MemoryError
        before = self.scope.copy()
        self.block(parse(f"{text}\n").body)
        for name, path in self.scope.items() - before.items():
            if path[0] != UNKNOWN:
                self._bind(name, path)

    def _runs(self, text: str, indent: str) -> list[int]:
        """The functions at that depth, since deeper ones may be behind a test."""
        runs = (int(number) for depth, number in _RUN.findall(text) if depth == indent)
        return [each for number in runs for each in self._outline.runs[number]]

    def _top_level_functions(self, numbers: list[int]) -> None:
        self._evaluate(numbers)
        for number in numbers:
            for decorator in self._outline.decorators.get(number, ()):
                self._own_call(f"@{decorator}")
            name = self._outline.names[number]
            self._own[name] = f"{self._here}.{name}"
            self.scope.pop(name, None)

    def _evaluate(self, functions: Iterable[int]) -> None:
        """The decorators, defaults and annotations of functions that were cut out."""
        is_lazy = self._has_lazy_annotations
        evaluated = _DOTTED_DEFAULT if is_lazy else _DOTTED
        for number in functions if self._watched else ():
            for decorator in self._outline.decorators.get(number, ()):
                first, dot, rest = decorator.partition(".")
                if first in self._watched and first in self.scope:
                    self.record(Use(f"{self.scope[first]}{dot}{rest}", "call", 0, Call(1)))
            text = self._outline.functions[number]
            signature = text[: end.start()] if (end := _SIGNATURE_END.search(text)) else ""
            if "." in signature:
                for first, rest in evaluated.findall(_STRING_OR_COMMENT.sub("", signature)):
                    if first in self._watched and first in self.scope:
                        self.record(Use(self.scope[first] + rest, "load"))
            if not is_lazy and any(name in signature for name in self._optional):
                function = parse(f"{text.lstrip()}\n").body[0]
                assert isinstance(function, FunctionNode)
                for each in filter(None, (function.args, function.returns)):
                    self._need(each)

    def _decorate(self, node: FunctionNode | ast.ClassDef) -> None:
        for each in node.decorator_list:
            if isinstance(each, ast.Call):
                self.use(each)
            else:
                self.record(Use(self.path(each), "call", 0, Call(1)))

    def _own_call(self, text: str) -> None:
        if (found := _CALL.match(text)) and found[2] in self._own:
            before, first, rest, after = found.groups()
            if after or before == "@":
                key = self._own[first] + rest, Call() if after == "()" else _SOME_ARGUMENTS
                self._calls[key] = self._calls.get(key) or not before

    def _own_patches(self, text: str) -> None:
        for first, rest in _STORED.findall(text) + _SET.findall(text):
            if first in self._own:
                self.patches.append(
                    f"{self._own[first]}.{_AROUND_A_NAME.sub('.', rest).strip('.')}"
                )

    def _is_foreign(self, module: str) -> bool:
        return self._is_package(module) is None and not is_standard(module)

    def _imports_later(self) -> bool:
        """Whether one of its functions imports another package."""
        texts = (text for text in self._outline.functions if "import " in text)
        modules = (a or b for text in texts for a, b in _INNER_IMPORT.findall(text))
        return any(each[0] != "." and self._is_foreign(each) for each in modules)


def _is_in_every_python(path: str) -> bool:
    return is_standard(path) and not changes(path)
