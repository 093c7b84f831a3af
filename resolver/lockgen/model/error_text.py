"""The one place where an error becomes text, for a terminal or a pull request."""

from collections.abc import Iterator, Sized
from pathlib import Path

from lockgen.model.errors import ErrorGroup, LockgenError, Place, Unsatisfiable
from lockgen.model.secrets import redacted

_MOST_SHOWN = 20


def error_report(error: LockgenError) -> str:
    """As the command line prints it."""
    hint = f"\nhint: {redacted(error.hint)}" if error.hint else ""
    return f"error: {error_text(error)}{hint}"


def error_text(error: LockgenError, root: Path = Path()) -> str:
    """All but the hint. Files under `root` are named from there."""
    return redacted("\n".join(_lines(error, root)))


def _lines(error: LockgenError, root: Path) -> Iterator[str]:
    places = [_from_root(place, root) for place in (*error.within, error.place) if place]
    yield ": ".join([*map(str, places), error.message])
    yield from (f"  | {line}" for line in error.output)
    yield from (f"  {line}" for line in error.details[:_MOST_SHOWN])
    yield from _the_rest(error.details)
    if isinstance(error, Unsatisfiable):
        for number, conflict in enumerate(error.conflicts, 1):
            if len(error.conflicts) > 1:
                yield f"conflict {number} of {len(error.conflicts)}:"
            yield from (f"  {reason}" for reason in conflict.reasons)
            yield from (f"  way out: {way}" for way in conflict.ways_out)
    elif isinstance(error, ErrorGroup):
        for each in error.errors[:_MOST_SHOWN]:
            yield from (f"  {line}" for line in _lines(each, root))
            if each.hint:
                yield f"    hint: {each.hint}"
        yield from _the_rest(error.errors)


def _the_rest(items: Sized) -> Iterator[str]:
    if len(items) > _MOST_SHOWN:
        yield f"  and {len(items) - _MOST_SHOWN} more"


def _from_root(place: Place, root: Path) -> Place:
    if isinstance(place.source, Path) and place.source.is_relative_to(root):
        return Place(place.source.relative_to(root), place.line)
    return place
