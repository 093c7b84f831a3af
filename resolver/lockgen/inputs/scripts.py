"""Requirements inside code: a script's inline metadata (PEP 723), and a notebook's pip commands."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from lockgen.inputs.code import code_cells
from lockgen.inputs.project_sources import with_urls
from lockgen.inputs.pyproject import Pyproject
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.specification import Specification, require_python
from lockgen.model.errors import BadInput, Place
from lockgen.system.documents import read_text
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter

_BLOCK = re.compile(r"(?m)^# /// script *\n((?:#(?: .*)?\n)+?)# /// *$")
_INSTALL = re.compile(
    r"(?m)(?:^|&&|;)[ \t]*[!%]?[ \t]*(?:(?:\S*python\S*|\{sys\.executable\}) -m |uv )?pip3? "
    r"(?:-\S+ )*install ([^\n&|]*)"
)
_KEPT = (
    *("-r", "--requirement", "-c", "--constraint", "-e", "--editable", "-f", "--find-links"),
    *("-i", "--index-url", "--extra-index-url", "--trusted-host"),
)
_DROPPED_WITH_A_VALUE = ("-t", "--target", "--prefix", "--progress-bar", "--root-user-action")
_HINT = "to have its code read or run, pass it with --code or --probe"


class _Inline(Pyproject, rename="kebab"):
    dependencies: tuple[str, ...] = ()
    requires_python: str | None = None


def read_script(path: Path, spec: Specification, interpreter: Interpreter) -> None:
    text, name = read_text(path).replace("\r\n", "\n"), relative(path, spec.root)
    block = _BLOCK.search(text)
    if block is None:
        raise BadInput(f"{name} is code, not requirements: it has no `# /// script` block", _HINT)
    place = Place(name, text.count("\n", 0, block.start()) + 1)
    try:
        inline = msgspec.convert(tomllib.loads(re.sub(r"(?m)^# ?", "", block[1])), _Inline)
        tools = inline.sources(None, set(), interpreter, path.parent)
    except ValueError as error:
        raise BadInput(f"its inline metadata is not valid: {error}", place=place) from error
    require_python(inline.requires_python, interpreter, place)
    for sources in tools:
        spec.add_sources(sources, path.parent)
    numbers = (
        text.count("\n", 0, max(text.find(e, block.start()), 0)) for e in inline.dependencies
    )
    lines = (with_urls(each, tools) for each in inline.dependencies)
    RequirementsReader(spec).read_lines(path, zip((n + 1 for n in numbers), lines, strict=True))


def read_notebook(path: Path, spec: Specification) -> None:
    text, name = read_text(path), relative(path, spec.root)
    commands = [
        found[1]
        for cell in code_cells(path)
        for line in re.sub(r"\\\r?\n", " ", cell).splitlines()
        if not line.lstrip().startswith("#")
        for found in _INSTALL.finditer(line)
    ]
    if not commands:
        raise BadInput(f"{name} is code, not requirements: it runs no `pip install`", _HINT)
    lines = []
    for command in commands:
        number = text.count("\n", 0, max(text.find(json.dumps(command[:30])[1:-1]), 0)) + 1
        try:
            lines += [(number, line) for line in _as_lines(command)]
        except ValueError as error:
            spec.problems.append(BadInput(str(error), place=Place(name, number)))
    RequirementsReader(spec).read_lines(path, lines)
    if any("--no-deps" in command for command in commands):
        spec.notes.append(f"{name} installs some packages with --no-deps, and the lock does not")


def _as_lines(command: str) -> Iterator[str]:
    """An unquoted `a>=1` redirects in a shell, but its author meant the range."""
    command = re.sub(r"\s(\d?>>?\s*[/&\w]\S*|\d>$)", " ", re.split(r"\s#", command)[0])
    words = iter(shlex.split(command))
    for word in words:
        option, _, value = word.partition("=") if word.startswith("-") else (word, "", "")
        if option in _KEPT:
            yield f"{option} {value or next(words, '')}"
        elif option in _DROPPED_WITH_A_VALUE and not value:
            next(words, None)
        elif word == "--pre" or not word.startswith("-"):
            yield word.removesuffix(";")
