"""A `pyproject.toml` with the tables of every tool that says where packages come from."""

from collections.abc import Set
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from lockgen.inputs.project_sources import ProjectSources, pdm_sources
from lockgen.inputs.uv_settings import UvSettings, uv_sources
from lockgen.targets.interpreter import Interpreter

if TYPE_CHECKING:
    from lockgen.inputs.poetry import PoetrySettings


class Project(msgspec.Struct, rename="kebab"):
    name: str | None = None
    version: str | None = None
    requires_python: str | None = None
    dependencies: list[str] | None = None
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class _Tools(msgspec.Struct):
    uv: UvSettings = UvSettings()
    poetry: Any = None
    pdm: Any = None


class Pyproject(msgspec.Struct, rename="kebab"):
    project: Project | None = None
    dependency_groups: dict[str, list[Any]] = {}
    tool: _Tools = msgspec.field(default_factory=_Tools)

    @property
    def poetry(self) -> "PoetrySettings | None":
        if self.tool.poetry is None:
            return None
        # Imported late, since poetry-core is slow to load.
        from lockgen.inputs.poetry import PoetrySettings

        return msgspec.convert(self.tool.poetry, PoetrySettings)

    def sources(
        self, uv_toml: str | None, selected: Set[str], interpreter: Interpreter, folder: Path | None
    ) -> list[ProjectSources]:
        """One for each tool. Raises a ValueError that quotes what is at fault."""
        overriding = msgspec.toml.decode(uv_toml, type=UvSettings) if uv_toml else None
        found = [uv_sources(self.tool.uv, overriding, selected, interpreter, folder)]
        if poetry := self.poetry:
            found.append(poetry.sources(interpreter, folder))
        if self.tool.pdm:
            found.append(pdm_sources(self.tool.pdm))
        return found
