"""Everything that the input files ask for, gathered in one place."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lockgen.inputs.links import Link
from lockgen.values.errors import LockgenError
from lockgen.values.requirements import Demand
from lockgen.values.text import without_credentials


@dataclass
class Wishes:
    requirements: list[Demand] = field(default_factory=list)
    constraints: list[Demand] = field(default_factory=list)
    overrides: list[Demand] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    constraint_links: list[Link] = field(default_factory=list)
    """Those of `links` that only say where a package comes from, should it be needed."""
    index_url: str | None = None
    extra_index_urls: list[str] = field(default_factory=list)
    find_links: list[str] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)
    """The file and line that named each index."""
    no_index: bool = False
    pre: bool = False
    only_binary: set[str] = field(default_factory=set)
    no_binary: set[str] = field(default_factory=set)
    problems: list[LockgenError] = field(default_factory=list)
    """Reading goes on past a bad line, so that one run reports them all."""
    notes: list[str] = field(default_factory=list)


def local_path(location: str) -> Path | None:
    """The file or folder that a location names, or None for a remote one."""
    if location.startswith("file:"):
        return Path(unquote(urlsplit(location).path))
    return None if re.match(r"[a-zA-Z][\w+.-]+://|\$\{", location) else Path(location)


def portable(location: str | Path, project: Path = Path()) -> str:
    """A location as a lock may record it: relative to the project, and without credentials."""
    path = location if isinstance(location, Path) else local_path(location)
    if path is None:
        return without_credentials(str(location))
    return Path(os.path.relpath(path, project)).as_posix()


def expand_variables(text: str) -> str:
    """Fill in `${NAME}` as pip does."""

    def value(variable: re.Match[str]) -> str:
        if not os.environ.get(variable[1]):
            raise ValueError(f"the environment variable {variable[1]} is not set")
        return os.environ[variable[1]]

    return re.sub(r"\$\{([A-Z0-9_]+)\}", value, text)


def absolute(location: str) -> str:
    path = local_path(location)
    return str(path.resolve()) if path else location
