"""Whole files for installing and building, kept in the cache under their hashes."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from lockgen.index.transport import Transport
from lockgen.model.errors import Refusal
from lockgen.model.releases import Artifact
from lockgen.system.cache import Cache
from lockgen.system.locations import local_path


class WrongHash(Refusal):
    def __init__(self, filename: str) -> None:
        super().__init__(f"{filename} does not have its locked hash")


def download(transport: Transport, cache: Cache, file: Artifact, folder: Path) -> Path:
    """The file in `folder`, with its hash checked now, whatever has happened to the cache."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / Path(file.filename).name
    if file.sha256 and restore(cache, file.sha256, path):
        return path
    if original := local_path(file.url):
        shutil.copyfile(original, path)
    else:
        with path.open("wb") as sink:
            transport.save(file.url, sink)
    digest = sha256_of(path)
    if file.sha256 not in (None, digest):
        raise WrongHash(file.filename)
    if not original:
        keep(cache, digest, path)
    return path


def restore(cache: Cache, sha256: str, path: Path) -> bool:
    """Puts the cache's file at `path`, unless it is missing or damaged."""
    with suppress(OSError):
        _link_or_copy(cache.file(sha256), path)
        if sha256_of(path) == sha256:
            os.utime(cache.file(sha256))  # the least recently used go first
            return True
    path.unlink(missing_ok=True)
    return False


def keep(cache: Cache, sha256: str, path: Path) -> None:
    """Puts a file into the cache under its hash, if the cache has room for it."""
    with suppress(OSError):
        _link_or_copy(path, cache.file(sha256))


def sha256_of(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _link_or_copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.unlink(missing_ok=True)
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
