"""A wheel's Python modules."""

import ast
import re
from contextlib import suppress

from lockgen.inspectors.archive import Archive
from lockgen.system.documents import decode
from lockgen.system.python_source import parse_python

_MOST_MODULE_BYTES = 2**20
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_MODULE = re.compile(r"([\w/]+?)(?:/__init__)?(\.py|(?:\.[\w-]+)?\.so)")


def module_files(archive: Archive) -> dict[str, str]:
    """By dotted name. Where a module is both compiled and source, Python takes the first."""
    found = filter(None, map(_MODULE.fullmatch, archive.members()))
    ordered = sorted(found, key=lambda each: each[2] != ".py")
    return {each[1].replace("/", "."): each[0] for each in ordered}


def source_of(archive: Archive, path: str) -> str | None:
    member = archive.members().get(path)
    if member is None or member.size > _MOST_MODULE_BYTES or path.endswith(".so"):
        return None
    return decode(archive.member(path) or b"").replace("\r\n", "\n")


def parsed(source: str) -> ast.Module | None:
    with suppress(*_UNPARSABLE):
        return parse_python(source)
    return None


def with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
