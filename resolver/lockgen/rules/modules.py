"""`knowledge/modules.toml`: the distribution behind a module."""

from functools import cache

from lockgen.system.documents import Document, knowledge_path


@cache
def known_modules() -> dict[str, str]:
    """The distribution that provides each module."""
    document = Document(knowledge_path("modules.toml"))
    return document.convert(document.data, dict[str, str])


def known_distribution(module: str) -> str | None:
    """The distribution that provides a dotted name, if it is a known one."""
    parts = module.split(".")
    prefixes = (".".join(parts[:length]) for length in (2, 1))
    return next(filter(None, map(known_modules().get, prefixes)), None)
