"""Reading single members of a wheel without downloading it."""

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from packaging.utils import canonicalize_name

from lockgen.index.transport import Transport, file_path, succeeded
from lockgen.values.documents import decode
from lockgen.values.errors import Inconclusive
from lockgen.values.releases import Artifact, TorchBuild

MAX_MEMBER_BYTES = 16 * 2**20
MAX_WHOLE_FILE_BYTES = 256 * 2**20
_SMALLEST_READ = 64 * 2**10
_LARGEST_TAIL = 2 * 2**20
_TORCH_FLAGS = "torch/include/ATen/cuda/CUDAConfig.h"


class Malformed(Exception):
    """The release itself is broken, as opposed to the connection."""


def download(transport: Transport, file: Artifact) -> bytes:
    content = transport.content(file.url, MAX_WHOLE_FILE_BYTES)
    _check_digest(file, content)
    return content


def _check_digest(file: Artifact, content: bytes) -> None:
    if file.sha256 and hashlib.sha256(content).hexdigest() != file.sha256:
        raise Inconclusive(f"{file.filename} does not have the hash that the index gives for it")


class _RemoteFile(io.RawIOBase):
    def __init__(self, transport: Transport, file: Artifact) -> None:
        self._transport = transport
        self._file = file
        self._pieces: list[tuple[int, bytes]] = []
        self._position = 0
        self._size = file.size or 0
        if not file.size:
            # Suffix ranges are not served everywhere, so learn the size from the file's start.
            self._fetch(0, _SMALLEST_READ)
        # The directory and METADATA lie at the end. A generous tail saves a round trip.
        tail = min(max(self._size // 16, 2 * _SMALLEST_READ), _LARGEST_TAIL)
        self._bytes(max(self._size - tail, 0), self._size)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._position + size, self._size)
        content = self._bytes(self._position, end) if self._position < end else b""
        self._position += len(content)
        return content

    def _bytes(self, start: int, end: int) -> bytes:
        for offset, piece in self._pieces:
            if offset <= start and end <= offset + len(piece):
                return piece[start - offset : end - offset]
        offset, piece = self._fetch(start, min(max(end, start + _SMALLEST_READ), self._size))
        return piece[start - offset : end - offset]

    def _fetch(self, start: int, end: int) -> tuple[int, bytes]:
        url = self._file.url
        reply = self._transport.get(
            url, MAX_WHOLE_FILE_BYTES, {"Range": f"bytes={start}-{end - 1}"}
        )
        if reply.status in (400, 405, 416):
            reply = self._transport.get(url, MAX_WHOLE_FILE_BYTES)
        if succeeded(reply).status == 200:
            _check_digest(self._file, reply.body)
            start, self._size = 0, len(reply.body)
        else:
            served = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", reply.headers.get("content-range", ""))
            self._size = int(served[2]) if served else 0
            if not served or (int(served[1]), len(reply.body)) != (
                start,
                min(end, self._size) - start,
            ):
                raise Inconclusive(f"{reply.url} answered with another range than was asked for")
            if len(reply.body) == self._size:
                _check_digest(self._file, reply.body)
        self._pieces.append((start, reply.body))
        return start, reply.body


@contextmanager
def open_wheel(transport: Transport, file: Artifact) -> Iterator[zipfile.ZipFile]:
    path = file_path(file.url)
    try:
        with zipfile.ZipFile(path or _RemoteFile(transport, file)) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise Malformed(f"{file.filename} is no readable zip file") from error
    except OSError as error:
        raise Inconclusive(f"cannot read {path or file.filename}: {error}") from error


def read_limited(member: IO[bytes], name: str) -> bytes:
    with member:
        content = member.read(MAX_MEMBER_BYTES + 1)
    if len(content) > MAX_MEMBER_BYTES:
        raise Inconclusive(f"{name} expands past the limit of {MAX_MEMBER_BYTES // 2**20} MB")
    return content


def wheel_metadata(transport: Transport, file: Artifact) -> bytes:
    if file.has_metadata_file and not file_path(file.url):
        address, mark, query = file.url.partition("?")
        reply = transport.get(f"{address}.metadata{mark}{query}", MAX_MEMBER_BYTES)
        if reply.status == 200 and b"Name:" in reply.body:
            return reply.body
    with open_wheel(transport, file) as archive:
        project = canonicalize_name(file.filename.partition("-")[0])
        for name in archive.namelist():
            folder, _, rest = name.partition(".dist-info/")
            at_top = rest == "METADATA" and "/" not in folder
            if at_top and canonicalize_name(folder).startswith(f"{project}-"):
                return read_limited(archive.open(name), f"METADATA in {file.filename}")
    raise Malformed(f"{file.filename} has no METADATA")


def torch_build(transport: Transport, file: Artifact) -> TorchBuild | None:
    with open_wheel(transport, file) as archive:

        def text(name: str) -> str:
            present = name in archive.NameToInfo
            return decode(read_limited(archive.open(name), name)) if present else ""

        version = text("torch/version.py")
        cuda = re.search(r"""^cuda\b[^=\n]*= *(?:None|['"](\d+\.\d+))""", version, re.MULTILINE)
        if cuda is None:
            return None
        targets = re.findall(r"code=(sm|compute)_(\d+)\b", text(_TORCH_FLAGS))
    cubins = {int(number) for kind, number in targets if kind == "sm"}
    ptx = {int(number) for kind, number in targets if kind == "compute"}
    return TorchBuild(cuda[1], tuple(sorted(cubins)), tuple(sorted(ptx)))
