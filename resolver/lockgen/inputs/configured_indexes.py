"""The indexes that pip and uv are configured with, in files and variables beside the inputs."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from lockgen.inputs.project_sources import ProjectSources
from lockgen.inputs.uv_settings import UvIndexSettings, uv_indexes
from lockgen.system.documents import Document
from lockgen.system.locations import local_path, user_folder
from lockgen.system.pip_config import pip_setting


def project_indexes(root: Path, inputs: Sequence[str]) -> Iterator[tuple[ProjectSources, Path]]:
    """uv's nearest configuration for the project and for each input, with the folder it is in."""
    if _is_on(os.environ.get("UV_NO_CONFIG")) or os.environ.get("UV_CONFIG_FILE"):
        return
    for start in _folders(root, inputs):
        for folder in (start, *start.parents):
            if sources := _in_folder(folder):
                yield sources, folder
                break


def machine_indexes() -> ProjectSources:
    """What the variables and the user's and system's files say, but for pip's default index."""
    layers = [_from_uvs_variables(), *map(_from_file, uv_config_files()), _from_pip()]
    return ProjectSources(
        index_url=next((each.index_url for each in layers if each.index_url), None),
        before=[url for each in layers for url in each.before],
        after=[url for each in layers for url in each.after],
        flat=[url for each in layers for url in each.flat],
        find_links=[url for each in layers for url in each.find_links],
        no_index=any(each.no_index for each in layers),
        names={name: url for each in reversed(layers) for name, url in each.names.items()},
    )


def index_names(root: Path, inputs: Sequence[str]) -> dict[str, str]:
    """Each index that the project gives a name, without reading its requirements."""
    names: dict[str, str] = {}
    for sources, _ in project_indexes(root, inputs):
        names |= sources.names
    for folder in _folders(root, inputs):
        if (path := folder / "pyproject.toml").is_file():
            document = Document(path)
            poetry = document.convert(_tool(document, "poetry") or {}, _Poetry)
            names |= {each.name: each.url for each in poetry.source if each.url}
    return names


def uv_config_files() -> list[Path]:
    """Outside the project, in uv's order: earlier ones win."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    if _is_on(os.environ.get("UV_NO_CONFIG")):
        return []
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    folders = [user_folder("XDG_CONFIG_HOME"), *map(Path, shared), Path("/etc")]
    return [path for folder in folders if (path := folder / "uv" / "uv.toml").is_file()]


class _PoetrySource(msgspec.Struct):
    name: str
    url: str | None = None


class _Poetry(msgspec.Struct):
    source: list[_PoetrySource] = []


def _folders(root: Path, inputs: Sequence[str]) -> list[Path]:
    return list(dict.fromkeys(e.resolve() for e in (*((root / i).parent for i in inputs), root)))


def _tool(document: Document, name: str) -> Any:
    return document.convert(document.data.get("tool", {}), dict[str, Any]).get(name)


def _in_folder(folder: Path) -> ProjectSources | None:
    if (path := folder / "uv.toml").is_file():
        document = Document(path)
        return uv_indexes(document.convert(document.data, UvIndexSettings))
    if (path := folder / "pyproject.toml").is_file():
        document = Document(path)
        if (table := _tool(document, "uv")) is not None:
            return uv_indexes(document.convert(table, UvIndexSettings))
    return None


def _from_file(path: Path) -> ProjectSources:
    def located(location: str) -> str:
        relative = local_path(location)
        return str(path.parent.absolute() / relative) if relative else location

    document = Document(path)
    sources = uv_indexes(document.convert(document.data, UvIndexSettings))
    sources.index_url = sources.index_url and located(sources.index_url)
    for urls in (sources.before, sources.flat, sources.find_links):
        urls[:] = map(located, urls)
    return sources


def _from_uvs_variables() -> ProjectSources:
    sources = ProjectSources()

    def urls(variable: str) -> list[str]:
        found = []
        for word in os.environ.get(variable, "").split():
            if named := re.fullmatch(r"([\w.-]+)=(.+)", word):
                word = sources.names[named[1]] = named[2]
            found.append(word)
        return found

    sources.before = urls("UV_INDEX") + urls("UV_EXTRA_INDEX_URL")
    sources.index_url = next(iter(urls("UV_DEFAULT_INDEX") + urls("UV_INDEX_URL")), None)
    sources.find_links = list(filter(None, os.environ.get("UV_FIND_LINKS", "").split(",")))
    return sources


def _from_pip() -> ProjectSources:
    return ProjectSources(
        after=(pip_setting("extra-index-url") or "").split(),
        find_links=(pip_setting("find-links") or "").split(),
        no_index=_is_on(pip_setting("no-index")),
    )


def _is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on")
