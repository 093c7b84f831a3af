"""The disk cache. Entries are replaced whole and checksummed, so a damaged one is just a miss."""

import hashlib
import mmap
import os
import threading
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from lockgen.model.secrets import without_login
from lockgen.system.files import replace_file

_LAYOUT = "v1"
_LARGEST_COPY = 2**16
# A mapped entry keeps a file open, and macOS allows only 256 of those.
_MAPPINGS_LEFT = threading.Semaphore(64 if os.name == "posix" else 0)
T = TypeVar("T")


def default_cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lockgen")


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, kind: str, key: str, shape: type[T]) -> T | None:
        with suppress(OSError, msgspec.DecodeError), open(self._path(kind, key), "rb", 0) as file:
            # A lock looks at little of a large page, and copying it would cost more than the rest.
            is_large = os.fstat(file.fileno()).st_size > _LARGEST_COPY
            if is_large and _MAPPINGS_LEFT.acquire(blocking=False):
                stored = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            else:
                stored = memoryview(file.read())
            if stored[:4] == _checksum(stored[4:]):
                return msgspec.msgpack.decode(stored[4:], type=shape)
        return None

    def put(self, kind: str, key: str, value: object) -> None:
        content = msgspec.msgpack.encode(value)
        # A full or read-only cache costs time later, but is no reason to fail now.
        with suppress(OSError):
            replace_file(Path(self._path(kind, key)), _checksum(content), content)

    def _path(self, kind: str, key: str) -> str:
        digest = hashlib.sha256(without_login(key).encode()).hexdigest()
        return f"{self.folder}/{_LAYOUT}/{kind}/{digest[:32]}"


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)
