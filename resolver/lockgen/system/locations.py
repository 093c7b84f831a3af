"""Locations as users write them: paths, URLs and `${VARIABLES}`."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lockgen.model.text import without_credentials

_PORTS = {"http": 80, "https": 443}


def local_path(location: str) -> Path | None:
    """The file or folder that a location names, or None for a remote one."""
    if location.startswith("file:"):
        return Path(unquote(urlsplit(location).path))
    return None if re.match(r"[a-zA-Z][\w+.-]+://|\$\{", location) else Path(location)


def relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def portable(location: str, root: Path) -> str:
    """A location as a lock may record it: relative to the project, and without credentials."""
    path = local_path(location)
    return without_credentials(location) if path is None else relative(root / path, root)


def expand_variables(text: str) -> str:
    """Fill in `${NAME}` as pip does."""

    def value(variable: re.Match[str]) -> str:
        if not os.environ.get(variable[1]):
            raise ValueError(f"the environment variable {variable[1]} is not set")
        return os.environ[variable[1]]

    return re.sub(r"\$\{([A-Z0-9_]+)\}", value, text)


def absolute(location: str, root: Path) -> str:
    path = local_path(location)
    return str((root / path).resolve()) if path else location


def origin(url: str) -> tuple[str, str, int] | None:
    """Scheme, host and port; None for anything but a sound HTTP address."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname:
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    return None
