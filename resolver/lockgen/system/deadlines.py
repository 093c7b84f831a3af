"""Stopping work that has run too long, with one thread for all of it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_CHECK_SECONDS = 0.25


class Deadlines:
    """A `threading.Timer` would start a thread for each of a lock's hundreds of replies."""

    def __init__(self) -> None:
        self._due: dict[Callable[[], object], float] = {}
        self._lock = threading.Lock()
        self._is_watching = False

    @contextmanager
    def after(self, seconds: float, stop: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._due[stop] = time.monotonic() + seconds
            if not self._is_watching:
                threading.Thread(target=self._watch, daemon=True).start()
                self._is_watching = True
        try:
            yield
        finally:
            with self._lock:
                self._due.pop(stop, None)

    def _watch(self) -> None:
        while True:
            time.sleep(_CHECK_SECONDS)
            with self._lock:
                for stop in [each for each, due in self._due.items() if due < time.monotonic()]:
                    del self._due[stop]
                    # The work may have ended by itself in the meantime.
                    with suppress(Exception):
                        stop()
                if not self._due:
                    self._is_watching = False
                    return
