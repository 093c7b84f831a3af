"""Settling what to lock: flags over `[tool.lockgen]` over what the existing lock records."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from lockgen.inputs.settings import Settings, project_settings
from lockgen.inputs.wishes import portable
from lockgen.lockfile.directory import LOCKS_FOLDER, has_lock, locks_under, project_of, read_lock
from lockgen.lockfile.record import Lock
from lockgen.targets.loader import built_in_names, is_path, load_target, overridden
from lockgen.targets.target import Target
from lockgen.values.errors import BadInput
from lockgen.values.text import listed

DEFAULT_INPUT = "requirements.in"


@dataclass(frozen=True)
class Plan:
    settings: Settings
    target: Target
    folder: Path
    previous: Lock | None
    configured: tuple[str, ...]
    story: str
    """Where the inputs came from, in words."""


def make_plan(flags: Settings, output: Path | None = None, forget: tuple[str, ...] = ()) -> Plan:
    """`forget` names recorded settings that this run must not inherit."""
    project = project_settings(Path())
    folder = output or (Path(project.output) if project.output else None)
    reference = flags.target or (None if output and has_lock(output) else project.target)
    if reference is None:
        folder = folder or _only_lock()
        reference = _recorded_settings(folder, read_lock(folder)).target
    assert reference
    name = load_target(reference).name
    folder = folder or Path(LOCKS_FOLDER, name)
    previous = read_lock(folder) if has_lock(folder) else None

    configured = project.targets.get(name, Settings()).over(project)
    settings = flags.over(configured)
    inherited = {}
    if previous and not flags.inputs and previous.target.name == name:
        recorded = _recorded_settings(folder, previous).stated()
        unwanted = {"target", *forget, *previous.configured, *settings.stated()}
        inherited = {field: value for field, value in recorded.items() if field not in unwanted}
    settings = msgspec.structs.replace(settings, **inherited, target=reference)

    target = target_for(settings)
    if settings.inputs:
        source = " as the lock records" if "inputs" in inherited else ""
        source = " from [tool.lockgen]" if configured.inputs and not flags.inputs else source
        story = listed(settings.inputs) + source
    elif Path(DEFAULT_INPUT).is_file():
        settings, story = msgspec.structs.replace(settings, inputs=(DEFAULT_INPUT,)), DEFAULT_INPUT
    elif target.stack:
        story = f"the target's default stack ({', '.join(target.stack)})"
        story += ", not requirements.txt," if Path("requirements.txt").is_file() else ""
    else:
        raise BadInput(
            f"nothing to lock: there is no {DEFAULT_INPUT}, and {name} has no default stack",
            f"name your file: lockgen --target {reference} requirements.txt",
        )
    if options := [field.replace("_", "-") for field in inherited if field != "inputs"]:
        story += f", keeping the lock's {listed(options)}"
    following = configured.stated().keys() - flags.stated().keys() - {"target"}
    return Plan(settings, target, folder, previous, tuple(sorted(following)), story)


def target_for(settings: Settings) -> Target:
    return overridden(
        load_target(settings.target or "linux"),
        python=settings.python,
        gpu=settings.gpu,
        cuda=settings.cuda,
        driver=settings.driver,
    )


def recordable(settings: Settings) -> Settings:
    portable_settings = settings.relocated(portable)
    if settings.target and is_path(settings.target) and not is_path(portable_settings.target or ""):
        return msgspec.structs.replace(portable_settings, target=f"./{portable_settings.target}")
    return portable_settings


def _recorded_settings(folder: Path, lock: Lock) -> Settings:
    project = project_of(folder, lock)
    if project != Path.cwd():
        raise BadInput(
            f"{folder} was locked from {portable(project)}, and its paths count from there",
            "run lockgen in that folder",
        )
    return lock.settings


def _only_lock() -> Path:
    locks = locks_under(Path())
    if len(locks) != 1:
        raise BadInput("which target?", f"pass --target {listed(built_in_names(), 'or')}")
    return locks[0]
