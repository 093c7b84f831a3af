"""Just enough of the zip format to take one member out of a remote file.

`zipfile` would first turn every directory entry into an object, which for the thousands in a
large wheel costs more than fetching them.
"""

import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from lockgen.inspectors.archive import Member
from lockgen.model.errors import Inconclusive

MAX_MEMBER_BYTES = 16 * 2**20
_END = struct.Struct("<4s8xII2x")
_END_64 = struct.Struct("<4s36xQQ")
_ENTRY = struct.Struct("<4s6xH4xIIIHH10xI")
_LOCAL_HEADER = struct.Struct("<26xHH")
_LONGEST_END = 2**16 + 128
_OVERFLOW = 0xFFFFFFFF
_STORED, _DEFLATED = 0, 8
_FIRST_STEP, _LARGEST_STEP = 2**18, 2**23
_PIECE = 2**20
_MAX_EXPANSION = 50


class Malformed(Exception):
    """The release itself is broken, as opposed to the connection."""


class TooExpansive(Inconclusive):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} expands past the limit of {MAX_MEMBER_BYTES // 2**20} MB")


class Extent(NamedTuple):
    member: Member
    method: int
    start: int
    end: int

    def extract(self, stored: bytes | memoryview) -> bytes:
        """`stored` is the file's bytes from `start` on."""
        try:
            at = _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(stored))
            packed = stored[at : at + self.member.packed_size]
            return _inflated(packed, self.method, self.member.crc, self.member.size + 1)
        except (ValueError, struct.error, zlib.error) as error:
            raise Malformed(f"{self.member.path} is damaged") from error


def _inflated(packed: bytes | memoryview, method: int, crc: int, limit: int) -> bytes:
    if method == _DEFLATED:
        packed = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, limit)
    if method not in (_STORED, _DEFLATED) or zlib.crc32(packed) != crc:
        raise ValueError("the checksum is wrong")
    return bytes(packed)


class Zip:
    def __init__(self, name: str, size: int, read: Callable[[int, int], bytes]) -> None:
        """`read` gives the bytes from one offset up to another."""
        self._name = name
        self._read = read
        tail = read(max(size - _LONGEST_END, 0), size)
        try:
            _, length, start = _END.unpack_from(tail, tail.rindex(b"PK\5\6"))
            if _OVERFLOW in (length, start):
                _, length, start = _END_64.unpack_from(tail, tail.rindex(b"PK\6\6"))
        except (ValueError, struct.error) as error:
            raise self._malformed() from error
        if start + length > size:
            raise self._malformed()
        self._directory_start = start
        self._directory = read(start, start + length)

    def member(self, ending: str, accepts: Callable[[str], bool] | None = None) -> bytes | None:
        """The member of that name or, with `accepts`, the first accepted one that ends so."""
        directory = self._directory
        try:
            for found in re.finditer(re.escape(ending.encode()), directory):
                at = directory.rindex(b"PK\1\2", 0, found.start())
                _, method, crc, packed, size, length, _, offset = _ENTRY.unpack_from(directory, at)
                end = at + _ENTRY.size + length
                name = directory[at + _ENTRY.size : end].decode(errors="replace")
                if end == found.end() and (accepts(name) if accepts else name == ending):
                    if max(packed, size) > MAX_MEMBER_BYTES:
                        raise TooExpansive(f"{name} in {self._name}")
                    if offset == _OVERFLOW:
                        (offset,) = struct.unpack_from("<4xQ", directory, end)
                    return self._extract(offset, method, packed, crc)
        except (ValueError, struct.error, zlib.error) as error:
            raise self._malformed() from error
        return None

    def members(self) -> Mapping[str, Member]:
        return self._entries[0]

    def extents(self) -> list["Extent"]:
        """Where each member lies, in their order in the file."""
        members, places = self._read_entries()
        ordered = sorted(places, key=lambda path: places[path][1])
        ends = [*(places[path][1] for path in ordered[1:]), self._directory_start]
        return [
            Extent(members[path], *places[path], end)
            for path, end in zip(ordered, ends, strict=False)
        ]

    def read(self, start: int, end: int) -> bytes:
        return self._read(start, end)

    def stream(self, path: str, max_packed_bytes: int) -> Iterator[bytes]:
        """Requests grow, so that a reader who stops early has fetched little more than it took."""
        method, offset = self._entries[1][path]
        inflater, step = zlib.decompressobj(-zlib.MAX_WBITS), _FIRST_STEP
        try:
            at = self._start_of(offset)
            end = at + min(self.members()[path].packed_size, max_packed_bytes)
            room = (end - at) * _MAX_EXPANSION + _PIECE
            while at < end and (packed := self._read(at, min(at + step, end))):
                at, step = at + len(packed), min(2 * step, _LARGEST_STEP)
                if method == _STORED:
                    yield packed
                    continue
                while room > 0 and (piece := inflater.decompress(packed, _PIECE)):
                    packed, room = inflater.unconsumed_tail, room - len(piece)
                    yield piece
        except (struct.error, zlib.error) as error:
            raise self._malformed() from error

    def top_level_modules(self) -> tuple[str, ...]:
        """Those with code of their own, found without listing the members."""
        directory, found = self._directory, set()
        for match in re.finditer(
            rb"(?s)PK\x01\x02.{20}(.{4})(..).{16}(\w+)(?:/__init__)?\.py", directory
        ):
            is_whole_name = int.from_bytes(match[2], "little") == match.end() - match.start(3)
            if is_whole_name and any(match[1]):
                found.add(match[3].decode())
        return tuple(sorted(found))

    @cached_property
    def _entries(self) -> tuple[dict[str, Member], dict[str, tuple[int, int]]]:
        return self._read_entries()

    def _read_entries(self) -> tuple[dict[str, Member], dict[str, tuple[int, int]]]:
        directory, at = self._directory, 0
        members, places = {}, {}
        try:
            while directory.startswith(b"PK\1\2", at):
                _, method, crc, packed, size, length, extra, offset = _ENTRY.unpack_from(
                    directory, at
                )
                comment = int.from_bytes(directory[at + 32 : at + 34], "little")
                end = at + _ENTRY.size + length
                path = directory[at + _ENTRY.size : end].decode(errors="replace")
                if _OVERFLOW in (size, packed, offset):
                    wide = iter(
                        struct.unpack_from(
                            f"<4x{(size, packed, offset).count(_OVERFLOW)}Q", directory, end
                        )
                    )
                    size, packed, offset = (
                        next(wide) if n == _OVERFLOW else n for n in (size, packed, offset)
                    )
                members[path], places[path] = Member(path, packed, size, crc), (method, offset)
                at = end + extra + comment
        except struct.error as error:
            raise self._malformed() from error
        return members, places

    def _start_of(self, offset: int) -> int:
        start = offset + _LOCAL_HEADER.size
        return start + int(sum(_LOCAL_HEADER.unpack(self._read(offset, start))))

    def _extract(self, offset: int, method: int, packed: int, crc: int) -> bytes:
        start = self._start_of(offset)
        return _inflated(self._read(start, start + packed), method, crc, MAX_MEMBER_BYTES)

    def _malformed(self) -> Malformed:
        return Malformed(f"{self._name} is not a readable zip file")
