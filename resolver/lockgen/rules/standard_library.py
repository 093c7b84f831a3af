"""`knowledge/standard-library.toml`: what Python itself provides."""

from functools import cache

from packaging.version import Version

from lockgen.model.schema import Strict
from lockgen.system.documents import Document, knowledge_path


class _Lists(Strict, frozen=True):
    modules: str
    members: str
    removed: dict[str, str]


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
    return {name: since for since, names in _lists().removed.items() for name in names.split()}


def dropped_by(python: Version) -> set[str]:
    return {name for name, since in dropped_modules().items() if python >= Version(since)}


def is_standard(path: str) -> bool:
    return path.partition(":")[0].partition(".")[0] in standard_modules()
