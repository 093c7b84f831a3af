"""What is inside a file on an index, read once and then kept."""

import hashlib
import mmap
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import lru_cache, partial
from typing import Any, TypeVar

import msgspec

from lockgen.index.downloads import sha256_of
from lockgen.index.transport import Transport
from lockgen.index.wheels import download, open_wheel, torch_build, wheel_metadata
from lockgen.index.zips import Malformed, Zip
from lockgen.inspectors.archive import Archive
from lockgen.model.declarations import Declaration, changelog_url, parse_core_metadata
from lockgen.model.errors import Inconclusive
from lockgen.model.releases import Artifact, TorchBuild
from lockgen.system.cache import Cache
from lockgen.system.documents import decode
from lockgen.system.locations import local_path
from lockgen.system.once import Once
from lockgen.system.replies import TooLarge

T = TypeVar("T")
_MOST_OPEN = 32


class MetadataReader:
    def __init__(self, transport: Transport, cache: Cache) -> None:
        self._transport = transport
        self._cache = cache
        # A large wheel's directory takes megabytes, so only the latest ones stay open.
        self._archives: Callable[[str], Once[None, Zip]] = lru_cache(_MOST_OPEN)(lambda url: Once())
        self._known: Once[tuple[str, str], Any] = Once()

    @property
    def downloads_whole_wheels(self) -> bool:
        return self._transport.ignores_ranges

    def declaration(self, file: Artifact, subdirectory: str = "") -> Declaration:
        read = partial(self._read_declaration, subdirectory=subdirectory)
        kind = "metadata" if file.is_wheel else "source-metadata-6"
        return self._remembered(kind, file, Declaration, read, subdirectory)

    def torch_build(self, file: Artifact) -> TorchBuild | None:
        found = self._remembered("torch", file, list[TorchBuild], self._read_torch_build)
        return found[0] if found else None

    def inspected(
        self,
        file: Artifact,
        what: str,
        shape: type[T],
        inspect: Callable[[Archive], T],
        *,
        whole: bool = False,
    ) -> T:
        """What an inspector finds in a wheel. The same file on another index is not read again.

        `whole` fetches it in one piece, for an inspector that reads many members.
        """

        def read(wheel: Artifact) -> T:
            if whole:
                content = download(self._transport, wheel)
                return inspect(Zip(wheel.filename, len(content), lambda a, b: content[a:b]))
            return inspect(self.archive(wheel))

        anywhere = file.sha256 and not local_path(file.url)
        key = f"{file.sha256 if anywhere else file.url} {what}"
        return self._remembered("wheel-facts", file, shape, read, key=key)

    def archive(self, wheel: Artifact) -> Zip:
        return self._archives(wheel.url).get(None, lambda: open_wheel(self._transport, wheel))

    def download(self, file: Artifact) -> bytes:
        return download(self._transport, file)

    def changelog(self, file: Artifact) -> str:
        """Its address, or nothing where the wheel names none."""
        return self._remembered("changelogs", file, str, self._read_changelog)

    def sha256(self, file: Artifact) -> str:
        return file.sha256 or self._remembered("hashes", file, str, self._read_sha256)

    def stored_on(self, file: Artifact) -> date | None:
        """Kept for this run only, since a server may store the file again."""
        from lockgen.index.file_dates import last_modified

        ask = partial(last_modified, self._transport, file.url)
        day: date | None = self._known.get(("stored", file.url), ask)
        return day

    def _remembered(
        self,
        kind: str,
        file: Artifact,
        shape: type[T],
        read: Callable[[Artifact], T],
        part: str = "",
        key: str = "",
    ) -> T:
        key = key or f"{file.url} {file.sha256}{part}"
        if kind == "hashes":
            key += f" {file.size} {file.uploaded}"  # all that could show a changed file

        def load() -> T:
            if local_path(file.url):
                return read(file)
            value = self._cache.get(kind, key, shape)
            if value is None:
                value = read(file)
                if not getattr(value, "broken", None):
                    self._cache.put(kind, key, value)
            return value

        value: T = self._known.get((kind, key), load)
        return value

    def _read_declaration(self, file: Artifact, subdirectory: str) -> Declaration:
        try:
            if file.is_wheel:
                metadata, modules = wheel_metadata(self._transport, file)
                return msgspec.structs.replace(
                    parse_core_metadata(decode(metadata)), modules=modules
                )
            # Imported late, since most runs need neither.
            from lockgen.index.sdists import build_files
            from lockgen.inputs.source_tree import read_source_tree

            content = download(self._transport, file)
            return read_source_tree(build_files(file.filename, content, subdirectory))
        except Malformed as error:
            return Declaration(broken=str(error))

    def _read_changelog(self, file: Artifact) -> str:
        with suppress(Malformed):
            if file.is_wheel:
                return changelog_url(decode(wheel_metadata(self._transport, file)[0]))
        return ""

    def _read_torch_build(self, file: Artifact) -> list[TorchBuild]:
        try:
            build = torch_build(self._transport, file) if file.is_wheel else None
        except Malformed as error:
            raise Inconclusive(str(error)) from error
        return [build] if build else []

    def _read_sha256(self, file: Artifact) -> str:
        if path := local_path(file.url):
            return sha256_of(path)
        try:
            return hashlib.sha256(download(self._transport, file)).hexdigest()
        except TooLarge:
            whole = mmap.mmap(
                self._transport.download(file.url).fileno(), 0, access=mmap.ACCESS_READ
            )
            return hashlib.sha256(whole).hexdigest()
