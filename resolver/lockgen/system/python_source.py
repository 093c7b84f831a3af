"""Parsing other people's Python."""

import ast
import re
import threading
import warnings

# Python 3.11 fails with a SystemError when two threads parse at once.
_ONE_AT_A_TIME = threading.Lock()
_LAZY = re.compile(r"from __future__ import (?:[\w, ]*|\([^)]*)\bannotations\b")


def has_lazy_annotations(source: str) -> bool:
    """Whether Python leaves the module's annotations unevaluated."""
    return bool(_LAZY.search(source))


def parse_python(source: str | bytes, minor: int | None = None) -> ast.Module:
    """Like `ast.parse`, but safe in any thread, and with no warning about the code.

    With `minor`, it refuses the syntax that came after that Python 3.
    """
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        return ast.parse(source, feature_version=(3, minor) if minor else None)
