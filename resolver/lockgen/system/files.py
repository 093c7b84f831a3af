"""Replacing files so that no reader, and no later run, meets half of one."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from lockgen.model.errors import Inconclusive

# A run that was killed leaves this folder behind, and the next one removes it.
_STAGED = ".lockgen-staged"
_AT_CWD = -100
_RENAME_EXCHANGE = 2


def replace_file(path: Path, *content: bytes) -> None:
    """Safe beside other writers of the same path: the last whole file wins."""
    # Imported late, like shutil below, since a first lock from the cache needs neither.
    import tempfile

    stage = partial(tempfile.mkstemp, dir=path.parent, prefix=".staged-")
    try:
        descriptor, staged = stage()
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, staged = stage()
    try:
        with open(descriptor, "wb") as file:
            file.writelines(content)
        os.replace(staged, path)
    except BaseException:
        os.unlink(staged)
        raise


def replace_files(folder: Path, texts: Mapping[str, str]) -> None:
    """Write every file aside first, so a full disk or an interrupt replaces none of them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        real = folder.resolve()
        with _exclusive(real.parent):
            beside = len(texts) > 1 and _can_stage_beside(real)
            staged = real.with_name(f".{real.name}{_STAGED}") if beside else real / _STAGED
            _remove(staged)
            try:
                staged.mkdir()
                for name, text in texts.items():
                    (staged / name).write_bytes(text.encode())
                # After all the writes, so that the file system commits them together.
                for name in texts:
                    with (staged / name).open("ab", 0) as file:
                        os.fsync(file.fileno())
                with _uninterrupted():
                    if not (beside and _swap_in(staged, real)):
                        for name in texts:
                            (staged / name).replace(real / name)
            finally:
                _remove(staged)
    except OSError as error:
        raise Inconclusive(f"cannot write to {folder}: {error.strerror}") from error


def _remove(folder: Path) -> None:
    if folder.exists():
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


def _can_stage_beside(folder: Path) -> bool:
    """Not for a folder that somebody stands in, or that holds more than a lock would."""
    return (
        sys.platform == "linux"
        and folder != Path.cwd()
        and folder.stat().st_dev == folder.parent.stat().st_dev
        and os.access(folder.parent, os.W_OK)
        and not os.path.ismount(folder)
        and not any(entry.is_dir() for entry in folder.iterdir())
    )


def _swap_in(staged: Path, folder: Path) -> bool:
    """Exchange the two folders in one step, which not even a kill can split."""
    with suppress(OSError, AttributeError):
        staged.chmod(folder.stat().st_mode)
        if not (entries := list(folder.iterdir())):
            staged.replace(folder)
            return True
        import ctypes

        for entry in entries:
            if not (staged / entry.name).exists():
                os.link(entry, staged / entry.name, follow_symlinks=False)
        paths = _AT_CWD, bytes(staged), _AT_CWD, bytes(folder)
        return bool(ctypes.CDLL(None).renameat2(*paths, _RENAME_EXCHANGE) == 0)
    return False


if sys.platform == "win32":
    from contextlib import nullcontext as _exclusive
    from contextlib import nullcontext as _uninterrupted
else:
    import fcntl
    import signal

    @contextmanager
    def _exclusive(folder: Path) -> Iterator[None]:
        # Not filelock, which would leave a file in the user's project and add 19 ms to every lock.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # some cluster file systems have no locks
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def _uninterrupted() -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield  # only the main thread is ever interrupted
            return
        # Handlers, not a signal mask: a mask would only hand the signal to another thread.
        postponed: list[int] = []
        handlers = {
            number: signal.signal(number, lambda received, _: postponed.append(received))
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        }
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
            for received in postponed:
                signal.raise_signal(received)
