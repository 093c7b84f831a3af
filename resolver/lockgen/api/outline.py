"""A module's text without its functions, which take most of the parsing and are seldom reached."""

import ast
import re
from typing import NamedTuple

from lockgen.system.python_source import parse_python

_DOUBTFUL_QUOTES = re.compile(r'"""(?:(?<=[\\\']""")|")')
_QUOTES_IN_A_COMMENT = re.compile(r'#[^\n"]*+"""')
_STRING = re.compile(
    r'(?s)("""(?:[^"\\]++|\\.|"(?!""))*+"""|'
    r"'''(?:[^'\\]++|\\.|'(?!''))*+''')|"
    r'"(?:[^"\\\n]++|\\.)*+"|'
    r"'(?:[^'\\\n]++|\\.)*+'|#[^\n]*+"
)
_FUNCTION = re.compile(
    r"\n([ \t]*+)(?:async +)?def +(\w+).*+(?:\n(?:\1[ \t)].*+|[ \t]*+(?:#.*+)?(?=\n)))*+"
)
_BRACKETS = r"\[(?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*\]"
_TYPE_PARAMETERS = re.compile(rf"(?m)(^[ \t]*(?:async def|def|class|type) \w+)({_BRACKETS})")
_TYPE_ALIAS = re.compile(r"(?m)^([ \t]*)type (?=\w+[\s\\]*= )")
_SIGNATURE_END = re.compile(r":[ \t]*(?:#.*)?\n|: \.\.\.|\) ?: ")
_STRING_OR_COMMENT = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'|#.*|\blambda\b.*")
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?:\.\w+)+")
_DOTTED_DEFAULT = re.compile(r"= ?([A-Za-z_]\w*+(?:\.\w+)+)")


class Outline(NamedTuple):
    text: str
    """Each function has become `def name(): [NUMBER, ...]`.

    The rest of that list is the dotted names in its signature, which an import evaluates.
    """
    functions: list[str]


def outline(source: str) -> Outline:
    """It is cut by indentation alone. Where that goes wrong, the result does not parse."""
    functions: list[str] = []
    is_lazy = "from __future__ import annotations" in source
    evaluated = _DOTTED_DEFAULT if is_lazy else _DOTTED

    def shortened(found: re.Match[str]) -> str:
        text = found[0]
        end = _SIGNATURE_END.search(text)
        signature = text[: end.start()] if end else ""
        names = evaluated.findall(_STRING_OR_COMMENT.sub("", signature)) if "." in signature else ()
        functions.append(text)
        return (
            f"\n{found[1]}def {found[2]}(): [{len(functions) - 1},{','.join(dict.fromkeys(names))}]"
        )

    return Outline(_FUNCTION.sub(shortened, f"\n{without_long_strings(source)}\n"), functions)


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
    """Splitting at the quotes is several times as quick, and right where none is in doubt."""
    if "'''" in source or _DOUBTFUL_QUOTES.search(source) or _QUOTES_IN_A_COMMENT.search(source):
        return _STRING.sub(lambda found: '""' if found[1] else found[0], source)
    return '""'.join(source.split('"""')[::2])
