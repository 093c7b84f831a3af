"""What a shared library needs and exports. Only 64-bit little-endian ELF, as on every target."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

# pyelftools takes 7.3 s for the 93,183 symbols of torch 2.4.0's libtorch_cpu.so, and this 0.2 s.
# The fields of Elf64_Sym that matter: st_name, st_info and st_shndx.
_SYMBOL = struct.Struct("<IBxH16x")
_STB_LOCAL, _STB_GLOBAL = 0, 1
_SHN_UNDEF = 0
_MOST_TAGS = 4096
# Names may share their ends. Without a limit, a small table could spell out gigabytes of them.
_MOST_NAME_BYTES_PER_TABLE_BYTE = 16


class InvalidElf(ValueError):
    """The file is missing, damaged, or no shared library for a target."""


@dataclass(frozen=True)
class Dynamic:
    soname: str | None
    needed: tuple[str, ...]
    runpath: tuple[str, ...]


@dataclass(frozen=True)
class Symbols:
    exported: frozenset[str]
    undefined: frozenset[str]
    """The strong ones. A weak symbol may stay unresolved."""


def read_dynamic(path: Path) -> Dynamic:
    with _opened(path) as sections:
        table, strings = sections.with_strings("SHT_DYNAMIC")
        layout = sections.structs.Elf_Dyn
        size = layout.sizeof()
        values: dict[str, list[str]] = {
            tag: [] for tag in ("DT_SONAME", "DT_NEEDED", "DT_RUNPATH", "DT_RPATH")
        }
        for start in range(0, len(table), size)[:_MOST_TAGS]:
            entry = layout.parse(table[start : start + size])
            if entry.d_tag == "DT_NULL":
                break
            if entry.d_tag in values:
                values[entry.d_tag].append(strings.at(entry.d_val))
    folders = ":".join(values["DT_RUNPATH"] or values["DT_RPATH"]).split(":")
    return Dynamic(
        soname=next(iter(values["DT_SONAME"]), None),
        needed=tuple(values["DT_NEEDED"]),
        runpath=tuple(filter(None, folders)),
    )


def read_symbols(path: Path) -> Symbols:
    exported, undefined = set(), set()
    with _opened(path) as sections:
        table, strings = sections.with_strings("SHT_DYNSYM")
        for name, info, section in _SYMBOL.iter_unpack(table):
            binding = info >> 4
            if section != _SHN_UNDEF and binding != _STB_LOCAL:
                exported.add(strings.at(name))
            elif section == _SHN_UNDEF and binding == _STB_GLOBAL:
                undefined.add(strings.at(name))
    return Symbols(frozenset(exported), frozenset(undefined))


class _Strings:
    def __init__(self, table: bytes) -> None:
        self._text = table.decode("latin-1")
        self._allowance = _MOST_NAME_BYTES_PER_TABLE_BYTE * len(table)

    def at(self, start: int) -> str:
        end = self._text.index("\0", start)
        self._allowance -= end - start
        if self._allowance < 0:
            raise ValueError("its names overlap too much")
        return self._text[start:end]


class _Sections:
    """Only headers are parsed: pyelftools' section objects trust the sizes that a file states."""

    def __init__(self, file: BinaryIO) -> None:
        from elftools.elf.elffile import ELFFile

        self._file = file
        self._size = os.fstat(file.fileno()).st_size
        elf = ELFFile(file)
        if elf.elfclass != 64 or not elf.little_endian:
            raise ValueError("it is not 64-bit little-endian")
        self.structs: Any = elf.structs
        size = self.structs.Elf_Shdr.sizeof()
        table = self._read(elf["e_shoff"], elf["e_shnum"] * size)
        self._headers = [
            self.structs.Elf_Shdr.parse(table[start : start + size])
            for start in range(0, len(table), size)
        ]

    def with_strings(self, kind: str) -> tuple[bytes, _Strings]:
        header = next((each for each in self._headers if each.sh_type == kind), None)
        if header is None or header.sh_link >= len(self._headers):
            raise ValueError(f"it has no {kind} section with a string table")
        names = self._headers[header.sh_link]
        return (
            self._read(header.sh_offset, header.sh_size),
            _Strings(self._read(names.sh_offset, names.sh_size)),
        )

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self._size:
            raise ValueError("a table lies beyond its end")
        self._file.seek(offset)
        return self._file.read(size)


@contextmanager
def _opened(path: Path) -> Iterator[_Sections]:
    from elftools.common.exceptions import ELFError
    from elftools.construct.core import ConstructError

    try:
        with path.open("rb") as file:
            yield _Sections(file)
    except (ELFError, ConstructError, struct.error, OSError, OverflowError, ValueError) as error:
        raise InvalidElf(f"{path.name}: {error}") from error
