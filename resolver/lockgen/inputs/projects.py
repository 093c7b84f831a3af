"""A project's own dependencies: `pyproject.toml`, `setup.py` and `setup.cfg`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

import msgspec
from packaging.dependency_groups import CyclicDependencyGroup, resolve_dependency_groups
from packaging.utils import canonicalize_name

from lockgen.inputs import uv_configuration
from lockgen.inputs.project_sources import with_urls
from lockgen.inputs.pyproject import Pyproject
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.setup_script import literal_requirements
from lockgen.inputs.source_tree import folder_files, read_source_tree
from lockgen.inputs.specification import Asked, Specification, require_python
from lockgen.inputs.tables import Table
from lockgen.inputs.tool_selection import apply_pdm_selection, apply_poetry_toml
from lockgen.inputs.uv_dependencies import apply_uv_dependencies
from lockgen.inputs.uv_selection import apply_uv_selection, with_pip_tables, without_unused_sources
from lockgen.inputs.workspaces import workspace_members
from lockgen.model.declarations import Declaration, parse_dependency, under_conditions
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import (
    parse_requirement,
    requirement_name,
    with_extras,
    without_marker,
)
from lockgen.model.secrets import redacted
from lockgen.model.text import one_line
from lockgen.system.documents import MAX_SETTINGS_BYTES, Document, line_of, read_text, subject_of
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter

_ITSELF = "this-project"


class ProjectReader:
    def __init__(
        self, spec: Specification, interpreter: Interpreter, extras: Asked, groups: Asked
    ) -> None:
        self._spec = spec
        self._interpreter = interpreter
        self._extras = extras
        self._groups = groups

    def read(self, path: Path) -> None:
        text, pyproject = read_text(path, MAX_SETTINGS_BYTES), Pyproject()
        # The dependencies may be in setup.py, and their indexes in the file beside it.
        toml = path if path.suffix.lower() == ".toml" else path.with_name("pyproject.toml")
        if not toml.is_file():
            return self._read(path, text, pyproject, Table({}, Place(toml)))
        document = Document(toml)
        table = Table(document.data, Place(relative(toml, self._spec.root), 1), document.text)
        try:
            self._read(path, text, document.convert(document.data, Pyproject), table)
            apply_pdm_selection(table, toml, self._spec)
        except (ValueError, msgspec.DecodeError) as error:
            raise document.error(subject_of(error), str(error)) from error

    def _read(self, path: Path, text: str, pyproject: Pyproject, table: Table) -> None:
        spec, settings = self._spec, self._uv_settings(path, table)
        pyproject.tool.uv = uv = without_unused_sources(pyproject.tool.uv, settings)
        declaration = self._declaration(path, pyproject)
        poetry = pyproject.poetry
        for python in (
            declaration.requires_python,
            poetry and poetry.declaration().requires_python,
        ):
            line = line_of(text, python if python and python in text else "python")
            require_python(python or None, self._interpreter, Place(path, line))
        for extra in self._extras.keys() & map(canonicalize_name, declaration.extras):
            self._extras[extra] = True
        groups = (poetry.groups() if poetry else {}) | pyproject.dependency_groups
        if uv.dev_dependencies:
            groups["dev"] = [*groups.get("dev", ()), *uv.dev_dependencies]
        wanted = list(declaration.requires)
        for group in [name for name in self._groups if name in map(canonicalize_name, groups)]:
            self._groups[group] = True
            wanted += _group_members(path, text, groups, group)
        spec.optional |= _optional(declaration, groups)
        spec.budget.expect_lines(len(wanted), Place(path))
        uv_toml, selected = folder_files(path.parent).get("uv.toml"), {*self._extras, *self._groups}
        tools = pyproject.sources(uv_toml, selected, self._interpreter, path.parent)
        for sources in tools:
            spec.add_sources(sources, path.parent)

        def lines(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[int, str]]:
            for written, line in pairs:
                number = _line_of(text, written)
                try:
                    yield number, with_urls(line, tools)
                except BadInput as error:
                    spec.problems.append(error.at(Place(path, number)))

        reader = RequirementsReader(spec)
        reader.read_lines(path, lines(self._select(wanted, declaration.name)))
        apply_uv_dependencies(settings, spec, self._interpreter, tools)
        apply_uv_selection(settings, spec)
        if poetry and pyproject.project and pyproject.project.dependencies:
            # Poetry narrows the ranges of [project] by those of its own table.
            ranges = self._select(poetry.declaration().requires, declaration.name)
            reader.read_lines(path, lines(ranges), constraints=True)
        if uv.workspace is not None and not wanted:
            self._read_members(path)
        spec.selection.prereleases |= poetry.prereleases() if poetry else {}
        apply_poetry_toml(path.parent, poetry.source_urls() if poetry else {}, spec)

    def _read_members(self, path: Path) -> None:
        """The root of a workspace that needs nothing itself stands for all its members."""
        for folder in workspace_members(path.parent).values():
            member = folder / "pyproject.toml"
            if folder == path.parent:
                continue
            if "[build-system]" in read_text(member):
                line = f"-e ./{relative(folder, self._spec.root)}"
                RequirementsReader(self._spec).read_lines(path, [(1, line)])
            else:
                self.read(member)

    def _uv_settings(self, path: Path, pyproject: Table) -> list[Table]:
        own = pyproject.under("tool", "uv")
        found = uv_configuration.from_files(path.parent, self._spec.root)
        # The input counts even where uv would not look: under another name, or with UV_NO_CONFIG.
        tables = found if own in found else [own, *found]
        return with_pip_tables([*uv_configuration.from_variables(), *tables], pip_first=False)

    def _declaration(self, path: Path, pyproject: Pyproject) -> Declaration:
        project, files = pyproject.project, folder_files(path.parent)
        needed = {"dependencies", *(["optional-dependencies"] if self._extras else [])}
        if project and project.dependencies is not None and needed.isdisjoint(project.dynamic):
            optional = project.optional_dependencies
            extra = [under_conditions(each, name) for name in optional for each in optional[name]]
            requires = (*project.dependencies, *extra)
            return Declaration(
                requires, tuple(optional), project.requires_python, name=project.name
            )
        if path.suffix.lower() == ".toml":
            files["pyproject.toml"] = read_text(path)
        if poetry := pyproject.poetry:
            poetry.declaration()  # for its complaints, which reading the tree would swallow
        elif not (project or files.keys() & {"setup.py", "setup.cfg"}):
            if pyproject.dependency_groups or pyproject.tool.uv.workspace is not None:
                return Declaration()
            raise BadInput("it has no [project] table", place=Place(path, 1))
        # Building would run a stranger's setup.py just because it was found.
        is_lenient = self._spec.is_lenient and not self._extras
        static = read_source_tree(files, is_lenient=is_lenient)
        if is_lenient:
            with suppress(SyntaxError, ValueError, RecursionError):
                texts = literal_requirements(files.get("setup.py", ""), even_conditional=True)
                self._spec.conditional |= {requirement_name(e) for e in texts if "@" not in e}
            return static
        lacks_extra = self._extras.keys() - set(map(canonicalize_name, static.extras))
        could_be_built = not (poetry or (project and not project.dynamic))
        return (
            _build_metadata(path, static.requires_python)
            if static.assumed or (lacks_extra and could_be_built)
            else static
        )

    def _select(self, requires: Sequence[str], own_name: str | None) -> list[tuple[str, str]]:
        """Each requirement that applies: as written, and without its marker."""
        extras, chosen = ["", *self._extras], {}
        parse = parse_dependency if self._spec.is_lenient else parse_requirement
        for extra in extras:
            for written in requires:
                try:
                    requirement = parse(written)
                except ValueError:
                    # The requirements reader will report it, with its line, if it is asked for.
                    if canonicalize_name(_extra_of(written) or extra) == extra:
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


def _optional(declaration: Declaration, groups: Mapping[str, Any]) -> dict[str, str]:
    flags = {}
    for group, members in groups.items():
        for each in members:
            if isinstance(each, str):
                flags[requirement_name(each)] = f"--group {group}"
    for each in declaration.requires:
        if extra := _extra_of(each):
            flags[requirement_name(each)] = f"--extra {extra}"
    return flags


def _extra_of(requirement: str) -> str | None:
    found = re.search(r"""extra *== *['"]([\w.-]+)""", requirement)
    return found[1] if found else None


def _line_of(text: str, requirement: str) -> int:
    wanted = requirement.partition(";")[0].strip()
    quoted = [
        at
        for mark in "\"'"
        for end in (mark, ";", " ")
        if (at := text.find(mark + wanted + end)) >= 0
    ]
    if quoted:
        return text.count("\n", 0, min(quoted)) + 1
    # Poetry writes the name as a key.
    name = "[-_.]".join(map(re.escape, requirement_name(wanted).split("-")))
    key = re.search(rf'(?im)^[ \t]*"?{name}"?[ \t]*=', text) if name else None
    return text.count("\n", 0, key.start()) + 1 if key else line_of(text, wanted)


def _group_members(path: Path, text: str, groups: Mapping[str, Any], name: str) -> Sequence[str]:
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
        raise BadInput(fault, place=Place(path, _line_of(text, subject))) from None


def _build_metadata(path: Path, python: str | None) -> Declaration:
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
        cause = one_line(redacted(lines.rpartition("\n")[2]))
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
    return Declaration(tuple(requires), tuple(built.extras), python, name=_ITSELF)
