"""What a setup.py shows without being run, beyond the literal arguments of its `setup()`."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from lockgen.system.python_source import parse_python

# Only an import in the first column is certain to run.
_NEEDS = {
    "numpy": r"(?m)^(import|from) numpy\b",
    "cython": r"(?m)^(import|from) Cython\b",
    "use_2to3": r"""(?m)^[^#\n]*\buse_2to3['"\]\s]*[=:]\s*True\b""",
    "imp": r"(?m)^(import (\w+, *)*|from )imp\b",
}
_LONGEST = 4000


def setup_needs(script: str) -> tuple[str, ...]:
    return tuple(need for need, pattern in _NEEDS.items() if re.search(pattern, script))


def literal_requirements(
    script: str, argument: str = "install_requires", *, even_conditional: bool = False
) -> list[str]:
    """The strings in the lists that an argument of `setup()` is put together from.

    What the script asks for only under a condition is left out, unless it is `even_conditional`.
    """
    tree = parse_python(script)
    variables = _Variables(tree, even_conditional)
    texts = (text for given in _given(tree, argument) for text in variables.items(given))
    return [line.strip() for text in texts for line in text.splitlines() if line.strip()]


def _given(tree: ast.Module, argument: str) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        yield from _under(argument, node)
        match node:
            case ast.keyword(name, value) if name == argument:
                yield value
            case ast.Assign([*_, ast.Subscript(_, ast.Constant(key))], value) if key == argument:
                yield value


class _Variables:
    """What a script's names stand for, as far as that is spelled out."""

    def __init__(self, tree: ast.Module, even_conditional: bool) -> None:
        self._even_conditional = even_conditional
        self._assigned: defaultdict[str, list[ast.expr]] = defaultdict(list)
        self._added: defaultdict[str, list[ast.expr]] = defaultdict(list)
        self._lists: dict[str, list[str]] = {}
        self._strings: dict[str, list[str]] = {}
        for node in ast.walk(tree):
            match node:
                case ast.Assign(targets, value):
                    for target in targets:
                        self._assigned[getattr(target, "id", "")].append(value)
                case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self._assigned[name].append(value)
                case ast.FunctionDef(name, body=[*_, ast.Return(ast.expr() as value)]):
                    self._assigned[name].append(value)
        for node in ast.walk(tree) if even_conditional else tree.body:
            match node:
                case ast.AugAssign(ast.Name(name), ast.Add(), value) | ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"), [value])
                ):
                    self._added[name].append(ast.List([value]))

    def items(self, node: ast.expr) -> list[str]:
        """Those of a list, or a string as the only one."""
        return self._string(node) or self._list(node)

    def _list(self, node: ast.expr) -> list[str]:
        match node:
            case ast.Name(name):
                return self._named_list(name)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts) | ast.Dict(_, parts):
                return [text for part in parts for text in self.items(part) or _start_of(part)]
            case ast.Starred(value):
                return self._list(value)
            case ast.IfExp(_, first, second) if self._even_conditional:
                return self.items(first) + self.items(second)
            case ast.BinOp(left, ast.Add(), right):
                return self._list(left) + self._list(right)
            case ast.Subscript(ast.Name(name), ast.Constant(key)):
                return self._entry(name, key, self.items)
            case ast.Call(ast.Attribute(text, "split" | "splitlines" as method), []):
                return [w for each in self._string(text) for w in getattr(each, method)()]
            case ast.Call(ast.Name() as function, arguments):
                # A list that a function is given is what it starts from.
                return self._list(function) or [t for a in arguments[:1] for t in self._list(a)]
        return []

    def _string(self, node: ast.expr) -> list[str]:
        """One, or none where a part of it is not known."""
        match node:
            case ast.Constant(str(text)):
                return [text]
            case ast.Name(name):
                return self._named_string(name)
            case ast.FormattedValue(value):
                return self._string(value)
            case ast.Subscript(ast.Name(name), ast.Constant(key)):
                return self._entry(name, key, self._string)[:1]
            case ast.BinOp(left, ast.Add(), right):
                return self._string(ast.JoinedStr([left, right]))
            case ast.JoinedStr(parts) if all(texts := [self._string(each) for each in parts]):
                return ["".join(text for (text,) in texts)[:_LONGEST]]
        return []

    def _named_list(self, name: str) -> list[str]:
        """Of several, the first with anything in it. The documentation's is often empty."""
        if name not in self._lists:
            self._lists[name] = []  # for a name that leads back to itself
            lists = [*filter(None, map(self._list, self._assigned[name]))]
            lists = lists if self._even_conditional else lists[:1]
            lists += map(self._list, self._added[name])
            self._lists[name] = list(dict.fromkeys(text for each in lists for text in each))
        return self._lists[name]

    def _named_string(self, name: str) -> list[str]:
        if name not in self._strings:
            self._strings[name] = []
            if len(values := self._assigned[name]) == 1:
                self._strings[name] = self._string(values[0])
        return self._strings[name]

    def _entry(self, table: str, key: object, read: Callable[[ast.expr], list[str]]) -> list[str]:
        """A table may be written out, or be made from a list, with each requirement by its name."""
        for value in self._assigned[table]:
            if not isinstance(value, ast.DictComp):
                return [text for entry in _under(key, value) for text in read(entry)]
            names = (each for each in ast.walk(value) if isinstance(each, ast.Name))
            texts = (text for name in names for text in self._list(name))
            return [text for text in texts if re.split("[!=<>~ ;]", text)[0] == key][:1]
        return []


def _start_of(node: ast.expr) -> list[str]:
    """The package's name, where its range is worked out. `"cupy-cuda" + number` has none."""
    match node:
        case ast.JoinedStr([ast.Constant(str(text)), *_]) | ast.BinOp(ast.Constant(str(text))):
            return re.findall(r"^\w[\w.-]*\w(?= ?[!=<>~])", text)
        case ast.BinOp(left):
            return _start_of(left)
    return []


def _under(key: object, table: ast.AST) -> list[ast.expr]:
    pairs = zip(table.keys, table.values, strict=True) if isinstance(table, ast.Dict) else ()
    return [value for name, value in pairs if getattr(name, "value", None) == key]
