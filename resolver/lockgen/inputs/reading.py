"""Choosing a reader for each input file."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lockgen.inputs import uv_configuration
from lockgen.inputs.discovery import find_lists
from lockgen.inputs.leftovers import drop_leftovers
from lockgen.inputs.other_formats import refuse_other_formats
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.settings import Settings
from lockgen.inputs.specification import Asked, Specification
from lockgen.inputs.unpinning import parse_unpinned, unpin
from lockgen.inputs.uv_dependencies import apply_uv_dependencies
from lockgen.inputs.uv_selection import apply_uv_selection, with_pip_tables
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import parse_requirement
from lockgen.model.text import listed
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.references import is_dockerfile


def read_inputs(root: Path, settings: Settings, interpreter: Interpreter) -> Specification:
    """Reads every input that the settings name, in whichever format it is."""
    spec = Specification(root, unpinned=parse_unpinned(settings.unpin))
    extras = dict.fromkeys(map(canonicalize_name, settings.extras), False)
    groups = dict.fromkeys(map(canonicalize_name, settings.groups), False)
    reader = _InputReader(spec, interpreter, extras, groups)
    for path in map(root.joinpath, settings.inputs):
        if path.is_dir():
            reader.read_folder(path)
        else:
            reader.read(path, is_only_input=len(settings.inputs) == 1)
    for kind, asked in (("extra", extras), ("group", groups)):
        missing = [name for name, found in asked.items() if not found]
        if missing and not spec.problems:
            spec.problems.append(BadInput(f"no input has the {kind} {listed(missing, 'or')}"))
    unpin(spec)
    _read_limits(settings.constraints, spec)
    with spec.reading_overrides() as overrides:
        _read_limits(settings.overrides, overrides, "--override")
    declared = (value.partition(":")[2].strip() for value in settings.declare)
    _read_limits((dependency for dependency in declared if "@" in dependency), spec, "--declare")
    return spec


class _InputReader:
    def __init__(
        self, spec: Specification, interpreter: Interpreter, extras: Asked, groups: Asked
    ) -> None:
        self._spec = spec
        self._interpreter = interpreter
        self._extras = extras
        self._groups = groups
        self._requirements = RequirementsReader(spec)

    def read_folder(self, folder: Path) -> None:
        spec, lists = self._spec, find_lists(folder)
        named = len(spec.requirements), len(spec.links)
        spec.is_lenient = True
        for name in lists.read:
            self.read(folder / name)
        while spec.conda_pins:
            self._read_conda_pin(*spec.conda_pins.pop(0))
        spec.is_lenient = False
        drop_leftovers(spec, self._interpreter, [folder / name for name in lists.read], *named)

    def read(self, path: Path, *, is_only_input: bool = False) -> None:
        try:
            refuse_other_formats(path, relative(path, self._spec.root))
            self._read(path, is_only_input)
        except BadInput as error:
            self._spec.problems.append(error)

    def _read(self, path: Path, is_only_input: bool) -> None:
        """Each reader is imported late, since a project seldom needs more than one."""
        spec, interpreter, suffix = self._spec, self._interpreter, path.suffix.lower()
        if path.name == "Pipfile":
            from lockgen.inputs.pipfile import read_pipfile

            for group in read_pipfile(path, spec, interpreter, self._groups):
                self._groups[canonicalize_name(group)] = True
        elif suffix == ".toml" or path.name in ("setup.py", "setup.cfg"):
            from lockgen.inputs.projects import ProjectReader

            ProjectReader(spec, interpreter, self._extras, self._groups).read(path)
        elif suffix in (".yml", ".yaml"):
            from lockgen.inputs.conda import read_environment

            read_environment(
                path, spec, interpreter, asks=spec.is_lenient, is_only_input=is_only_input
            )
        elif suffix == ".py":
            from lockgen.inputs.scripts import read_script

            read_script(path, spec, interpreter)
        elif suffix == ".ipynb":
            from lockgen.inputs.notebooks import read_notebook

            read_notebook(path, spec, interpreter)
        elif is_dockerfile(path) and suffix not in (".txt", ".in"):
            from lockgen.inputs.dockerfiles import read_dockerfile

            read_dockerfile(path, spec, interpreter)
        else:
            self._requirements.read(path)
            _apply_uv_pip(path.parent, spec, interpreter)

    def _read_conda_pin(self, text: str, place: Place) -> None:
        from lockgen.inputs.conda_pins import add_conda_pin

        # This is how conda lists what pip installed.
        if pinned := re.fullmatch(r"(.+)=(.+)=pypi_0", text):
            line = place.line or 1, f"{pinned[1]}=={pinned[2]}"
            return self._requirements.read_lines(self._spec.root / place.source, [line])
        try:
            add_conda_pin(text, place, self._spec, self._interpreter, asks=True)
        except BadInput as error:
            self._spec.problems.append(error)


def _apply_uv_pip(folder: Path, spec: Specification, interpreter: Interpreter) -> None:
    """The settings that `uv pip compile` would apply to a requirements file."""
    tables = with_pip_tables(uv_configuration.from_files(folder, spec.root), pip_first=True)
    apply_uv_dependencies(tables, spec, interpreter)
    apply_uv_selection([*uv_configuration.from_variables(), *tables], spec)


def _read_limits(values: Iterable[str], spec: Specification, flag: str = "--constraint") -> None:
    """Each value is a file, or else one requirement."""
    for value in values:
        try:
            if re.match(r"https?://", value):
                raise BadInput(f"cannot read {value}", "save it in the project and name that file")
            if os.path.exists(spec.root / value) or not set(value) & set("<>=~@"):
                RequirementsReader(spec).read(spec.root / value, constraints=True)
            else:
                RequirementsReader(spec).read_value(value, flag)
        except BadInput as error:
            spec.problems.append(error)
        except ValueError as error:
            spec.problems.append(BadInput(str(error), place=Place(flag)))


def read_declarations(values: Sequence[str]) -> dict[Requirement, list[Requirement]]:
    """`jieba==0.42.1: six` adds one dependency; nothing after the colon declares none."""
    declared: dict[Requirement, list[Requirement]] = {}
    for value in values:
        subject, colon, dependency = (part.strip() for part in value.partition(":"))
        try:
            if not colon:
                raise ValueError("it has no colon")
            requires = declared.setdefault(parse_requirement(subject), [])
            requires += [parse_requirement(dependency)] if dependency else []
        except ValueError as error:
            hint = "write it like 'package==1.0: dependency>=2', once for each dependency"
            raise BadInput(f"--declare {value!r}: {error}", hint) from error
    return declared
