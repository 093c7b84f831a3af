"""The headers of NVIDIA's fat binaries, which list a library's GPU code.

The layout is not published. It was checked against `cuobjdump` by `benchmarks/fatbins.py`.
"""

import struct
from collections import Counter
from typing import NamedTuple

from lockgen.model.wheel_facts import Kernels

_MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"
"""With the version and the size of the container's header."""
_CONTAINER = struct.Struct("<8xQ")
_ENTRY = struct.Struct("<H2xIQ8xHHI8xQ")
_PTX, _CUBIN = 1, 2
_THIS_GPU_ONLY, _THIS_FAMILY = 0x100000, 0x200000
# nvcc's default up to CUDA 12. Alone in a container, it marks a file that has no real kernel.
_DEFAULT_ARCHITECTURE = "52"
_MAX_HEADER_BYTES = 2**20


class Entry(NamedTuple):
    architecture: str
    ptx_version: str | None
    """None for a cubin."""


class FatbinScanner:
    """Takes a file in pieces, and keeps none of the code: a library can hold gigabytes."""

    def __init__(self) -> None:
        self.entries: Counter[Entry] = Counter()
        self.containers = 0
        """Those that were read to their end."""
        self._meant: set[Entry] = set()
        self._held_back: set[Entry] = set()
        self._is_meant = False
        self._rest = b""
        self._skip = 0
        self._left_in_container = 0

    def feed(self, piece: bytes) -> None:
        data, at = self._rest + piece, self._skip
        while at < len(data):
            if self._left_in_container:
                if at + _ENTRY.size > len(data):
                    break
                at += self._read_entry(data, at)
                continue
            found = data.find(_MAGIC, at)
            if found < 0 or found + _CONTAINER.size > len(data):
                at = found if found >= 0 else max(at, len(data) - len(_MAGIC) + 1)
                break
            (self._left_in_container,) = _CONTAINER.unpack_from(data, found)
            self._held_back, self._is_meant = set(), False
            at = found + _CONTAINER.size
        self._rest, self._skip = data[at:], max(at - len(data), 0)

    def kernels(self) -> Kernels:
        def by_number(entry: Entry) -> tuple[int, tuple[int, ...]]:
            version = tuple(map(int, (entry.ptx_version or "0").split(".")))
            return int(entry.architecture.rstrip("af")), version

        ordered = sorted(self._meant, key=by_number)
        ptx = {
            each.architecture: each.ptx_version for each in reversed(ordered) if each.ptx_version
        }
        cubins = dict.fromkeys(each.architecture for each in ordered if not each.ptx_version)
        return Kernels(tuple(cubins), tuple(reversed(ptx.items())))

    def _add(self, entry: Entry) -> None:
        self.entries[entry] += 1
        self._held_back.add(entry)
        self._is_meant = self._is_meant or entry.architecture != _DEFAULT_ARCHITECTURE
        if self._is_meant:
            self._meant |= self._held_back
            self._held_back.clear()

    def _read_entry(self, data: bytes, at: int) -> int:
        """Its length, or 0 where the magic turns out to have been ordinary data."""
        kind, header, payload, minor, major, number, flags = _ENTRY.unpack_from(data, at)
        length: int = header + payload
        if not _ENTRY.size <= header <= _MAX_HEADER_BYTES or length > self._left_in_container:
            self._left_in_container = 0
            return 0
        if kind in (_PTX, _CUBIN) and 10 <= number < 1000 and max(major, minor) < 100:
            suffix = "a" if flags & _THIS_GPU_ONLY else "f" if flags & _THIS_FAMILY else ""
            version = f"{major}.{minor}" if kind == _PTX else None
            self._add(Entry(f"{number}{suffix}", version))
        self._left_in_container -= length
        self.containers += self._left_in_container == 0
        return length
