"""Temporary folders that even a killed run leaves behind only until the next one."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "lockgen-tmp-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """In `parent`, or in the system's temporary folder. It is locked while it is in use."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    parent.mkdir(parents=True, exist_ok=True)
    for abandoned in parent.glob(f"{_PREFIX}*"):
        with _lock(abandoned) as is_ours:
            if is_ours:
                remove_tree(abandoned)
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        with _lock(folder, waits=True):
            # Another run may have taken it for abandoned before it was locked.
            if folder.exists():
                try:
                    yield folder
                finally:
                    remove_tree(folder)
                return


def remove_tree(folder: Path) -> None:
    """Also where the code under test, or an overlay, has left folders without permissions."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and not folder.is_symlink():
        for parent, names, _ in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                with suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _lock(folder: Path, *, waits: bool = False) -> Iterator[bool]:
    """Whether this user's folder is now locked. The kernel unlocks it when its run dies."""
    descriptor, is_locked = None, False
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            is_locked = os.fstat(descriptor).st_uid == os.geteuid()
    try:
        yield is_locked
    finally:
        if descriptor is not None:
            os.close(descriptor)
