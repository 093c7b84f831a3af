"""The settings taken from pip. Its own reader would look only in lockgen's environment."""

import os
import sys
from functools import cache
from pathlib import Path

from lockgen.model.errors import BadInput
from lockgen.system.documents import read_text
from lockgen.system.locations import user_folder


def default_index_url() -> str:
    return pip_setting("index-url") or public_index_url()


def public_index_url() -> str:
    from pip._internal.models.index import PyPI

    return str(PyPI.simple_url)


def pip_setting(key: str) -> str | None:
    """One of pip's options, such as `index-url`, from its variable or its configuration."""
    return os.environ.get("PIP_" + key.upper().replace("-", "_")) or _from_files().get(key)


def is_on(value: str | None) -> bool:
    """For a switch in one of pip's or uv's variables."""
    return (value or "").lower() in ("1", "true", "yes", "on")


@cache
def _from_files() -> dict[str, str]:
    if not (paths := [path for path in config_files() if path.is_file()]):
        return {}
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    for path in paths:
        try:
            parser.read_string(read_text(path), str(path))
        except configparser.Error as error:
            raise BadInput(f"pip's configuration cannot be read: {error}") from error
    sections = [parser[name] for name in ("global", "install") if parser.has_section(name)]
    return {key.replace("_", "-"): value for part in sections for key, value in part.items()}


def config_files() -> list[Path]:
    """In pip's order: later ones win."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    home, name = Path.home(), "pip.ini" if os.name == "nt" else "pip.conf"
    if os.name == "nt":
        system = [Path(os.environ.get("PROGRAMDATA", ""), "pip")]
        user = [home / "pip", Path(os.environ.get("APPDATA", ""), "pip")]
    else:
        shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
        system = [*(Path(folder, "pip") for folder in shared), Path("/etc")]
        user = [
            home / ".pip",
            user_folder("XDG_CONFIG_HOME") / "pip",
            home / "Library/Application Support/pip",
        ]
    folders = [*system, *([] if chosen and Path(chosen).exists() else user), Path(sys.prefix)]
    # The pip that the user runs is the active environment's, wherever lockgen is installed.
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    folders += [Path(active)] if active else []
    return [*(folder / name for folder in folders), *([Path(chosen)] if chosen else [])]
