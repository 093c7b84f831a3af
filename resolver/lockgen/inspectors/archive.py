"""What an inspector needs of a wheel."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol


class Member(NamedTuple):
    path: str
    packed_size: int
    size: int
    crc: int


class Archive(Protocol):
    def members(self) -> Mapping[str, Member]: ...

    def member(self, path: str, /) -> bytes | None:
        """A small one, whole."""

    def stream(self, path: str, max_packed_bytes: int) -> Iterator[bytes]:
        """A member from its start, in pieces, fetched only as far as they are taken."""
