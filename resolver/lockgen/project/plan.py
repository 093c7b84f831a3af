"""Settling what to lock: flags over `[tool.lockgen]` over what the existing lock records."""

import os
from functools import partial
from pathlib import Path

import msgspec

from lockgen.inputs.settings import Settings, project_settings
from lockgen.lockfile.directory import LOCKS_FOLDER, has_lock, locks_under, project_of, read_lock
from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput
from lockgen.model.secrets import with_tokens_hidden, without_credentials
from lockgen.model.text import listed
from lockgen.project.named_targets import configured_target
from lockgen.system.locations import local_path, portable, relative
from lockgen.targets.loader import built_in_names, is_path, overridden
from lockgen.targets.target import Target

DEFAULT_INPUT = "requirements.in"


class Plan(msgspec.Struct, frozen=True):
    root: Path
    settings: Settings
    target: Target
    folder: Path
    previous: Lock | None
    configured: tuple[str, ...]
    description: str
    """Where the inputs came from, in words."""
    follows: str | None = None
    """The lock whose pins this one shares, as its folder from the root."""

    @property
    def place(self) -> str:
        return relative(self.folder, self.root)


def make_plan(
    root: Path, flags: Settings, output: Path | None = None, forget: tuple[str, ...] = ()
) -> Plan:
    """`forget` names recorded settings that this run must not inherit."""
    output = output and root / output
    if output and has_lock(output):
        root, flags = _from_the_locks_project(root, flags, output)
    project = project_settings(root)
    folder = output or (root / project.output if project.output else None)
    reference = flags.target or (None if output and has_lock(output) else project.target)
    if reference is None:
        if folder is None:
            return make_plan(root, flags, Path(relative(_only_lock(root), root)), forget)
        if not has_lock(folder):
            # A further lock, such as one with `--group dev`, starts from the settings of the first.
            flags = flags.over(read_lock(_only_lock(root)).settings)
        reference = flags.target or read_lock(folder).settings.target
    assert reference
    found = configured_target(root, project, reference)
    name, configured = found.target.name, found.settings
    folder = folder or root / LOCKS_FOLDER / name
    previous = read_lock(folder) if has_lock(folder) else None
    if previous and project_of(folder, previous, root) != root:
        return make_plan(root, flags, Path(relative(folder, root)), forget)

    settings = flags.over(configured)
    if flags.code or flags.no_code:
        settings = msgspec.structs.replace(settings, code=flags.code, no_code=flags.no_code)
    inherited = {}
    if previous and not flags.inputs and previous.target.name == name:
        recorded = previous.settings.stated()
        unwanted = {"target", *forget, *previous.configured, *settings.stated()}
        if settings.code or settings.no_code:
            unwanted |= {"code", "no_code"}
        inherited = {field: value for field, value in recorded.items() if field not in unwanted}
    settings = msgspec.structs.replace(settings, **inherited, target=reference)

    target = overridden(found.target, **settings.machine())
    if settings.inputs:
        source = " again" if "inputs" in inherited else ""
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
        description += f", with the same {listed(options)} as the lock,"
    following = configured.stated().keys() - flags.stated().keys() - {"target"}
    follows = previous.follows if previous else None
    return Plan(
        root, settings, target, folder, previous, tuple(sorted(following)), description, follows
    )


def recordable(settings: Settings, root: Path) -> Settings:
    declared = tuple(with_tokens_hidden(without_credentials(each)) for each in settings.declare)
    settings = msgspec.structs.replace(settings, declare=declared)
    return _keeping_a_path_target(settings, settings.relocated(partial(portable, root=root)))


def _keeping_a_path_target(before: Settings, after: Settings) -> Settings:
    """`./mine` is a file, and `mine` a built-in target."""
    if before.target and is_path(before.target) and not is_path(after.target or ""):
        return msgspec.structs.replace(after, target=f"./{after.target}")
    return after


def _from_the_locks_project(root: Path, flags: Settings, folder: Path) -> tuple[Path, Settings]:
    """A lock keeps the folder that its paths count from, wherever lockgen is run."""
    project = project_of(folder, read_lock(folder), root)

    def moved(location: str) -> str:
        path = local_path(location)
        is_path_here = path is not None and os.path.exists(root / path)
        return relative(root / path, project) if path and is_path_here else location

    if project == root:
        return project, flags
    return project, _keeping_a_path_target(flags, flags.relocated(moved))


def _only_lock(root: Path) -> Path:
    locks = locks_under(root)
    if len(locks) != 1:
        names = [folder.name for folder in locks] or built_in_names()
        raise BadInput("no target was named", f"pass --target {listed(names, 'or')}")
    return locks[0]
