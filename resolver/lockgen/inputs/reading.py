"""Choosing a reader for each input file."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lockgen.inputs import uv_configuration
from lockgen.inputs.other_formats import refuse_other_formats
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.settings import Settings
from lockgen.inputs.specification import Specification
from lockgen.inputs.uv_dependencies import apply_uv_dependencies
from lockgen.inputs.uv_selection import apply_uv_selection, with_pip_tables
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import parse_requirement
from lockgen.model.text import listed
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter


def read_inputs(root: Path, settings: Settings, interpreter: Interpreter) -> Specification:
    """Reads every input that the settings name, in whichever format it is."""
    spec = Specification(root)
    reader = RequirementsReader(spec)
    extras = dict.fromkeys(map(canonicalize_name, settings.extras), False)
    groups = dict.fromkeys(map(canonicalize_name, settings.groups), False)
    for path in map(root.joinpath, settings.inputs):
        try:
            refuse_other_formats(path, relative(path, root))
            if path.name == "Pipfile":
                from lockgen.inputs.pipfile import read_pipfile

                for group in read_pipfile(path, spec, interpreter, groups):
                    groups[canonicalize_name(group)] = True
            elif path.suffix.lower() == ".toml" or path.name in ("setup.py", "setup.cfg"):
                from lockgen.inputs.projects import ProjectReader

                ProjectReader(spec, interpreter, extras, groups).read(path)
            elif path.suffix.lower() in (".yml", ".yaml"):
                from lockgen.inputs.conda import read_environment

                read_environment(path, spec, interpreter, is_only_input=len(settings.inputs) == 1)
            elif path.suffix.lower() == ".py":
                from lockgen.inputs.scripts import read_script

                read_script(path, spec, interpreter)
            elif path.suffix.lower() == ".ipynb":
                from lockgen.inputs.notebooks import read_notebook

                read_notebook(path, spec, interpreter)
            else:
                reader.read(path)
                _apply_uv_pip(path.parent, spec, interpreter)
        except BadInput as error:
            spec.problems.append(error)
    for kind, asked in (("extra", extras), ("group", groups)):
        missing = [name for name, found in asked.items() if not found]
        if missing and not spec.problems:
            spec.problems.append(BadInput(f"no input has the {kind} {listed(missing, 'or')}"))
    _read_limits(settings.constraints, spec)
    with spec.reading_overrides() as overrides:
        _read_limits(settings.overrides, overrides, "--override")
    declared = (value.partition(":")[2].strip() for value in settings.declare)
    _read_limits((dependency for dependency in declared if "@" in dependency), spec, "--declare")
    return spec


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
