"""`knowledge/implied-imports.toml`: calls that need a package which nothing declares."""

from functools import cache

from lockgen.model.schema import Strict
from lockgen.system.documents import Document, knowledge_path


class ImpliedImport(Strict, frozen=True):
    calls: frozenset[str]
    imports: str
    unless: frozenset[str] = frozenset()


@cache
def implied_imports() -> dict[str, list[ImpliedImport]]:
    """Under the top-level module that has the calls."""
    document = Document(knowledge_path("implied-imports.toml"))
    return document.convert(document.data, dict[str, list[ImpliedImport]])
