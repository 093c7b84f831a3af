"""Just enough of the zip format to take one member out of a remote file.

`zipfile` would first turn every directory entry into an object, which for the thousands in a
large wheel costs more than fetching them.
"""

import re
import struct
import zlib
from collections.abc import Callable

from lockgen.model.errors import Inconclusive

MAX_MEMBER_BYTES = 16 * 2**20
_END = struct.Struct("<4s8xII2x")
_END_64 = struct.Struct("<4s36xQQ")
_ENTRY = struct.Struct("<4s6xH4xIIIHH10xI")
_LOCAL_HEADER = struct.Struct("<26xHH")
_LONGEST_END = 2**16 + 128
_OVERFLOW = 0xFFFFFFFF
_STORED, _DEFLATED = 0, 8


class Malformed(Exception):
    """The release itself is broken, as opposed to the connection."""


class TooExpansive(Inconclusive):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} expands past the limit of {MAX_MEMBER_BYTES // 2**20} MB")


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

    def _extract(self, offset: int, method: int, packed: int, crc: int) -> bytes:
        start = offset + _LOCAL_HEADER.size
        start += sum(_LOCAL_HEADER.unpack(self._read(offset, start)))
        content = self._read(start, start + packed)
        if method == _DEFLATED:
            content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(content, MAX_MEMBER_BYTES)
        if method not in (_STORED, _DEFLATED) or zlib.crc32(content) != crc:
            raise self._malformed()
        return content

    def _malformed(self) -> Malformed:
        return Malformed(f"{self._name} is no readable zip file")
