"""Settling what to lock: flags over `[tool.lockgen]` over what the existing lock records."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from lockgen.inputs.discovery import DEFAULT_INPUT, default_inputs
from lockgen.inputs.settings import Settings, project_settings
from lockgen.lockfile.directory import LOCKS_FOLDER, has_lock, locks_under, project_of, read_lock
from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput, amendment
from lockgen.model.progress import Progress
from lockgen.model.secrets import with_tokens_hidden, without_credentials
from lockgen.model.text import listed
from lockgen.packs.locations import parse_location
from lockgen.packs.opening import open_packs
from lockgen.packs.pack import Packs
from lockgen.project.found import Found, day_of_the_code, find_project, has_code
from lockgen.project.image_targets import FirstTarget, Reading, first_target, is_for_a_dockerfile
from lockgen.project.named_targets import configured_target
from lockgen.project.packs import choice_for, lock_with_packs
from lockgen.project.project_locks import stored_locks
from lockgen.system.context import Context
from lockgen.system.locations import local_path, portable, relative
from lockgen.targets.hardware import hardware_in
from lockgen.targets.here import HERE
from lockgen.targets.loader import on_hardware
from lockgen.targets.references import is_path
from lockgen.targets.target import Target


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
    found: Found | None = None
    """None where the user named every input file."""
    has_found_the_day: bool = False
    python_is_free: bool = False
    """Neither the machine nor a setting says which Python it is, so lockgen may choose."""
    python_is_kept: bool = False
    """The target has the Python that was chosen for the previous lock."""
    starts_from_its_python: bool = True
    """The target's Python is the first choice, in place of the one of the code's day."""
    avoided_pythons: Mapping[str, str] = {}
    """Ranges on which a lock was seen to have a fault, each with the reason."""
    why_this_python: str = ""
    why_not_the_dockerfile: str = ""
    seed: Mapping[str, Version] = {}
    """Versions for a first lock to start from."""
    packs: Packs = ()

    @property
    def place(self) -> str:
        return relative(self.folder, self.root)


def make_plan(
    root: Path,
    flags: Settings,
    output: Path | None = None,
    forget: tuple[str, ...] = (),
    context: Context | None = None,
    *,
    finds_inputs: bool = True,
    reads_images: bool = True,
) -> Plan:
    """`forget` names recorded settings that this run must not inherit.

    With `target` among them, an image is read again. Without a `context`, no image is ever read
    and no pack is opened. Without `finds_inputs`, the plan serves only to name a lock.
    """
    again = partial(
        make_plan,
        forget=forget,
        context=context,
        finds_inputs=finds_inputs,
        reads_images=reads_images,
    )
    output = output and root / output
    if output and has_lock(output):
        root, flags = _from_the_locks_project(root, flags, output)
    project = project_settings(root)
    folder = output or (root / project.output if project.output else None)
    reference = flags.target or (None if output and has_lock(output) else project.target)
    recorded, first = None, FirstTarget()
    if reference is None and not (folder and has_lock(folder)) and not locks_under(root):
        first = first_target(root, flags.over(project), context)
        reference = first.dockerfile or default_target(flags.over(project))
        recorded = first.target
    elif reference is None:
        if folder is None:
            only = Path(relative(_only_lock(root), root))
            return again(root, flags, only)
        if not has_lock(folder):
            # A further lock, such as one with `--group dev`, starts from the settings of the first.
            flags = flags.over(read_lock(_only_lock(root)).settings)
        reference = flags.target or read_lock(folder).settings.target
    assert reference
    own = folder or root / LOCKS_FOLDER / HERE
    if reference == HERE and not flags.target and has_lock(own):
        # The machine that was read for the first lock is an input from then on.
        recorded = read_lock(own).target
    choice = choice_for(root, project, flags, reference, folder, forget)
    stored = None if finds_inputs else lock_with_packs(root, reference, folder)
    is_needed = finds_inputs or choice.named or choice.recorded or choice.reads_the_machine
    opens = context if is_needed and not stored else None
    packs = open_packs(root, choice, opens) if opens else ()
    asks = context if reads_images else None
    reading = Reading(flags, asks, folder, "target" in forget, only_names_a_lock=not finds_inputs)
    chosen = configured_target(
        root, project, reference, stored.target if stored else recorded, reading, packs
    )
    name, configured = chosen.target.name, chosen.settings
    folder = folder or root / LOCKS_FOLDER / name
    previous = read_lock(folder) if has_lock(folder) else None
    if previous and project_of(folder, previous, root) != root:
        output = Path(relative(folder, root))
        return again(root, flags, output)

    settings = flags.over(configured)
    if flags.code or flags.no_code:
        settings = replace(settings, code=flags.code, no_code=flags.no_code)
    inherited = {}
    if previous and not flags.inputs and previous.target.name == name:
        stated = previous.settings.stated()
        unwanted = {"target", *forget, *previous.configured, *settings.stated()}
        if settings.code or settings.no_code:
            unwanted |= {"code", "no_code"}
        inherited = {field: value for field, value in stated.items() if field not in unwanted}
    settings = replace(settings, **inherited, target=reference)

    if opens:
        # A target file's own name may have led to another lock, or to more settings.
        known = previous.packs if previous else choice.recorded
        packs = open_packs(root, replace(choice, named=settings.rules, recorded=known), opens)
    target = (
        stored.target
        if stored
        else on_hardware(chosen.target, hardware_in(packs), **settings.machine())
    )
    following = configured.stated().keys() - flags.stated().keys() - {"target"}
    follows = previous.follows if previous else None
    plan = Plan(root, settings, target, folder, previous, tuple(sorted(following)), "", follows)
    plan = replace(plan, packs=packs)
    if finds_inputs:
        progress = context.progress if context else Progress()
        plan = _with_its_inputs(plan, progress, wants_today="prefer_date" in forget)
    if chosen.leaves_python_open and not settings.python:
        plan = _with_a_free_python(plan)

    description = plan.description
    if "inputs" in inherited:
        description += " again"
    elif configured.inputs and not flags.inputs:
        description += " from [tool.lockgen]"
    if options := [field.replace("_", "-") for field in inherited if field != "inputs"]:
        description += f", with the same {listed(options)} as the lock,"
    return replace(plan, description=description, why_not_the_dockerfile=first.note)


def default_target(settings: Settings) -> str:
    """Whoever describes a machine, as with `--gpu H100`, does not mean this one."""
    described = (value for field, value in settings.machine().items() if field != "python")
    return "linux" if any(described) else HERE


def _with_its_inputs(plan: Plan, progress: Progress, *, wants_today: bool) -> Plan:
    """Finds them where the user named a folder, or nothing at all."""
    root, settings, previous = plan.root, plan.settings, plan.previous
    if settings.inputs and not any((root / each).is_dir() for each in settings.inputs):
        return replace(plan, description=listed(settings.inputs))
    stack = replace(
        plan, description=f"the target's default stack ({', '.join(plan.target.stack)})"
    )
    inputs = settings.inputs or default_inputs(root)
    if previous and not (previous.settings.inputs or settings.inputs or DEFAULT_INPUT in inputs):
        return stack
    settings, found = replace(settings, inputs=inputs), find_project(root, inputs)
    if not (found.lists or has_code(root, settings)):
        if plan.target.stack and not plan.settings.inputs:
            return stack
        raise BadInput(
            f"nothing to lock: {listed(inputs) if plan.settings.inputs else 'this folder'} "
            "has neither a list of dependencies nor Python code",
            f"start a list, as with: echo torch > {DEFAULT_INPUT}",
        )
    if previous is None and not (settings.prefer_date or wants_today):
        others = [each for each in _other_locks(plan) if each.settings.inputs == inputs]
        day = (
            others[0].settings.prefer_date
            if others
            else day_of_the_code(root, settings, found.lists, progress)
        )
        settings, plan = replace(settings, prefer_date=day), replace(plan, has_found_the_day=True)
    has_no_day = DEFAULT_INPUT in inputs and not settings.prefer_date
    return replace(
        plan,
        settings=settings,
        found=found,
        description=found.description,
        starts_from_its_python=has_no_day,
    )


def _with_a_free_python(plan: Plan) -> Plan:
    """A Python that was chosen once stays, and a project's further locks start from it."""
    plan, previous = replace(plan, python_is_free=True), plan.previous
    if previous and not previous.settings.python and previous.target.name == plan.target.name:
        target = replace(plan.target, python=previous.target.python)
        return replace(plan, target=target, python_is_kept=True)
    others = _other_locks(plan)
    if others and (plan.found or is_for_a_dockerfile(others[0])):
        target = replace(plan.target, python=others[0].target.python_minor)
        return replace(plan, target=target, starts_from_its_python=True)
    return plan


