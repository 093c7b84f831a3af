"""Replacing files so that no reader, and no later run, meets half of one."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lockgen.values.errors import Inconclusive


def replace_file(path: Path, content: bytes) -> None:
    """Safe beside other writers of the same path: the last whole file wins."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, staged = tempfile.mkstemp(dir=path.parent, prefix=".staged-")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(staged, path)
    except BaseException:
        os.unlink(staged)
        raise


def replace_files(folder: Path, texts: Mapping[str, str]) -> None:
    """Write every file aside first, so a full disk or an interrupt replaces none of them."""
    staged = {name: folder / f".{name}.staged" for name in texts}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with exclusive(folder):
            try:
                for name, text in texts.items():
                    with staged[name].open("wb") as file:
                        file.write(text.encode())
                        file.flush()
                        os.fsync(file.fileno())
                with _uninterrupted():
                    for name, path in staged.items():
                        path.replace(folder / name)
            finally:
                for path in staged.values():
                    with suppress(OSError):
                        path.unlink()
    except OSError as error:
        raise Inconclusive(f"cannot write to {folder}: {error.strerror}") from error


if sys.platform == "win32":
    from contextlib import nullcontext as _uninterrupted
    from contextlib import nullcontext as exclusive
else:
    import fcntl
    import signal

    @contextmanager
    def exclusive(folder: Path) -> Iterator[None]:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def _uninterrupted() -> Iterator[None]:
        # Handlers, not a signal mask: a mask would only hand the signal to another thread.
        postponed: list[int] = []
        handlers = {
            number: signal.signal(number, lambda received, _: postponed.append(received))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
            for received in postponed:
                signal.raise_signal(received)
