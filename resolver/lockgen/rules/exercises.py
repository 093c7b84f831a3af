"""Exercises: scripts that do a few seconds of one package's ordinary work."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version

from lockgen.model.errors import BadInput, Place
from lockgen.model.text import listed
from lockgen.system.documents import knowledge_path, read_text

PROJECT_EXERCISES = "lockgen-exercises"
_KEYS = ("versions", "also-for", "needs", "partners")
_HEADER = re.compile(r"#\s*exercise\s+([\w-]+)\s*:(.*)")


class Exercise(msgspec.Struct, frozen=True):
    name: str
    source: str
    versions: SpecifierSet
    """The releases that it is written for."""
    also_for: tuple[str, ...]
    """Other distributions of the same package."""
    needs: tuple[str, ...]
    """It runs only where these are locked too."""
    partners: tuple[str, ...]
    """It does more where these are locked too."""
    is_own: bool

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    def suits(self, version: Version | None, locked: Mapping[str, object]) -> bool:
        in_range = version is None or self.versions.contains(version, prereleases=True)
        return in_range and all(name in locked for name in self.needs)


def exercises_for(project: Path) -> dict[str, Exercise]:
    """By distribution. A project's own exercise takes the place of a built-in one."""
    return _built_in() | own_exercises(project)


def own_exercises(project: Path) -> dict[str, Exercise]:
    return _load(project / PROJECT_EXERCISES, is_own=True)


@cache
def _built_in() -> dict[str, Exercise]:
    return _load(knowledge_path("exercises"), is_own=False)


def _load(folder: Path, *, is_own: bool) -> dict[str, Exercise]:
    found = [_read(path, is_own) for path in sorted(folder.glob("[!._]*.py"))]
    return {n: each for each in found for n in each.also_for} | {each.name: each for each in found}


def _read(path: Path, is_own: bool) -> Exercise:
    lines = read_text(path).splitlines()
    names: dict[str, tuple[str, ...]] = dict.fromkeys(_KEYS, ())
    versions = SpecifierSet()
    for number, line in enumerate(lines, 1):
        if not (header := _HEADER.fullmatch(line.strip())):
            continue
        key, value, place = header[1], header[2].strip(), Place(path, number)
        if key not in _KEYS:
            raise BadInput(f"unknown key `{key}`", f"use {listed(_KEYS, 'or')}", place=place)
        try:
            if key == "versions":
                versions = SpecifierSet(value)
            else:
                words = value.replace(",", " ").split()
                names[key] += tuple(canonicalize_name(word, validate=True) for word in words)
        except (InvalidSpecifier, InvalidName) as error:
            raise BadInput(str(error), place=place) from error
    source = "\n".join([*lines, ""])
    name = canonicalize_name(path.stem)
    return Exercise(
        name, source, versions, names["also-for"], names["needs"], names["partners"], is_own
    )
