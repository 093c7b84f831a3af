"""Reading the build files of a source archive in memory."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from lockgen.index.zips import MAX_MEMBER_BYTES, Malformed, TooExpansive
from lockgen.inputs.source_tree import is_build_file
from lockgen.model.errors import Inconclusive
from lockgen.system.documents import decode

MAX_EXPANDED_BYTES = 2 * 2**30
MAX_MEMBERS = 200_000

_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def build_files(filename: str, content: bytes, subdirectory: str = "") -> dict[str, str]:
    """The files that describe the project, named from its root."""
    found = chosen_files(filename, content, is_build_file, subdirectory)
    return {path: decode(data) for path, data in found.items()}


def chosen_files(
    filename: str, content: bytes, is_wanted: Callable[[str], bool], subdirectory: str = ""
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    expanded = 0
    prefix = subdirectory.strip("/") + "/" if subdirectory else ""
    try:
        for count, (name, size, opener) in enumerate(_members(filename, content)):
            expanded += size
            if expanded > MAX_EXPANDED_BYTES or count >= MAX_MEMBERS:
                raise Inconclusive(
                    f"{filename} expands past the limit of "
                    f"{MAX_EXPANDED_BYTES // 2**30} GB or {MAX_MEMBERS} files"
                )
            path = name.removeprefix("./").partition("/")[2]
            inner = path.removeprefix(prefix)
            if path.startswith(prefix) and is_wanted(inner) and (member := opener()):
                if size > MAX_MEMBER_BYTES:
                    raise TooExpansive(f"{path} in {filename}")
                files[inner] = member.read(size)
    except (
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        OSError,
    ) as e:
        raise Malformed(f"{filename} is not a readable archive") from e
    return files


def _members(filename: str, content: bytes) -> Iterator[_Member]:
    if filename.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            for entry in zipped.infolist():
                yield entry.filename, entry.file_size, partial(zipped.open, entry)
    else:
        with tarfile.open(fileobj=io.BytesIO(content)) as tarred:
            for member in tarred:
                readable = partial(tarred.extractfile, member) if member.isfile() else lambda: None
                yield member.name, member.size, readable
