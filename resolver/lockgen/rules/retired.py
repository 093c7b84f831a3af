"""`knowledge/retired.toml`: former rules, whose faults the checks now derive."""

from functools import cache

from lockgen.system.documents import Document, knowledge_path


@cache
def retired_rules() -> dict[str, list[str]]:
    """The ids of the findings that took each one's place."""
    document = Document(knowledge_path("retired.toml"))
    return document.convert(document.data, dict[str, list[str]])
