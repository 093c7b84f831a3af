"""Doing each piece of work once, whichever thread asks first."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Once(Generic[K, V]):
    """A failure is remembered too, and reaches only those who go on to need the answer."""

    def __init__(self) -> None:
        self._locks: dict[K, threading.Lock] = {}
        self._values: dict[K, V] = {}
        self._errors: dict[K, Exception] = {}

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, key: K) -> bool:
        return key in self._values

    def known(self) -> list[K]:
        return list(self._values)

    def forget(self, key: K) -> None:
        with self._locks.setdefault(key, threading.Lock()):
            self._values.pop(key, None)

    def get(self, key: K, compute: Callable[[], V]) -> V:
        if (value := self._values.get(key)) is not None:
            return value
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._errors:
                raise self._errors[key]
            if key not in self._values:
                try:
                    self._values[key] = compute()
                except Exception as error:
                    self._errors[key] = error
                    raise
            return self._values[key]
