"""Finding the tables of uv's settings that apply to an input."""

import os
from collections.abc import Iterator
from pathlib import Path

from lockgen.inputs.tables import Table
from lockgen.model.errors import Place
from lockgen.system.documents import MAX_SETTINGS_BYTES, read_text

_VARIABLES = {
    "UV_EXCLUDE_NEWER": "exclude-newer",
    "UV_PRERELEASE": "prerelease",
    "UV_RESOLUTION": "resolution",
}


def from_variables() -> list[Table]:
    stated = (name for name in _VARIABLES if os.environ.get(name))
    return [Table({_VARIABLES[name]: os.environ[name]}, Place(name)) for name in stated]


def from_files(folder: Path, root: Path) -> list[Table]:
    """The project's, the user's and the system's. Earlier ones win."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Table.in_file(root / chosen, root)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    user = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    shared = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep), "/etc"]
    system = filter(Path.is_file, (Path(each, "uv", "uv.toml") for each in shared))
    paths = [Path(user, "uv", "uv.toml"), *list(system)[:1]]
    tables = [*_of_project(folder, root), *(Table.in_file(path, root) for path in paths)]
    return list(filter(None, tables))


def _of_project(folder: Path, root: Path) -> Iterator[Table]:
    """Those of the nearest folder that has any, and those of a workspace that it belongs to."""
    folder, is_found = Path(os.path.abspath(folder)), False
    for parent in (folder, *folder.parents):
        project = _tool_uv(parent / "pyproject.toml", root)
        if is_found and not _has_member(project, folder.relative_to(parent)):
            continue
        tables = [Table.in_file(parent / "uv.toml", root), project]
        is_found |= any(tables)
        yield from tables


def _tool_uv(path: Path, root: Path) -> Table:
    # Most projects have none, and a parent folder's file need not even be valid.
    if os.path.isfile(path) and "tool.uv" in read_text(path, MAX_SETTINGS_BYTES):
        return Table.in_file(path, root).under("tool", "uv")
    return Table({}, Place(path))


def _has_member(project: Table, member: Path) -> bool:
    def is_listed(key: str) -> bool:
        patterns = project.under("workspace").get(key, list[str]) or ()
        return any(Path("/", member).match(f"/{pattern}") for pattern in patterns)

    return is_listed("members") and not is_listed("exclude")
