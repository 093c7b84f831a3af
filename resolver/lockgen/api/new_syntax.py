"""Syntax that an earlier Python cannot compile, or cannot evaluate while it imports a module.

A release often claims Pythons that it was never tried on. A module is parsed for this only if its
text has something that looks like such syntax.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lockgen.api.outline import MOST_CHARACTERS, UNPARSABLE, without_long_strings
from lockgen.system.python_source import has_lazy_annotations, parse_python

HAS_ALL_SYNTAX = 10
"""The minor version of the first Python that has all of this syntax."""
_BUILTIN_GENERICS = ("dict", "frozenset", "list", "set", "tuple", "type")
_BUILTIN_TYPES = (*_BUILTIN_GENERICS, "bool", "bytes", "float", "int", "str")
_WITH_GENERICS = ("collections", "collections.abc")
_TYPE = "|".join([*_BUILTIN_TYPES, "None"])
# Under the first minor version that has it.
_SIGNS = {
    8: re.compile(r":=|,\s*/\s*[,)]|=\s*[}!:]"),
    9: re.compile(rf"\b(?:{'|'.join(_BUILTIN_GENERICS)})\[|\nfrom collections"),
    10: re.compile(rf"\n[ \t]+case .*:|\| ?(?:{_TYPE})\b|\b(?:{_TYPE}) \|"),
}
_REFUSED = re.compile(r"(?:f-string: )?(.+) (?:is|are) only supported in Python 3\.(\d+)")


class NewSyntax(NamedTuple):
    what: str
    since: str
    line: int


def new_syntax(source: str, minor: int) -> list[NewSyntax]:
    """The first use of each kind that this minor version of Python 3 lacks."""
    code = without_long_strings(source)
    is_suspect = any(sign.search(code) for since, sign in _SIGNS.items() if minor < since)
    if not is_suspect or len(source) > MOST_CHARACTERS:
        return []
    try:
        uses = _in_types(parse_python(source, minor), has_lazy_annotations(code))
        found = [each for each in uses if minor < int(each.since[2:])]
    except SyntaxError as error:
        refused = _REFUSED.match(error.msg)
        # The parser also refuses a plain `with (a):`, which every Python takes.
        if not refused or "context managers" in refused[1]:
            return []
        return [NewSyntax(refused[1].lower(), f"3.{refused[2]}", error.lineno or 1)]
    except UNPARSABLE:
        return []
    return list({each.since: each for each in reversed(found)}.values())


def _in_types(tree: ast.Module, is_lazy: bool) -> Iterator[NewSyntax]:
    imports = [each for each in tree.body if isinstance(each, ast.ImportFrom) and not each.level]
    sources = {e.asname or e.name: node.module for node in imports for e in node.names}
    bindings = Counter(_bindings(tree))
    generics = {name for name in _BUILTIN_GENERICS if not bindings[name]}
    generics |= {n for n, module in sources.items() if module in _WITH_GENERICS and bindings[n] < 2}
    for node in (node for each in _evaluated(tree.body, is_lazy) for node in _parts(each)):
        match node:
            case ast.Subscript(ast.Name(name)) if name in generics:
                yield NewSyntax(f"the type {name}[...]", "3.9", node.lineno)
            case ast.BinOp(left, ast.BitOr(), right) if _is_a_type(left) or _is_a_type(right):
                yield NewSyntax("| between types", "3.10", node.lineno)


def _evaluated(body: Sequence[ast.stmt], is_lazy: bool) -> Iterator[ast.expr | None]:
    """The places for types in the statements that an import is sure to run."""
    for node in body:
        match node:
            case ast.ClassDef():
                yield from node.bases
                yield from _evaluated(node.body, is_lazy)
            case ast.Assign() | ast.AnnAssign():
                yield node.value
                if isinstance(node, ast.AnnAssign) and not is_lazy:
                    yield node.annotation
            case ast.FunctionDef() | ast.AsyncFunctionDef() if not is_lazy:
                yield node.returns
                yield from (e.annotation for e in ast.walk(node.args) if isinstance(e, ast.arg))


def _parts(node: ast.AST | None) -> Iterator[ast.AST]:
    """Without those that may never be evaluated."""
    if node and not isinstance(node, ast.Lambda | ast.IfExp | ast.BoolOp | ast.GeneratorExp):
        yield node
        for each in ast.iter_child_nodes(node):
            yield from _parts(each)


def _bindings(node: ast.AST) -> Iterator[str]:
    """The names that are given a meaning outside functions, as often as they are."""
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name):
            yield name
        case ast.alias(name, alias):
            yield alias or name
        case _:
            for each in ast.iter_child_nodes(node):
                yield from _bindings(each)


def _is_a_type(node: ast.expr) -> bool:
    match node:
        case ast.Constant(None):
            return True
        case ast.Name(name) | ast.Subscript(ast.Name(name)):
            return name in _BUILTIN_TYPES
    return False
