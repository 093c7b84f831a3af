"""Parsing other people's Python."""

import ast
import threading
import warnings

# Python 3.11 fails with a SystemError when two threads parse at once.
_ONE_AT_A_TIME = threading.Lock()


def parse_python(source: str | bytes) -> ast.Module:
    """Like `ast.parse`, but safe in any thread, and with no warning about the code."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
