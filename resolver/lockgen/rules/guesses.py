"""What a traceback suggests by its shape alone, where no rule knows it."""

import re
import sys

import msgspec
from packaging.utils import canonicalize_name

from lockgen.model.text import one_line
from lockgen.rules.modules import known_distribution

_LOOKED_AT = 200_000
_FRAME = re.compile(r"""File "([^"\n]{1,500})", line \d|File ([~/][^\s:]{1,500}):\d""")
_PACKAGE = re.compile(r"(?:site|dist)-packages[/\\](google[/\\]\w+|\w+)")
_ERROR = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception): ?.*")
_BUILD = re.compile(r"(?i)failed (?:to (?:download and )?build|building wheel for) [`']?([\w.-]+)")
# The first group, if there is one, is the module that no longer has what was asked of it.
_SHAPES = {
    r"cannot import name '\w+' from '([\w.]+)'": "an imported name is gone",
    r"module '([\w.]+)' has no attribute": "a name in a module is gone",
    r"No module named '?(\w+\.[\w.]+)": "a module has moved or is gone",
    r"No module named '?(\w+)": "a package needs a module that it does not declare",
    r"\(\) (?:got an unexpected|got multiple|missing \d+ required|takes \w+)": (
        "a function's arguments have changed"
    ),
    r"'(?!NoneType)\w+' (?:object )?has no attribute": "an attribute of a class is gone",
    r"undefined symbol|binary incompatibility": "an extension was built for another release",
    r"(?i)requires [`']?([\w-]+)[`']? ?(?:[<>=]|version|\d)": "a package refuses another's version",
}


class Guess(msgspec.Struct, frozen=True):
    kind: str | None
    """None where the error has no telling shape."""
    packages: tuple[str, ...]
    """The one that fails, and then the one that it does not fit."""
    error: str


def guess(log: str) -> Guess | None:
    """None unless some installed package is involved."""
    text = log[-_LOOKED_AT:]
    errors = list(_ERROR.finditer(text))
    if built := _BUILD.findall(text):
        error = one_line(errors[-1][0] if errors else "")
        return Guess("a source release does not build", (canonicalize_name(built[-1]),), error)
    shaped = [(e, found, kind) for e in errors for found, kind in _shapes(e[0])]
    if not errors:
        return None
    # A lazy loader passes an error on in words of its own, so the last telling one counts.
    last, found, kind = shaped[-1] if shaped else (errors[-1], None, None)
    traceback = text[max(text.rfind("Traceback (most", 0, last.start()), 0) : last.start()]
    files = ("".join(groups) for groups in _FRAME.findall(traceback))
    modules = [re.sub(r"[/\\]", ".", m[1]) for file in files if (m := _PACKAGE.search(file))]
    callers = list(dict.fromkeys(map(_distribution, reversed(modules))))
    named = found[1] if found and found.groups() else None
    if named and named.partition(".")[0] in sys.stdlib_module_names:
        named = "python"
    if named and (callers or "No module" not in last[0] or known_distribution(named)):
        other = _distribution(named)
        packages = [*[each for each in callers if each != other][:1], other]
    else:
        packages = callers[:2][::-1]
    return Guess(kind, tuple(packages), one_line(last[0])) if packages else None


def _shapes(error: str) -> list[tuple[re.Match[str], str]]:
    matches = ((re.search(pattern, error), kind) for pattern, kind in _SHAPES.items())
    return [(found, kind) for found, kind in matches if found][:1]


def _distribution(module: str) -> str:
    return known_distribution(module) or canonicalize_name(module.partition(".")[0])
