"""`knowledge/standard-library.toml`: what Python itself provides."""

from functools import cache, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from packaging.version import Version

from lockgen.model.schema import Strict
from lockgen.system.documents import Document, knowledge_path


class _Lists(Strict, frozen=True, rename="kebab"):
    modules: str
    members: str
    removed: dict[str, str]
    added: dict[str, str]
    removed_names: dict[str, str]


class Change(NamedTuple):
    """A module or a name that only some Pythons have."""

    kind: Literal["added", "removed"]
    name: str
    since: str
    """The first Python that has it, or the first that lacks it."""

    def is_lacking_in(self, python: Version) -> bool:
        return (python >= Version(self.since)) == (self.kind == "removed")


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


@lru_cache(maxsize=2**12)
def changes(path: str) -> tuple[Change, ...]:
    """Those of each start of a path such as `collections:.Mapping.get`, the longest first."""
    starts = accumulate(path.replace(":", "").split("."), "{}.{}".format)
    return tuple(_changes()[each] for each in [*starts][::-1] if each in _changes())


def lack_in_python(path: str, python: Version) -> Change | None:
    """The change for which this Python does not have the path."""
    return next((each for each in changes(path) if each.is_lacking_in(python)), None)


@cache
def changed_in(module: str) -> list[str]:
    """The names that only some Pythons have in it, each with the dot before it."""
    return [name.removeprefix(module) for name in _changes() if name.startswith(f"{module}.")]


@cache
def _changes() -> dict[str, Change]:
    gone = dropped_modules() | _by_name(_lists().removed_names)
    added = {name: Change("added", name, since) for name, since in _by_name(_lists().added).items()}
    return added | {name: Change("removed", name, since) for name, since in gone.items()}


def _by_name(table: dict[str, str]) -> dict[str, str]:
    return {name: python for python, names in table.items() for name in names.split()}


def is_standard(path: str) -> bool:
    return path.partition(":")[0].partition(".")[0] in standard_modules()
