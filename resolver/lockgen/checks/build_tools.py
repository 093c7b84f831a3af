"""Releases that install only with other tools than the newest, which pip would fetch."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from lockgen.model.declarations import Declaration, is_only_a_slip
from lockgen.model.requirements import parse_requirement

_LENIENT_PIP = "pip<24.1"
_LENIENT_SETUPTOOLS = "setuptools<67"
# Nearly every line is this simple, and parsing them all would slow each lock.
_PLAIN = re.compile(r"[\w.-]+(\[[\w,-]+\])? ?\(?(([<>]=?|[=!]=)\d+(\.\d+)*(,|\)?$))*")


class Need(NamedTuple):
    tools: tuple[str, ...]
    because: str
    """Words that follow the release's name."""
    rules_out_uv: bool = False
    """Verification then needs the lock's own pip, even where the target's would do."""


def needs_to_build(declaration: Declaration) -> Iterator[Need]:
    """The older or undeclared tools without which a setuptools build would fail."""
    if declaration.build_requires is None:
        return  # its backend is not setuptools
    if declaration.builds_with_pkg_resources:
        yield Need(
            ("setuptools<82",), "imports pkg_resources to build, which setuptools 82 removed"
        )
    if text := _malformed_requirement(declaration):
        yield Need((_LENIENT_SETUPTOOLS, "wheel<0.39", _LENIENT_PIP), _declares(text))
    elif text := _malformed_python(declaration):
        yield Need((_LENIENT_SETUPTOOLS,), _declares(f"Python {text}"))
    if "use_2to3" in declaration.setup_needs:
        yield Need(("setuptools<58",), "builds with use_2to3, which setuptools 58 removed")
    asked = " ".join(declaration.build_requires).lower()
    for tool in ("numpy", "cython"):
        if tool in declaration.setup_needs and tool not in asked:
            yield Need((tool,), f"imports {tool} to build, and does not ask for it")


def needs_to_install(declaration: Declaration) -> Iterator[Need]:
    """For a wheel. pip reads all of its requirements, even those of unwanted extras."""
    if text := _malformed_requirement(declaration):
        yield Need((_LENIENT_PIP,), _declares(text), rules_out_uv=not is_only_a_slip(text))


def _declares(text: str) -> str:
    return f"declares the malformed `{text}`, which only older tools accept"


def _malformed_requirement(declaration: Declaration) -> str | None:
    for text in declaration.requires:
        wanted = text.partition(";")[0].strip()
        if _PLAIN.fullmatch(wanted):
            continue
        try:
            parse_requirement(wanted)
        except ValueError:
            return " ".join(wanted.split())
    return None


def _malformed_python(declaration: Declaration) -> str | None:
    try:
        SpecifierSet(declaration.requires_python or "")
    except InvalidSpecifier:
        return declaration.requires_python
    return None
