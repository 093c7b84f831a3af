"""A copy of the project for a probe or a build to write in, where no overlay can stand in."""

import os
import re
import shutil
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from lockgen.model.errors import Inconclusive
from lockgen.system.sandbox import ALLOW_PATHS, allowed_paths, forbids_writing

_MOST_BYTES = 2**30
_MOST_ENTRIES = 20_000
_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


def copy_project(root: Path, top: Path, neighbours: Collection[Path] = ()) -> Path:
    """Gives the copy, which lies as deep in `top` as the project lies in the file system.

    `neighbours` are copied too. Where the kernel forbids writing to them, the other neighbours and
    whatever is too large are linked, so that they can be read.
    """
    root, allowed = root.resolve(), allowed_paths()
    copy = _in(top, root)
    copy.mkdir(parents=True)
    _copy([*sorted(root.iterdir()), *neighbours], root, top)
    for folder in root.parents:
        with suppress(OSError):
            for name in set(os.listdir(folder)) - set(os.listdir(_in(top, folder))):
                if forbids_writing() or _is_within(folder / name, allowed):
                    _in(top, folder / name).symlink_to(folder / name)
    return copy


def neighbours_named(output: str, root: Path, top: Path) -> set[Path]:
    """What lies beside the project or its parents, and is named in a failed run's output."""
    root = root.resolve()
    texts = re.findall(r"""(?<![\w/])\.\./[^\s'":,)]+""", output)
    texts += re.findall(rf"""{re.escape(str(top))}(/[^\s'":,)]+)""", output)
    return {found for text in texts for found in _neighbour(root, text) if os.path.exists(found)}


def _neighbour(root: Path, text: str) -> Iterator[Path]:
    path = Path(os.path.normpath(root / text))
    for each in (path, *path.parents):
        if each.parent in root.parents and not root.is_relative_to(each):
            yield each


def _copy(entries: list[Path], root: Path, top: Path) -> None:
    """Breadth first, so that the limits are spent on the code and not on a data set."""
    pending, allowed = deque(entries), allowed_paths()
    bytes_left, entries_left = _MOST_BYTES, _MOST_ENTRIES
    while pending:
        entry = pending.popleft()
        twin, real = _in(top, entry), Path(os.path.realpath(entry))
        is_folder, is_readable = real.is_dir(), os.access(real, os.R_OK)
        names = sorted(os.listdir(real)) if is_folder and is_readable else []
        size = real.stat().st_size if real.is_file() else 0
        is_data = (is_folder or real.is_file()) and is_readable and not top.is_relative_to(real)
        if entry.is_symlink() and real.is_relative_to(root):
            twin.symlink_to(_in(top, real))
        elif _is_within(real, allowed) and not _is_within(root, allowed):
            twin.symlink_to(real)
        elif not is_data or not _OF_AN_ENVIRONMENT.isdisjoint(names):
            if forbids_writing():
                twin.symlink_to(real)
        elif size > bytes_left or len(names) > entries_left:
            _link_what_is_too_large(twin, real)
        else:
            bytes_left, entries_left = bytes_left - size, entries_left - len(names)
            pending += (entry / name for name in names)
            if is_folder:
                twin.mkdir()
            else:
                shutil.copy2(real, twin)


def _link_what_is_too_large(twin: Path, real: Path) -> None:
    if not (forbids_writing() or _is_within(real, allowed_paths())):
        raise Inconclusive(
            f"{real} is too large to copy, and this kernel offers no isolation to protect it",
            f"if the code may change it, add it or a folder above it to {ALLOW_PATHS}",
        )
    twin.symlink_to(real)


def _in(top: Path, path: Path) -> Path:
    return top.joinpath(*path.parts[1:])


def _is_within(path: Path, folders: Collection[Path]) -> bool:
    return any(map(path.is_relative_to, folders))
