"""Finding the commands with which a notebook installs packages."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from lockgen.inputs import uv_configuration
from lockgen.inputs.code import code_cells
from lockgen.inputs.install_commands import Install, add_installs, known
from lockgen.inputs.notebook_cells import Kernel
from lockgen.inputs.pip_options import parse_install
from lockgen.inputs.requirements_file import logical_lines
from lockgen.inputs.scripts import CODE_HINT
from lockgen.inputs.shell import Command, Shell, assignments
from lockgen.inputs.specification import Specification
from lockgen.inputs.uv_selection import apply_uv_selection, with_pip_tables
from lockgen.model.errors import BadInput, Place
from lockgen.system.documents import MAX_SETTINGS_BYTES, read_text
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter

_PIP = re.compile(r"(?:.*/|-m|[!%])?pip[\d.]*(?:\.exe)?|\$?\{\w*pip\w*\}", re.IGNORECASE)
_UV = re.compile(r"(?:.*/)?uv")
_CONDA = re.compile(r"(?:.*/)?(?:conda|mamba|micromamba)")
# Any other program before `pip` is taken to run it, as sudo, env and time do.
_NOT_RUN_HERE = {"echo", "printf", "grep", "sed", "git", "ssh", "docker", "podman", "kubectl"}


class _Lines:
    """Finds the lines of a notebook's file, going forward through it."""

    def __init__(self, path: Path, root: Path) -> None:
        self._name, self._text = relative(path, root), read_text(path)
        self._position, self._number = 0, 1

    def place(self, written: str) -> Place:
        # Writers of JSON differ in what else they escape.
        plain = re.split(r"[^ -~]", written.strip())[0]
        found = self._text.find(json.dumps(plain)[1:-1], self._position)
        if found >= 0:
            self._number += self._text.count("\n", self._position, found)
            self._position = found
        return Place(self._name, self._number)


def read_notebook(path: Path, spec: Specification, interpreter: Interpreter) -> None:
    installs, problems_before = [], len(spec.problems)
    configured: dict[str, str] = {}
    for command, place in _commands(path, spec):
        try:
            configured |= _pip_configuration(command.words)
            if install := _pip_install(command, configured, place):
                installs.append(install)
            else:
                _read_conda(command, place, spec, interpreter)
        except BadInput as error:
            spec.problems.append(error if error.place == place else error.at(place))
        except ValueError as error:
            spec.problems.append(BadInput(str(error), place=place))
    if installs:
        tables = uv_configuration.from_files(path.parent, spec.root)
        tables = with_pip_tables(tables, pip_first=True)
        apply_uv_selection([*uv_configuration.from_variables(), *tables], spec)
        add_installs(installs, spec)
    elif len(spec.problems) == problems_before:
        name = relative(path, spec.root)
        raise BadInput(f"{name} is code, not requirements: it runs no `pip install`", CODE_HINT)


def _commands(path: Path, spec: Specification) -> Iterator[tuple[Command, Place]]:
    """Those that mention an installer."""
    kernel, shell, lines = Kernel(), Shell(path.parent), _Lines(path, spec.root)
    for script in (each for cell in _cells(path, spec) for each in kernel.scripts(cell)):
        is_cell = script.written.startswith("%%")
        try:
            for command in (shell if script.is_lasting else shell.subshell()).run(script.text):
                if _position(command.words, _PIP, _UV, _CONDA) is None:
                    continue
                written = script.text.split("\n")[command.line - 1] if is_cell else script.written
                yield command, lines.place(written)
        except ValueError as error:
            cause = f"a shell could not read this: {str(error).lower()}"
            spec.problems.append(BadInput(cause, place=lines.place(script.written)))


def _cells(path: Path, spec: Specification) -> list[str]:
    """A huge cell is data that was pasted in, and too slow to parse."""
    cells, installs = [], 0
    for cell in code_cells(path):
        if len(cell) <= MAX_SETTINGS_BYTES:
            spec.budget.count_text(cell, Place(path))
            cells.append(cell)
            installs += cell.count("install")
        elif re.search(r"\binstall\b", cell):
            limit = f"{MAX_SETTINGS_BYTES // 2**20} MB"
            cause = f"a cell that installs packages is larger than the limit of {limit}"
            raise BadInput(cause, place=Place(path))
    spec.budget.expect_lines(installs, Place(path))
    return cells


def _position(words: list[str], *programs: re.Pattern[str]) -> int | None:
    for position, word in enumerate(words):
        if word in _NOT_RUN_HERE:
            break
        if any(program.fullmatch(word) for program in programs):
            return position
    return None


def _pip_configuration(words: list[str]) -> dict[str, str]:
    """What `pip config set` stores, as the variable that means the same."""
    match [word for word in words if not word.startswith("-")]:
        case [*_, "config", "set", key, value] if key.startswith(("global.", "install.")):
            return {"PIP_" + key.partition(".")[2].upper().replace("-", "_"): value}
    return {}


def _pip_install(command: Command, configured: dict[str, str], place: Place) -> Install | None:
    start = _position(command.words, _PIP)
    if start is None:
        uv = _position(command.words, _UV)
        if uv is not None and command.words[uv + 1 : uv + 2] == ["add"]:
            raise BadInput("`uv add` writes to a project", "give its pyproject.toml as the input")
        return None
    before, words = command.words[:start], command.words[start + 1 :]
    # In `conda install pip`, it is a package.
    if {"install", "sync"}.isdisjoint(words) or "install" in before:
        return None
    if "xargs" in before:
        raise BadInput("what xargs gives pip is only known when the notebook runs", "use `-r`")
    variables = configured | command.variables | assignments(before)
    is_uv = _position(before, _UV) is not None and "run" not in before
    options, (action, *requirements) = parse_install(words, variables, is_uv=is_uv)
    if action == "sync":
        options, requirements = [*options, *(("--requirement", r) for r in requirements)], []
    elif action != "install" or ("--dry-run", "") in options or ("--help", "") in options:
        return None
    return Install(options, requirements, command.folder, place)


def _read_conda(
    command: Command, place: Place, spec: Specification, interpreter: Interpreter
) -> None:
    """Its pins bind as those of an `environment.yml` do."""
    start = _position(command.words, _CONDA)
    words = [] if start is None else command.words[start + 1 :]
    if {"install", "update"}.isdisjoint(words):
        return
    # Imported late, since rattler is slow to load.
    from lockgen.inputs.conda import read_environment
    from lockgen.inputs.conda_pins import add_conda_pin

    for previous, word in zip(["", *words], words, strict=False):
        if word.startswith("--file="):
            previous, _, word = word.partition("=")
        if previous in ("--file", "-f") and word.endswith((".yml", ".yaml")):
            read_environment(command.folder / known(word), spec, interpreter)
        elif previous == "--file":
            path = command.folder / known(word)
            for number, line in logical_lines(spec.budget.read(path)):
                if line != "@EXPLICIT":
                    add_conda_pin(line, Place(relative(path, spec.root), number), spec, interpreter)
        # A word without a version limits nothing, be it a package or an option's value.
        elif re.search(r"[=<>]| \d", word) and not word.startswith("-"):
            add_conda_pin(known(word), place, spec, interpreter)
