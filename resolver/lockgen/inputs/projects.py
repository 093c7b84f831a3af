"""A project's own dependencies: `pyproject.toml`, `setup.py` and `setup.cfg`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

import msgspec
from packaging.utils import NormalizedName, canonicalize_name

from lockgen.inputs.links import folder_files
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.source_tree import read_source_tree
from lockgen.inputs.uv_settings import UvSettings
from lockgen.inputs.wishes import Wishes, portable
from lockgen.targets.interpreter import Interpreter
from lockgen.values.declarations import Declaration, under_conditions
from lockgen.values.documents import Document, line_of, read_text
from lockgen.values.errors import BadInput
from lockgen.values.requirements import parse_requirement, with_extras, without_marker
from lockgen.values.text import one_line, without_credentials

_ITSELF = "this-project"
_Asked = dict[NormalizedName, bool]
"""The extras or groups asked for, each marked once some input has it."""


class _Project(msgspec.Struct, rename="kebab"):
    name: str | None = None
    requires_python: str | None = None
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class _Include(msgspec.Struct, rename="kebab", forbid_unknown_fields=True):
    include_group: str


class _Tools(msgspec.Struct):
    uv: UvSettings = UvSettings()
    poetry: Any = None


class _Pyproject(msgspec.Struct, rename="kebab"):
    project: _Project | None = None
    dependency_groups: dict[str, list[str | _Include]] = {}
    tool: _Tools = msgspec.field(default_factory=_Tools)


class ProjectReader:
    def __init__(
        self, wishes: Wishes, interpreter: Interpreter, extras: _Asked, groups: _Asked
    ) -> None:
        self._wishes = wishes
        self._interpreter = interpreter
        self._extras = extras
        self._groups = groups

    def read(self, path: Path) -> None:
        text, pyproject = read_text(path), _Pyproject()
        if path.suffix.lower() == ".toml":
            document = Document(path)
            pyproject = document.convert(document.data, _Pyproject)
        declaration = self._declaration(path, pyproject)
        if not self._interpreter.supports(declaration.requires_python):
            raise BadInput(
                f"{portable(path)}:{line_of(text, declaration.requires_python or '')}: the project "
                f"needs Python {declaration.requires_python}, which the target does not have",
                "choose another target, or pass --python",
            )
        for extra in self._extras.keys() & map(canonicalize_name, declaration.extras):
            self._extras[extra] = True
        groups = {canonicalize_name(n): g for n, g in pyproject.dependency_groups.items()}
        wanted = list(declaration.requires)
        for group in [name for name in self._groups if name in groups]:
            self._groups[group] = True
            wanted += _group_members(path, text, groups, (group,))
        uv = pyproject.tool.uv
        selected = {*self._extras, *self._groups}
        lines = [
            (_line_of(text, written), line)
            for written, needed in self._select(wanted, declaration.name)
            for line in uv.lines_for(needed, selected, self._interpreter, path.parent)
        ]
        reader = RequirementsReader(self._wishes)
        reader.read_lines(path, lines)
        limits = [(_line_of(text, each), each) for each in uv.constraint_dependencies]
        reader.read_lines(path, limits, constraints=True)
        overrides = Wishes(problems=self._wishes.problems, constraints=self._wishes.overrides)
        limits = [(_line_of(text, each), each) for each in uv.override_dependencies]
        RequirementsReader(overrides).read_lines(path, limits, constraints=True)

    def _declaration(self, path: Path, pyproject: _Pyproject) -> Declaration:
        project = pyproject.project
        needed = {"dependencies", *(["optional-dependencies"] if self._extras else [])}
        if project and needed.isdisjoint(project.dynamic):
            optional = project.optional_dependencies
            extra = [under_conditions(each, name) for name in optional for each in optional[name]]
            requires = (*project.dependencies, *extra)
            return Declaration(
                requires, tuple(optional), project.requires_python, name=project.name
            )
        files = folder_files(path.parent)
        if not (project or pyproject.tool.poetry or files.keys() & {"setup.py", "setup.cfg"}):
            if pyproject.dependency_groups:
                return Declaration()
            raise BadInput(f"{portable(path)}:1: it has no [project] table")
        static = read_source_tree(files)
        lacks_extra = self._extras.keys() - set(map(canonicalize_name, static.extras))
        return _build_metadata(path) if static.assumed or lacks_extra else static

    def _select(self, requires: Sequence[str], own_name: str | None) -> list[tuple[str, str]]:
        """Each requirement that applies: as written, and without its marker."""
        extras, chosen = ["", *self._extras], {}
        for extra in extras:
            for written in requires:
                try:
                    requirement = parse_requirement(written)
                except ValueError:
                    # The requirements reader will report it, with its line.
                    chosen[written] = written
                    continue
                if not self._interpreter.needs(requirement, extra):
                    continue
                if requirement.name == canonicalize_name(own_name or ""):
                    extras += sorted(requirement.extras.difference(extras))
                else:
                    url = f" @ {requirement.url}" if requirement.url else ""
                    chosen[written] = without_marker(requirement) + url
        return list(chosen.items())


def _line_of(text: str, requirement: str) -> int:
    wanted = requirement.partition(";")[0].strip()
    quoted = [
        at
        for mark in "\"'"
        for end in (mark, ";", " ")
        if (at := text.find(mark + wanted + end)) >= 0
    ]
    return text.count("\n", 0, min(quoted)) + 1 if quoted else line_of(text, wanted)


def _group_members(
    path: Path, text: str, groups: dict[Any, list[str | _Include]], trail: tuple[str, ...]
) -> Iterator[str]:
    for member in groups[trail[-1]]:
        if isinstance(member, str):
            yield member
            continue
        name = canonicalize_name(member.include_group)
        if name in trail or name not in groups:
            fault = "includes itself" if name in trail else "does not exist"
            where = f"{portable(path)}:{_line_of(text, member.include_group)}"
            raise BadInput(f"{where}: the group {name} {fault}")
        yield from _group_members(path, text, groups, (*trail, name))


def _build_metadata(path: Path) -> Declaration:
    """The user's own build runs here, on lockgen's Python. Nobody else's ever does."""
    from build import BuildBackendException, BuildException, FailedProcessError
    from piptools.build import build_project_metadata

    try:
        built = build_project_metadata(
            path.resolve(), (), attempt_static_parse=False, isolated=True, quiet=True
        )
    except (BuildBackendException, BuildException, FailedProcessError, CalledProcessError) as error:
        output = getattr(getattr(error, "exception", error), "output", None) or str(error)
        lines = (output.decode(errors="replace") if isinstance(output, bytes) else output).strip()
        cause = one_line(without_credentials(lines.rpartition("\n")[2]))
        raise BadInput(f"{portable(path)}: its build fails: {cause}") from error
    # pip-tools turns the project's references to itself into its path.
    requires = [
        under_conditions(
            with_extras(_ITSELF, each.extras)
            if each.link and each.link.is_existing_dir()
            else str(each.req).partition(";")[0],
            marker=str(each.markers or ""),
        )
        for each in built.requirements
    ]
    return Declaration(tuple(requires), tuple(built.extras), name=_ITSELF)
