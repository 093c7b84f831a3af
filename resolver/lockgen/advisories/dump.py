"""OSV's records on disk: its zip file, or a folder of JSON files."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import msgspec
from packaging.version import Version

from lockgen.advisories.records import Record
from lockgen.model.errors import Inconclusive
from lockgen.system.documents import MAX_INPUT_BYTES, decode

_HINT = "give OSV's PyPI/all.zip, or a folder of its JSON records"


class Dump:
    def __init__(self, name: str, files: Iterable[tuple[str, bytes]]) -> None:
        self._records: defaultdict[str, list[Record]] = defaultdict(list)
        try:
            for filename, content in files:
                for package in dict((record := _record(name, filename, content)).entries()):
                    self._records[package].append(record)
        except (OSError, BadZipFile, zlib.error) as error:
            raise Inconclusive(f"cannot read the advisories in {name}: {error}", _HINT) from error
        if not self._records:
            raise Inconclusive(f"{name} holds no advisory for a Python package", _HINT)
        self.day = max(r.modified.date() for records in self._records.values() for r in records)

    @classmethod
    def at(cls, path: Path) -> "Dump":
        if not path.is_dir() and path.suffix != ".json":
            return cls.zipped(path, str(path))
        files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        return cls(str(path), ((file.name, file.read_bytes()) for file in files))

    @classmethod
    def zipped(cls, file: Path | IO[bytes], name: str) -> "Dump":
        def members() -> Iterable[tuple[str, bytes]]:
            with ZipFile(file) as archive:
                for member in archive.namelist():
                    if member.endswith(".json") and not Path(member).name.startswith("._"):
                        yield member, archive.open(member).read(MAX_INPUT_BYTES)

        return cls(name, members())

    def lookup(
        self, pins: Collection[tuple[str, Version]]
    ) -> dict[tuple[str, Version], list[Record]]:
        return {pin: self._affecting(*pin) for pin in pins}

    def _affecting(self, name: str, version: Version) -> list[Record]:
        found = [each for each in self._records.get(name, ()) if each.affects(name, version)]
        for record in found:
            if not record.withdrawn and (edge := record.doubt(name, version)):
                raise Inconclusive(
                    f"cannot tell whether {record.id} affects {name} {version}: "
                    f"its range is bounded by {edge!r}, which is not a version",
                    "correct that record in the dump, or remove it",
                )
        return found


def _record(name: str, filename: str, content: bytes) -> Record:
    try:
        return msgspec.json.decode(decode(content), type=Record)
    except msgspec.DecodeError as error:
        raise Inconclusive(f"{filename} in {name} is not an OSV record: {error}", _HINT) from error
