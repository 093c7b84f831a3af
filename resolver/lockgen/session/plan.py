"""Settling what to lock: flags over `[tool.lockgen]` over what the existing lock records."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from lockgen.inputs.settings import Settings, project_settings
from lockgen.lockfile.directory import LOCKS_FOLDER, has_lock, locks_under, project_of, read_lock
from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput
from lockgen.model.text import listed
from lockgen.system.locations import portable, relative
from lockgen.targets.loader import built_in_names, is_path, load_target, overridden
from lockgen.targets.target import Target

DEFAULT_INPUT = "requirements.in"


@dataclass(frozen=True)
class Plan:
    root: Path
    settings: Settings
    target: Target
    folder: Path
    previous: Lock | None
    configured: tuple[str, ...]
    description: str
    """Where the inputs came from, in words."""


def make_plan(
    root: Path, flags: Settings, output: Path | None = None, forget: tuple[str, ...] = ()
) -> Plan:
    """`forget` names recorded settings that this run must not inherit."""
    project = project_settings(root)
    output = output and root / output
    folder = output or (root / project.output if project.output else None)
    reference = flags.target or (None if output and has_lock(output) else project.target)
    if reference is None:
        folder = folder or _only_lock(root)
        reference = _recorded_settings(root, folder, read_lock(folder)).target
    assert reference
    name = load_target(reference, root).name
    folder = folder or root / LOCKS_FOLDER / name
    previous = read_lock(folder) if has_lock(folder) else None

    configured = project.targets.get(name, Settings()).over(project)
    settings = flags.over(configured)
    inherited = {}
    if previous and not flags.inputs and previous.target.name == name:
        recorded = _recorded_settings(root, folder, previous).stated()
        unwanted = {"target", *forget, *previous.configured, *settings.stated()}
        inherited = {field: value for field, value in recorded.items() if field not in unwanted}
    settings = msgspec.structs.replace(settings, **inherited, target=reference)

    target = target_for(settings, root)
    if settings.inputs:
        source = " as the lock records" if "inputs" in inherited else ""
        source = " from [tool.lockgen]" if configured.inputs and not flags.inputs else source
        description = listed(settings.inputs) + source
    elif (root / DEFAULT_INPUT).is_file():
        settings, description = (
            msgspec.structs.replace(settings, inputs=(DEFAULT_INPUT,)),
            DEFAULT_INPUT,
        )
    elif target.stack:
        description = f"the target's default stack ({', '.join(target.stack)})"
        description += ", not requirements.txt," if (root / "requirements.txt").is_file() else ""
    else:
        raise BadInput(
            f"nothing to lock: there is no {DEFAULT_INPUT}, and {name} has no default stack",
            f"name your file: lockgen --target {reference} requirements.txt",
        )
    if options := [field.replace("_", "-") for field in inherited if field != "inputs"]:
        description += f", keeping the lock's {listed(options)}"
    following = configured.stated().keys() - flags.stated().keys() - {"target"}
    return Plan(root, settings, target, folder, previous, tuple(sorted(following)), description)


def target_for(settings: Settings, root: Path) -> Target:
    return overridden(load_target(settings.target or "linux", root), **settings.machine())


def recordable(settings: Settings, root: Path) -> Settings:
    portable_settings = settings.relocated(partial(portable, root=root))
    if settings.target and is_path(settings.target) and not is_path(portable_settings.target or ""):
        return msgspec.structs.replace(portable_settings, target=f"./{portable_settings.target}")
    return portable_settings


def _recorded_settings(root: Path, folder: Path, lock: Lock) -> Settings:
    project = project_of(folder, lock, root)
    if project != root:
        raise BadInput(
            f"{folder} was locked from {relative(project, root)}, and its paths count from there",
            "run lockgen in that folder",
        )
    return lock.settings


def _only_lock(root: Path) -> Path:
    locks = locks_under(root)
    if len(locks) != 1:
        raise BadInput("which target?", f"pass --target {listed(built_in_names(), 'or')}")
    return locks[0]
