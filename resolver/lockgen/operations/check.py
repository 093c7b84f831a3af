"""`lockgen check`: judge the pins that another tool chose."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lockgen.checks.image_fit import WAY_OUT, machine_fault
from lockgen.foreign.pinned_file import PinnedFile, open_for_pins, project_beside
from lockgen.foreign.review import Review, review
from lockgen.foreign.sound_constraints import Constraint, sound_constraints
from lockgen.inputs.settings import Settings
from lockgen.model.errors import BadInput, Refusal
from lockgen.model.text import listed
from lockgen.system.context import Context
from lockgen.system.files import replace_files
from lockgen.targets.target import Target


@dataclass(frozen=True)
class CheckOptions:
    files: Sequence[Path]
    flags: Settings = field(default_factory=Settings)
    rules_only: bool = False


@dataclass(frozen=True)
class CheckResult:
    target: Target
    reviews: Sequence[Review]

    @property
    def problems(self) -> int:
        return sum(each.strength == "refuse" for one in self.reviews for each in one.findings)


@dataclass(frozen=True)
class Fix:
    constraints: Sequence[Constraint]
    next_step: str
    is_whole: bool = True
    """False where the user has to add a requirement as well."""


def check(root: Path, options: CheckOptions, context: Context) -> CheckResult:
    """Applies the rules and the checks to each file's pins, as they are."""
    reviews = []
    with open_for_pins(root, options.flags, context) as session:
        for path in options.files:
            pinned = PinnedFile(root / path, session.request.interpreter, session.settings)
            reviews.append(review(session, pinned, rules_only=options.rules_only))
    return CheckResult(session.request.target, reviews)


def fix(root: Path, file: Path, output: Path, flags: Settings, context: Context) -> Fix:
    """Adds to `output`, which is a constraints file or a pyproject.toml."""
    from lockgen.exports.constraints import constraints_file, pyproject

    path, is_project = root / output, output.suffix == ".toml"
    if path.resolve() == (root / file).resolve():
        raise BadInput(f"--fix would overwrite {file}", "name a constraints file or pyproject.toml")
    if path.exists() and not is_project:
        flags = msgspec.structs.replace(flags, constraints=(str(output),))
    inputs = [str(output)] if is_project else project_beside(root, file)
    with open_for_pins(root, flags, context, inputs) as session, session.spec.reporting_problems():
        if fault := machine_fault(session.request.target, session.provider):
            raise Refusal(fault, WAY_OUT)
        pinned = PinnedFile(root / file, session.request.interpreter, session.settings)
        found = sound_constraints(session, pinned)
    if not found:
        return Fix([], "resolve again from your requirements, which need no further constraint")
    limits = [(each.requirement, each.reason) for each in found if not (each.adds and is_project)]
    additions = [(each.requirement, each.reason) for each in found if each.adds]
    if is_project:
        poetry = file.name == "poetry.lock"
        text = pyproject(path, limits, additions, poetry=poetry)
        step = f"run `{'poetry' if poetry else 'uv'} lock`"
    else:
        text = constraints_file(path, limits)
        step = f"resolve again from your requirements with `-c {output}`"
        if additions:
            step = f"add {listed(dict(additions))} to your requirements, and {step}"
    replace_files(path.parent, {path.name: text})
    return Fix(found, step, is_project or not additions)
