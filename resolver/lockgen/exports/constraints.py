"""Adding constraints to the user's own file, which keeps all that it had."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from lockgen.model.requirements import parse_requirement
from lockgen.system.documents import Document, read_text

Commented = Sequence[tuple[str, str]]
_POETRY_GROUP = "lockgen"


def constraints_file(path: Path, constraints: Commented) -> str:
    """The file's text with those of the constraints added that it lacks."""
    text = read_text(path) if path.exists() else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    present = {line.partition("#")[0].strip() for line in text.splitlines()}
    # A backslash at the end of a comment would swallow the next line.
    added = [f"# {why}".rstrip("\\") + newline + e for e, why in constraints if e not in present]
    return newline.join([*filter(None, [text.rstrip("\r\n")]), *added, ""])


def pyproject(path: Path, constraints: Commented, additions: Commented, *, poetry: bool) -> str:
    """Poetry has no constraints, but it resolves an optional group along with the rest."""
    text = Document(path).text
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    if constraints and poetry:
        group = _table(document, "tool", "poetry", "group", _POETRY_GROUP)
        group["optional"] = True
        _set_all(_table(group, "dependencies"), constraints)
    elif constraints:
        _append_all(_table(document, "tool", "uv"), "constraint-dependencies", constraints)
    if additions and poetry and "dependencies" not in document.get("project", {}):
        _set_all(_table(document, "tool", "poetry", "dependencies"), additions)
    elif additions:
        _append_all(_table(document, "project"), "dependencies", additions)
    return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")


def _table(parent: Any, *keys: str) -> Any:
    for key in keys:
        if key not in parent:
            is_inline = isinstance(parent, tomlkit.items.InlineTable)
            parent[key] = tomlkit.inline_table() if is_inline else tomlkit.table(key != keys[-1])
        parent = parent[key]
    return parent


def _append_all(table: Any, key: str, entries: Commented) -> None:
    if key not in table:
        table[key] = tomlkit.array()
    array = table[key].multiline(True)
    for requirement, reason in entries:
        if requirement not in array:
            array.add_line(requirement, comment=f"lockgen: {reason}")


def _set_all(table: Any, entries: Commented) -> None:
    for text, reason in entries:
        requirement = parse_requirement(text)
        earlier = table.get(requirement.name)
        bounds = [earlier if isinstance(earlier, str) else "", str(requirement.specifier)]
        value = tomlkit.string(",".join(dict.fromkeys(filter(None, bounds))) or "*")
        table[requirement.name] = value.comment(f"lockgen: {reason}")
