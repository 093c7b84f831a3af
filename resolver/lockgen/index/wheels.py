"""Reading single members of a wheel without downloading it."""

import hashlib
import mmap
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from packaging.utils import canonicalize_name

from lockgen.index.transport import Transport, succeeded
from lockgen.index.zips import MAX_MEMBER_BYTES, Malformed, Zip
from lockgen.model.errors import FetchError, Inconclusive
from lockgen.model.releases import Artifact, TorchBuild
from lockgen.system.documents import decode
from lockgen.system.locations import local_path
from lockgen.system.replies import TooLarge

MAX_WHOLE_FILE_BYTES = 256 * 2**20
_MAX_UNASKED_BYTES = 32 * 2**20
_SMALLEST_READ = 32 * 2**10
_TAIL = 128 * 2**10
_PIECES_KEPT = 3
_TORCH_FLAGS = "torch/include/ATen/cuda/CUDAConfig.h"


def download(transport: Transport, file: Artifact) -> bytes:
    content = transport.content(file.url, MAX_WHOLE_FILE_BYTES)
    _check_digest(file, content)
    return content


def _check_digest(file: Artifact, content: bytes | mmap.mmap) -> None:
    if file.sha256 and hashlib.sha256(content).hexdigest() != file.sha256:
        raise Inconclusive(f"{file.filename} does not have the hash that the index gives for it")


class _RemoteFile:
    def __init__(self, transport: Transport, file: Artifact) -> None:
        self._transport = transport
        self._file = file
        self._pieces: list[tuple[int, bytes]] = []
        self.size = file.size or 0
        if not file.size:
            # Suffix ranges are not served everywhere, so learn the size from the file's start.
            self._fetch(0, _TAIL)
        self.read(max(self.size - _TAIL, 0), self.size)

    def read(self, start: int, end: int) -> bytes:
        end = min(end, self.size)
        if start >= end:
            return b""
        for offset, piece in list(self._pieces):
            if offset <= start and end <= offset + len(piece):
                return piece[start - offset : end - offset]
        first = start
        if end - start > _TAIL and end > self.size - _TAIL:
            # A long directory. METADATA lies just before it, behind a shorter RECORD.
            first = max(start - (end - start) // 2 - _SMALLEST_READ, 0)
        offset, piece = self._fetch(first, min(max(end, start + _SMALLEST_READ), self.size))
        return piece[start - offset : end - offset]

    def _fetch(self, start: int, end: int) -> tuple[int, bytes]:
        url = self._file.url
        if end - start > MAX_WHOLE_FILE_BYTES:
            raise Malformed(f"{self._file.filename} is not a readable zip file")
        limit = max(end - start, _MAX_UNASKED_BYTES)
        reply = self._transport.get(url, limit, {"Range": f"bytes={start}-{end - 1}"})
        if reply.status in (400, 405, 416):
            reply = self._transport.get(url, limit)
        if succeeded(reply).status == 200:
            _check_digest(self._file, reply.body)
            start, self.size = 0, len(reply.body)
        else:
            served = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", reply.headers.get("content-range", ""))
            self.size = int(served[2]) if served else 0
            if not served or (int(served[1]), len(reply.body)) != (
                start,
                min(end, self.size) - start,
            ):
                raise FetchError(
                    reply.url, f"{reply.url} answered with another range than was asked for"
                )
            if len(reply.body) == self.size:
                _check_digest(self._file, reply.body)
        # Only the first few are read again: a library that is streamed would fill the memory.
        self._pieces[_PIECES_KEPT:] = [(start, reply.body)]
        return start, reply.body


def open_wheel(transport: Transport, file: Artifact) -> Zip:
    if path := local_path(file.url):
        return Zip(file.filename, path.stat().st_size, partial(_read_local, path))
    try:
        remote = _RemoteFile(transport, file)
    except TooLarge:
        # Only a server that ignores `Range` answers with that much.
        transport.ignores_ranges = True
        whole = mmap.mmap(transport.download(file.url).fileno(), 0, access=mmap.ACCESS_READ)
        _check_digest(file, whole)
        return Zip(file.filename, len(whole), lambda start, end: whole[start:end])
    return Zip(file.filename, remote.size, remote.read)


def _read_local(path: Path, start: int, end: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(end - start)


def wheel_metadata(transport: Transport, file: Artifact) -> tuple[bytes, tuple[str, ...]]:
    """With the top-level modules, where the wheel itself had to be opened."""
    if file.has_metadata_file and not local_path(file.url):
        address, mark, query = file.url.partition("?")
        reply = transport.get(f"{address}.metadata{mark}{query}", MAX_MEMBER_BYTES)
        # Where the copy is not what the index promised, the wheel itself is read.
        digest = hashlib.sha256(reply.body).hexdigest()
        is_whole = (file.metadata_sha256 or digest).lower() == digest
        if reply.status == 200 and is_whole and b"Name:" in reply.body:
            return reply.body, ()
    project = canonicalize_name(file.filename.partition("-")[0])

    def is_own(name: str) -> bool:
        return name.count("/") == 1 and canonicalize_name(name).startswith(f"{project}-")

    archive = open_wheel(transport, file)
    metadata = archive.member(".dist-info/METADATA", is_own)
    if metadata is None:
        raise Malformed(f"{file.filename} has no METADATA")
    return metadata, archive.top_level_modules()


def torch_build(transport: Transport, file: Artifact) -> TorchBuild | None:
    return read_torch_build(open_wheel(transport, file).member)


def read_torch_build(read: Callable[[str], bytes | None]) -> TorchBuild | None:
    """`read` gives one of the package's files, from a wheel or an environment."""
    version = decode(read("torch/version.py") or b"")
    cuda = re.search(r"""^cuda\b[^=\n]*= *(?:None|['"](\d+\.\d+))""", version, re.MULTILINE)
    if cuda is None:
        return None
    targets = re.findall(r"code=(sm|compute)_(\d+)\b", decode(read(_TORCH_FLAGS) or b""))
    cubins = {int(number) for kind, number in targets if kind == "sm"}
    ptx = {int(number) for kind, number in targets if kind == "compute"}
    return TorchBuild(cuda[1], tuple(sorted(cubins)), tuple(sorted(ptx)))
