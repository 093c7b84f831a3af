"""Choosing a reader for each input file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.settings import Settings
from lockgen.inputs.wishes import Wishes
from lockgen.targets.interpreter import Interpreter
from lockgen.values.errors import BadInput
from lockgen.values.requirements import Demand, parse_requirement
from lockgen.values.text import listed


def read_inputs(settings: Settings, interpreter: Interpreter) -> Wishes:
    wishes = Wishes()
    reader = RequirementsReader(wishes)
    extras = dict.fromkeys(map(canonicalize_name, settings.extras), False)
    groups = dict.fromkeys(map(canonicalize_name, settings.groups), False)
    for path in map(Path, settings.inputs):
        try:
            if path.suffix.lower() == ".toml" or path.name in ("setup.py", "setup.cfg"):
                from lockgen.inputs.projects import ProjectReader

                ProjectReader(wishes, interpreter, extras, groups).read(path)
            elif path.suffix.lower() in (".yml", ".yaml"):
                from lockgen.inputs.conda import read_environment

                read_environment(path, wishes)
            elif path.suffix in (".py", ".ipynb"):
                raise BadInput(
                    f"{path} is code, not requirements", "pass it with --code or --probe"
                )
            else:
                reader.read(path)
        except BadInput as error:
            wishes.problems.append(error)
    for kind, asked in (("extra", extras), ("group", groups)):
        missing = [name for name, found in asked.items() if not found]
        if missing and not wishes.problems:
            wishes.problems.append(BadInput(f"no input has the {kind} {listed(missing, 'or')}"))
    _read_limits(settings.constraints, wishes)
    overrides = Wishes(problems=wishes.problems)
    _read_limits(settings.overrides, overrides, "--override")
    wishes.overrides += overrides.constraints
    wishes.links += overrides.links
    wishes.constraint_links += overrides.links
    return wishes


def _read_limits(values: Iterable[str], wishes: Wishes, flag: str = "--constraint") -> None:
    """Each value is a file, or else one requirement."""
    for value in values:
        try:
            if Path(value).exists() or not set(value) & set("<>=~"):
                RequirementsReader(wishes).read(Path(value), constraints=True)
            else:
                wishes.constraints.append(Demand(parse_requirement(value), flag))
        except BadInput as error:
            wishes.problems.append(error)
        except ValueError as error:
            wishes.problems.append(BadInput(f"{flag}: {error}"))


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