def without_the_days_python(plan: Plan) -> Plan:
    """A lock that leaves its preferred day chooses again, or it could never reach today."""
    had_a_day = plan.previous and plan.previous.settings.prefer_date
    if had_a_day and plan.found and not plan.settings.prefer_date:
        return replace(plan, python_is_kept=False, starts_from_its_python=False)
    return plan


def _other_locks(plan: Plan) -> list[Lock]:
    locks = stored_locks(plan.root)
    return [lock for folder, lock in locks.items() if folder != plan.place]


def recordable(settings: Settings, root: Path) -> Settings:
    declared = tuple(with_tokens_hidden(without_credentials(each)) for each in settings.declare)
    packs = tuple(parse_location(each, root).text for each in settings.rules)
    settings = replace(settings, declare=declared, rules=packs)
    return _keeping_a_path_target(settings, settings.relocated(partial(portable, root=root)))


def _keeping_a_path_target(before: Settings, after: Settings) -> Settings:
    """`./mine` is a file, and `mine` a built-in target."""
    if before.target and is_path(before.target) and not is_path(after.target or ""):
        return replace(after, target=f"./{after.target}")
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
        names = [folder.name for folder in locks]
        ways = [amendment(f"for {name}", target=name) for name in names]
        hint = f"pass --target {listed(names, 'or')}"
        raise BadInput("no target was named", hint, amendments=ways)
    return locks[0]
