"""Finding the tables of uv's settings that apply to an input."""

import os
from collections.abc import Iterator
from pathlib import Path

from lockgen.inputs.tables import Table
from lockgen.model.errors import Place
from lockgen.system.documents import MAX_SETTINGS_BYTES, read_text
from lockgen.system.locations import user_folder
from lockgen.system.pip_config import is_on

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
    return [*of_the_project(folder, root), *of_the_machine(root)]


def of_the_project(folder: Path, root: Path) -> list[Table]:
    if is_on(os.environ.get("UV_NO_CONFIG")) or os.environ.get("UV_CONFIG_FILE"):
        return []
    return list(filter(None, _in_and_above(folder, root)))


def of_the_machine(root: Path) -> list[Table]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Table.in_file(root / chosen, root)]
    if is_on(os.environ.get("UV_NO_CONFIG")):
        return []
    shared = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep), "/etc"]
    system = filter(Path.is_file, (Path(each, "uv", "uv.toml") for each in shared))
    paths = [user_folder("XDG_CONFIG_HOME") / "uv" / "uv.toml", *list(system)[:1]]
    return list(filter(None, (Table.in_file(path, root) for path in paths)))


def _in_and_above(folder: Path, root: Path) -> Iterator[Table]:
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
