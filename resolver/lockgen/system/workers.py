"""Threads for work that may turn out to be needless."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

# More would only fight over the interpreter: 48 took a tenth longer on a cold lock.
_THREADS = 16


class Workers:
    """Daemon threads, unlike an executor's: a stalled guess must not keep the program alive."""

    def __init__(self) -> None:
        self._tasks: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._vacancies = threading.Semaphore(_THREADS)
        self._closed = False

    def submit(self, task: Callable[[], object]) -> None:
        if self._closed:
            return
        self._tasks.put(task)
        if not self._idle.acquire(blocking=False) and self._vacancies.acquire(blocking=False):
            threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        for _ in range(_THREADS):
            self._tasks.put(None)

    def _work(self) -> None:
        while (task := self._tasks.get()) and not self._closed:
            # Whoever needs this answer will meet the same error.
            with suppress(Exception):
                task()
            self._idle.release()
