"""Finding the changes to a refused command with which it gives a lock, by trying them."""

import re
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lockgen.inputs.settings import Settings
from lockgen.model.errors import (
    Amendment,
    BadInput,
    ErrorGroup,
    Inconclusive,
    LockgenError,
    amendment,
)
from lockgen.model.progress import Progress
from lockgen.model.text import listed
from lockgen.operations.lock import LockOptions, rehearse
from lockgen.project.plan import make_plan
from lockgen.project.project_locks import chosen_locks
from lockgen.repair.budget import Budget
from lockgen.system.context import Context
from lockgen.verify.options import VerifyOptions

_MOST_TRIALS, _KEPT_FOR_LAST_RESORTS = 6, 2
_MACHINE = {"target", *Settings().machine()}
# To do without an index or a constraint could lock the wrong thing, so those are not here.
_DISPENSABLE = {
    **{field: f"--{field}" for field in Settings().machine()},
    **{"extras": "--extra", "groups": "--group", "ignore_rules": "--ignore-rule"},
    **{"code": "--code", "inputs": ""},
}
_LAST_RESORTS = {"without", "overrides", "ignore_rules"}
_UNCHANGED = Amendment((), {})


def ways_out(
    root: Path, options: LockOptions, error: LockgenError, context: Context, folder: Path | None
) -> Iterator[Amendment]:
    """At most one that changes the machine, and one that keeps it. Each was solved.

    Their options are whole, so that they take the place of what the user typed.
    """
    start = _UNCHANGED if folder is None else _naming_the_lock(root, options, folder)
    elsewhere = _Search(root, options, context, changes_the_machine=True).after(start, error)
    is_mild = elsewhere is not None and _LAST_RESORTS.isdisjoint(elsewhere.options)
    # A last resort is offered only where there is no other way, and then on this machine first.
    avoided = _LAST_RESORTS if is_mild else set()
    search = _Search(root, options, context, changes_the_machine=False, avoided=avoided)
    here = search.after(start, error)
    if here and elsewhere and not (is_mild and _spares_a_change(elsewhere, here)):
        elsewhere = None
    for way in filter(None, (elsewhere, here)):
        yield replace(way, options=_whole(root, options, way, context))


def _spares_a_change(elsewhere: Amendment, here: Amendment) -> bool:
    """Another machine is no use if the same pins have to go there too."""
    unpinned = here.options.get("unpin")
    return not unpinned or unpinned != elsewhere.options.get("unpin")


class _Search:
    """One change often uncovers the next refusal, which is then amended in its turn."""

    def __init__(
        self,
        root: Path,
        options: LockOptions,
        context: Context,
        *,
        changes_the_machine: bool,
        avoided: Set[str] = frozenset(),
    ) -> None:
        self._root = root
        self._options = options
        self._context = context
        self._changes_the_machine = changes_the_machine
        self._avoided = avoided
        self._tried = [options]

    def after(self, so_far: Amendment, error: LockgenError) -> Amendment | None:
        """Single changes come first, then longer ways that start with one, then last resorts."""
        flags = _amended(self._root, self._options, so_far, self._context).flags
        steps = [each for each in _amendments(error, flags) if self._takes(so_far, each)]
        mild = [each for each in steps if _LAST_RESORTS.isdisjoint(each.options)]
        rest = [each for each in steps if each not in mild]
        for group, most in ((mild, _MOST_TRIALS - _KEPT_FOR_LAST_RESORTS), (rest, _MOST_TRIALS)):
            unfinished = []
            for way in map(so_far.then, group):
                options = _amended(self._root, self._options, way, self._context)
                if len(self._tried) > most or options in self._tried:
                    continue
                if (further := self._refusal(way, options)) is None:
                    return way
                if _is_progress(error, further):
                    unfinished.append((way, further))
            if longer := next(filter(None, (self.after(*each) for each in unfinished)), None):
                return longer
        return None

    def _refusal(self, way: Amendment, options: LockOptions) -> LockgenError | None:
        self._tried.append(options)
        progress = _Trying(self._context.progress, f"trying a lock {listed(way.purposes)}")
        try:
            rehearse(self._root, options, replace(self._context, progress=progress))
        except LockgenError as error:
            return error
        return None

    def _takes(self, so_far: Amendment, step: Amendment) -> bool:
        if _MACHINE & so_far.options.keys() & step.options.keys() and so_far.purposes:
            return False  # another Python is an alternative to this one, and no addition
        is_about_the_machine = not _MACHINE.isdisjoint(step.options)
        if self._changes_the_machine:
            return is_about_the_machine or bool(so_far.purposes)
        return not is_about_the_machine and self._avoided.isdisjoint(step.options)


