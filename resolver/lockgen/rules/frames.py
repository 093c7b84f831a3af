"""Whose code a traceback's frame is: a package's, Python's or the user's."""

import re

from packaging.utils import canonicalize_name

from lockgen.rules.modules import known_distribution
from lockgen.rules.tracebacks import Frame

_PACKAGE = re.compile(r"(?:site|dist)-packages[/\\](google[/\\]\w+|\w+)")
_PYTHONS_OWN = re.compile(r"^<frozen |[/\\]lib(64)?[/\\]python\d\.\d+t?[/\\]|\\Lib\\")


def package_at(path: str) -> str | None:
    """The distribution that an installed file is likely to be from."""
    folder = _PACKAGE.search(path)
    return distribution_of(re.sub(r"[/\\]", ".", folder[1])) if folder else None


def distribution_of(module: str) -> str:
    """A name to show. It is never installed, since a stranger may own it."""
    return known_distribution(module) or canonicalize_name(module.partition(".")[0])


def is_pythons_own(frame: Frame) -> bool:
    return bool(_PYTHONS_OWN.search(frame.file)) and package_at(frame.file) is None
