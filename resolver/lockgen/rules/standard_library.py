"""`knowledge/standard-library.toml`: what Python itself provides."""

from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from packaging.version import Version

from lockgen.model.schema import Strict
from lockgen.system.documents import Document, knowledge_path


class _Lists(Strict, frozen=True, rename="kebab"):
    modules: str
    members: str
    removed: dict[str, str]
    added: dict[str, str]
    removed_names: dict[str, str]


class Removal(NamedTuple):
    name: str
    since: str
    """The first Python that lacks it."""


@cache
def _lists() -> _Lists:
    document = Document(knowledge_path("standard-library.toml"))
    return document.convert(document.data, _Lists)


@cache
def standard_modules() -> frozenset[str]:
    """The top-level modules of any version."""
    return frozenset(_lists().modules.split())


@cache
def standard_members() -> frozenset[str]:
    return frozenset(_lists().members.split())


@cache
def dropped_modules() -> dict[str, str]:
    """Each with the first Python that lacks it."""
    return _by_name(_lists().removed)


def dropped_by(python: Version) -> set[str]:
    return {name for name, since in dropped_modules().items() if python >= Version(since)}


def is_yet_to_come(name: str, python: Version) -> bool:
    """`name` is a module, or a dotted name in one."""
    return name in _added() and python < Version(_added()[name])


def is_missing(module: str, name: str | None, python: Version) -> str | None:
    """The part of `from module import name` that some Python has, and this one does not."""
    for each in (module.partition(".")[0], module, f"{module}.{name}"):
        if is_yet_to_come(each, python) or (each in _gone() and python >= Version(_gone()[each])):
            return each
    return None


@lru_cache(maxsize=2**12)
def removal(path: str) -> Removal | None:
    """Of the longest start of a path, such as `collections:.Mapping.get`, that a Python removed."""
    starts = accumulate(path.replace(":", "").split("."), "{}.{}".format)
    return next((Removal(each, _gone()[each]) for each in [*starts][::-1] if each in _gone()), None)


@cache
def removed_from(module: str) -> list[str]:
    """The names that some Python has removed from it, each with the dot before it."""
    return [name.removeprefix(module) for name in _gone() if name.startswith(f"{module}.")]


@cache
def _added() -> dict[str, str]:
    return _by_name(_lists().added)


@cache
def _gone() -> dict[str, str]:
    return dropped_modules() | _by_name(_lists().removed_names)


def _by_name(table: dict[str, str]) -> dict[str, str]:
    return {name: python for python, names in table.items() for name in names.split()}


def is_standard(path: str) -> bool:
    return path.partition(":")[0].partition(".")[0] in standard_modules()
