"""A module's text without its functions, which take most of the parsing and are seldom reached."""

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from lockgen.system.python_source import parse_python

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# A syntax tree takes about a hundred times the memory of its text.
MOST_CHARACTERS = 3 * 2**20
_DOUBTFUL_QUOTES = re.compile(r'"""(?:(?<=[\\\']""")|")')
_UP_TO_A_LONG_STRING = re.compile(
    r"(?s)((?:[^\"'#]++|#[^\n]*+"
    r'|"(?!"")(?:(?:[^"\\\n]++|\\.)*+")?'
    r"|'(?!'')(?:(?:[^'\\\n]++|\\.)*+')?)*+)"
    r'(?:"""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''|.*)"
)
_FUNCTION = re.compile(
    r"\n(([ \t]*+)(?:async +)?def +(\w+).*+"
    r"(?:\n(?:\2[ \t)\]].*+|(?<=\\\n).*+|[ \t]*+(?:#.*+)?(?=\n)))*+)"
)
_PLAIN_DECORATORS = re.compile(r"(?:\n[ \t]*+@[A-Za-z_][\w.]*+)++")
_BRACKETS = r"\[(?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*\]"
_TYPE_PARAMETERS = re.compile(rf"(?m)(^[ \t]*(?:async def|def|class|type) \w+)({_BRACKETS})")
_TYPE_ALIAS = re.compile(r"(?m)^([ \t]*)type (?=\w+[\s\\]*= )")


class Outline(NamedTuple):
    text: str
    """Each run of functions has become one `def _(): NUMBER`, with the first one's decorators."""
    runs: list[range]
    """For each such number, which of the functions it stands for."""
    functions: list[str]
    names: list[str]
    decorators: dict[int, list[str]]
    """Those of the later functions in a run, which are all dotted names."""

    def run_of(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> range | None:
        """None for a function that was not cut out."""
        match node.name, node.body:
            case "_", [ast.Expr(ast.Constant(int(number)))] if number < len(self.runs):
                return self.runs[number]
        return None


NOTHING_CUT = Outline("", [], [], [], {})


def outline(source: str) -> Outline:
    """It is cut by indentation alone. Where that goes wrong, the result does not parse."""
    parts = _FUNCTION.split(f"\n{without_long_strings(source)}\n")
    kept, starts, decorators, last = [], list[int](), {}, None
    for number, (before, indent) in enumerate(zip(parts[::4], parts[2::4], strict=False)):
        if indent != last or (before and not _PLAIN_DECORATORS.fullmatch(before)):
            kept.append(f"{before}\n{indent}def _(): {len(starts)}")
            starts.append(number)
            last = indent
        elif before:
            decorators[number] = before.replace("@", "").split()
    functions = parts[1::4]
    runs = list(map(range, starts, [*starts[1:], len(functions)]))
    return Outline("".join([*kept, parts[-1]]), runs, functions, parts[3::4], decorators)


def with_some_functions(source: str, is_wanted: Callable[[str], object]) -> str:
    """The others are left with a name and no body."""

    def shortened(found: re.Match[str]) -> str:
        return found[0] if is_wanted(found[0]) else f"\n{found[2]}def {found[3]}(): pass"

    return _FUNCTION.sub(shortened, f"\n{without_long_strings(source)}\n")


def parse(source: str) -> ast.Module:
    try:
        return parse_python(source)
    except SyntaxError:
        return parse_python(_without_type_parameters(source))


def _without_type_parameters(source: str) -> str:
    """With as many lines. Python 3.11 could not parse them, and they change no name."""
    source = _TYPE_PARAMETERS.sub(lambda found: found[1] + "\\\n" * found[2].count("\n"), source)
    return _TYPE_ALIAS.sub(r"\1", source)


def without_long_strings(source: str) -> str:
    """Splitting at the quotes is twice as quick, and right where none is in doubt."""
    code = source.split('"""')[::2]
    before_quotes = "".join([each.rpartition("\n")[2] for each in code])
    if "'''" in source or _DOUBTFUL_QUOTES.search(source) or re.search("[#'\"]", before_quotes):
        code = _UP_TO_A_LONG_STRING.findall(source)[:-1]
    return '""'.join(code)