class _Trying(Progress):
    """A trial's own lines would read as if a lock were being written."""

    def __init__(self, outer: Progress, text: str) -> None:
        self._outer = outer
        self._text = text

    def status(self, text: str) -> None:
        self._outer.status(f"{self._text}: {text}")


def _is_progress(before: LockgenError, after: LockgenError) -> bool:
    """What one amendment was to lift, another must not be left to lift."""
    earlier = [each for each in before.amendments if _MACHINE.isdisjoint(each.options)]
    return not (earlier and earlier[0] in after.amendments)


def _amendments(error: LockgenError, flags: Settings) -> list[Amendment]:
    if error.exit_code == Inconclusive.exit_code:
        return []
    if isinstance(error, ErrorGroup):
        lists = [_amendments(each, flags) for each in error.errors]
        if not all(lists):
            return []  # a line that cannot be read needs an editor
        return [reduce(Amendment.then, (each[0] for each in lists)), *lists[0]]
    return [*error.amendments, *(_omissions(error, flags) if isinstance(error, BadInput) else ())]


def _omissions(error: BadInput, flags: Settings) -> Iterator[Amendment]:
    """The command without an argument that the error is about."""
    for field, flag in _DISPENSABLE.items():
        given = getattr(flags, field) or ()
        values = given if isinstance(given, tuple) else (given,)
        for value in values:
            is_absent = error.place and not error.place.line and str(error.place) == value
            is_named = flag and re.search(rf"(?<![\w.]){re.escape(value)}(?!\w)", error.message)
            if (is_absent and "No such file" in error.message) or (is_named and not error.place):
                rest = [each for each in values if each != value]
                argument = f"{flag} {value}".strip()
                yield amendment(f"without {argument}", **{field: rest or None})


def _naming_the_lock(root: Path, options: LockOptions, folder: Path) -> Amendment:
    for output, flags in chosen_locks(root, options.flags, options.output).items():
        if output and root / output == folder:
            named = {"target": flags.target} if flags.target else {"output": output}
            return Amendment((), named)
    return _UNCHANGED


def _whole(root: Path, options: LockOptions, way: Amendment, context: Context) -> dict[str, object]:
    """A flag replaces its setting, so it has to repeat what the project or the lock has there."""
    plain = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in way.options.items()
        if not isinstance(value, tuple)
    }
    base = _with(options, plain)
    settings = base.flags
    if plain.keys() != way.options.keys():
        with suppress(LockgenError):
            settings = make_plan(root, base.flags, base.output, (), context).settings
    for name, added in way.options.items():
        if isinstance(added, tuple):
            before = base.upgrades.packages if name == "packages" else getattr(settings, name)
            plain[name] = tuple(dict.fromkeys((*before, *added)))
    return plain


def _amended(root: Path, options: LockOptions, way: Amendment, context: Context) -> LockOptions:
    return _with(options, _whole(root, options, way, context)) if way.options else options


def _with(options: LockOptions, changes: Mapping[str, object]) -> LockOptions:
    stated: dict[str, Any] = {**options.flags.stated(), **changes}
    flags = Settings(**{k: v for k, v in stated.items() if v and k in Settings.__struct_fields__})
    upgrades = {name: changes[name] for name in changes.keys() & {"packages", "seed"}}
    options = replace(options, flags=flags, upgrades=replace(options.upgrades, **upgrades))
    running = options.verification or VerifyOptions()
    if changes.get("repair"):
        options = replace(options, verification=running, repair=options.repair or Budget())
    if "require_gpu" in changes:
        options = replace(options, verification=replace(running, require_gpu=False))
    return replace(options, **{name: changes[name] for name in changes.keys() & {"output"}})
