"""A throwaway copy of the project, so that one run of a probe leaves nothing for the next."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MOST_FILE_BYTES = 32 * 2**20
_MOST_BYTES = 2**30
_MOST_ENTRIES_IN_A_FOLDER = 2000
_MOST_ENTRIES = 20_000
_NEVER_WRITTEN = {".git", "node_modules", ".tox"}
_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


@contextmanager
def project_copy(root: Path, scratch: Path) -> Iterator[Path]:
    """Data that is too large to copy is linked, as is all around the project, for `../data`."""
    root, top = root.resolve(), scratch / "project"
    copy = top.joinpath(*root.parts[1:])
    copy.mkdir(parents=True)
    try:
        for original, mirror in zip(root.parents, copy.parents, strict=False):
            with suppress(OSError):
                for name in set(os.listdir(original)) - set(os.listdir(mirror)):
                    (mirror / name).symlink_to(original / name)
        _copy(root, copy, scratch.resolve())
        yield copy
    finally:
        shutil.rmtree(top, ignore_errors=True)


def _copy(root: Path, copy: Path, scratch: Path) -> None:
    """Breadth first, so that the limits are spent on the code and not on a data set."""
    pending, entries, size = [(root, copy)], 0, 0
    for folder, mirror in pending:
        for entry in sorted(folder.iterdir()):
            twin, entries = mirror / entry.name, entries + 1
            is_plain = not entry.is_symlink() and os.access(entry, os.R_OK)
            has_room = is_plain and entries < _MOST_ENTRIES and size < _MOST_BYTES
            if has_room and entry.is_dir() and _is_worth_copying(entry, scratch):
                twin.mkdir()
                pending.append((entry, twin))
            elif has_room and entry.is_file() and entry.stat().st_size <= _MOST_FILE_BYTES:
                shutil.copy2(entry, twin)
                size += entry.stat().st_size
            else:
                twin.symlink_to(os.readlink(entry) if entry.is_symlink() else entry)


def _is_worth_copying(folder: Path, scratch: Path) -> bool:
    if folder.name in _NEVER_WRITTEN or scratch.is_relative_to(folder):
        return False
    names = os.listdir(folder)
    return len(names) <= _MOST_ENTRIES_IN_A_FOLDER and _OF_AN_ENVIRONMENT.isdisjoint(names)
