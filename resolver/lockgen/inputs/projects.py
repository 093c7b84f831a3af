"""A project's own dependencies: `pyproject.toml`, `setup.py` and `setup.cfg`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

import msgspec
from packaging.dependency_groups import CyclicDependencyGroup, resolve_dependency_groups
from packaging.utils import NormalizedName, canonicalize_name

from lockgen.inputs.links import folder_files
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.source_tree import read_source_tree
from lockgen.inputs.specification import Specification
from lockgen.inputs.uv_settings import UvSettings
from lockgen.model.declarations import Declaration, under_conditions
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import parse_requirement, with_extras, without_marker
from lockgen.model.text import one_line, without_credentials
from lockgen.system.documents import Document, line_of, read_text, subject_of
from lockgen.targets.interpreter import Interpreter

_ITSELF = "this-project"
_Asked = dict[NormalizedName, bool]
"""The extras or groups asked for, each marked once some input has it."""


class _Project(msgspec.Struct, rename="kebab"):
    name: str | None = None
    requires_python: str | None = None
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class _Tools(msgspec.Struct):
    uv: UvSettings = UvSettings()
    poetry: Any = None


class _Pyproject(msgspec.Struct, rename="kebab"):
    project: _Project | None = None
    dependency_groups: dict[str, list[Any]] = {}
    tool: _Tools = msgspec.field(default_factory=_Tools)


class ProjectReader:
    def __init__(
        self, spec: Specification, interpreter: Interpreter, extras: _Asked, groups: _Asked
    ) -> None:
        self._spec = spec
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
                f"the project needs Python {declaration.requires_python}, "
                "which the target does not have",
                "choose another target, or pass --python",
                place=Place(path, line_of(text, declaration.requires_python or "")),
            )
        for extra in self._extras.keys() & map(canonicalize_name, declaration.extras):
            self._extras[extra] = True
        groups = set(map(canonicalize_name, pyproject.dependency_groups))
        wanted = list(declaration.requires)
        for group in [name for name in self._groups if name in groups]:
            self._groups[group] = True
            wanted += _group_members(document, pyproject.dependency_groups, group)
        uv = pyproject.tool.uv
        selected = {*self._extras, *self._groups}
        lines = [
            (_line_of(text, written), line)
            for written, needed in self._select(wanted, declaration.name)
            for line in uv.lines_for(needed, selected, self._interpreter, path.parent)
        ]
        reader = RequirementsReader(self._spec)
        reader.read_lines(path, lines)
        limits = [(_line_of(text, each), each) for each in uv.constraint_dependencies]
        reader.read_lines(path, limits, constraints=True)
        overrides = Specification(
            self._spec.root, problems=self._spec.problems, constraints=self._spec.overrides
        )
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
            raise BadInput("it has no [project] table", place=Place(path, 1))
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
                if not self._interpreter.applies(requirement, extra):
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


def _group_members(document: Document, groups: Mapping[str, Any], name: str) -> Sequence[str]:
    try:
        return resolve_dependency_groups(groups, name)
    except ExceptionGroup as errors:
        cause = errors.exceptions[0]
        if isinstance(cause, CyclicDependencyGroup):
            fault, subject = f"the group {cause.include_group} includes itself", cause.include_group
        elif isinstance(cause, LookupError):
            subject = subject_of(cause)
            fault = f"the group {subject} does not exist"
        else:
            fault, _, quoted = str(cause).partition("\n")
            subject = quoted.partition("\n")[0].strip() or name
        raise BadInput(
            fault, place=Place(document.path, _line_of(document.text, subject))
        ) from None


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
        raise BadInput(f"its build fails: {cause}", place=Place(path)) from error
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
