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
from lockgen.model.requirements import with_extras
from lockgen.model.text import listed
from lockgen.system.documents import knowledge_path, read_text

PROJECT_EXERCISES = "lockgen-exercises"
_KEYS = ("versions", "also-for", "needs", "partners", "extras")
_HEADER = re.compile(r"\n#[ \t]*exercise[ \t]+([\w-]+)[ \t]*:(.*)")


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
    extras: tuple[str, ...]
    """And with these extras of its package."""
    is_own: bool

    @property
    def in_full(self) -> tuple[str, ...]:
        """The requirements under which it does the most."""
        return (*self.partners, *([with_extras(self.name, self.extras)] if self.extras else []))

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
def built_in_exercise(name: str) -> Exercise | None:
    """Without reading the others."""
    path = knowledge_path("exercises") / f"{name}.py"
    return _read(path, is_own=False) if path.is_file() else None


@cache
def _built_in() -> dict[str, Exercise]:
    return _load(knowledge_path("exercises"), is_own=False)


def _load(folder: Path, *, is_own: bool) -> dict[str, Exercise]:
    found = [_read(path, is_own) for path in sorted(folder.glob("[!._]*.py"))]
    return {n: each for each in found for n in each.also_for} | {each.name: each for each in found}


def _read(path: Path, is_own: bool) -> Exercise:
    source = "\n".join([*read_text(path).splitlines(), ""])
    names: dict[str, tuple[str, ...]] = dict.fromkeys(_KEYS, ())
    versions = SpecifierSet()
    for header in _HEADER.finditer(f"\n{source}"):
        key, value = header[1], header[2].strip()
        place = Place(path, source.count("\n", 0, header.start()) + 1)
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
    name = canonicalize_name(path.stem)
    also_for, needs, partners, extras = (names[key] for key in _KEYS[1:])
    return Exercise(name, source, versions, also_for, needs, partners, extras, is_own)
