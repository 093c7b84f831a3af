"""Whether the lock on disk is what a run would write."""

from collections.abc import Iterator

from lockgen.lockfile.changes import changes
from lockgen.lockfile.directory import SMOKE_TRAIN, edited_files
from lockgen.lockfile.record import Lock
from lockgen.session.plan import Plan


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
