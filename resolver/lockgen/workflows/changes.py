"""How two locks differ."""

from collections.abc import Iterator

import msgspec

from lockgen.lockfile.directory import SMOKE_TRAIN, edited_files
from lockgen.lockfile.record import Lock
from lockgen.workflows.plan import Plan


class Change(msgspec.Struct, frozen=True):
    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before and self.after:
            return f"{self.name} {self.before} -> {self.after}"
        return (
            f"{self.name} {self.after} added"
            if self.after
            else f"{self.name} {self.before} removed"
        )


def changes(before: Lock | None, after: Lock) -> list[Change]:
    old = {name: pin.label for name, pin in before.pins.items()} if before else {}
    new = {name: pin.label for name, pin in after.pins.items()}
    return [
        Change(name, old.get(name), new.get(name))
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]


def staleness(plan: Plan, fresh: Lock) -> Iterator[str]:
    """Why the lock on disk is not what a run would write. A newer release alone is no reason."""
    stored = plan.previous
    if stored is None:
        yield "there is no lock yet"
        return
    moved = changes(stored, fresh)
    yield from map(str, moved)
    if not moved and stored.pins.keys() == fresh.pins.keys() and stored.digest != fresh.digest:
        yield "the files or the Python behind the same versions changed"
    for field in ("target", "requested", "overrides", "indexes"):
        if getattr(stored, field) != getattr(fresh, field):
            yield f"`{field}` in lockgen.json is out of date"
    if not (plan.folder / SMOKE_TRAIN).is_file():
        yield f"{SMOKE_TRAIN} is missing"
    for name in edited_files(plan.folder, stored):
        yield f"{name} is missing or was edited"
