"""The options that last: given as flags or in `[tool.lockgen]`, and recorded in the lock."""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from lockgen.model.schema import Strict
from lockgen.system.documents import Document

_PATH_LISTS = (
    "inputs",
    "constraints",
    "overrides",
    "code",
    "rules",
    "find_links",
    "extra_index_urls",
)
_PATHS = ("probe", "index_url")


class Settings(Strict, kw_only=True, frozen=True, rename="kebab"):
    target: str | None = None
    inputs: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    declare: tuple[str, ...] = ()
    python: str | None = None
    gpu: str | None = None
    cuda: str | None = None
    driver: str | None = None
    as_of: date | None = None
    pre: bool = False
    code: tuple[str, ...] = ()
    probe: str | None = None
    skip_exercises: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    ignore_rules: tuple[str, ...] = ()
    no_rules: bool = False
    no_wheel_facts: bool = False
    wheel_sites: tuple[str, ...] = ()
    """`NAME=URL`, in place of the site where a package's makers keep their prebuilt wheels."""
    learned: tuple[str, ...] = ()
    """Rules that this lock's own repair found, which `no_rules` leaves on."""
    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    trusted_hosts: tuple[str, ...] = ()

    def stated(self) -> dict[str, Any]:
        values = {field: getattr(self, field) for field in Settings.__struct_fields__}
        return {field: value for field, value in values.items() if value}

    def machine(self) -> dict[str, str | None]:
        """The target's fields that these settings override."""
        return {"python": self.python, "gpu": self.gpu, "cuda": self.cuda, "driver": self.driver}

    def over(self, defaults: "Settings") -> "Settings":
        return Settings(**(defaults.stated() | self.stated()))

    def relocated(self, move: Callable[[str], str]) -> "Settings":
        """The same settings, with every path and URL passed through `move`."""
        changes = self.stated()
        for field in changes.keys() & _PATH_LISTS:
            changes[field] = tuple(map(move, changes[field]))
        for field in changes.keys() & _PATHS:
            changes[field] = move(changes[field])
        if self.target and (self.target.endswith(".toml") or os.sep in self.target):
            changes["target"] = move(self.target)
        return Settings(**changes)


class ProjectSettings(Settings, kw_only=True, frozen=True, rename="kebab"):
    """`[tool.lockgen]`."""

    output: str | None = None
    locks: tuple[str, ...] = ()
    """Lock folders outside `lockfiles/` that the bot looks after."""
    cache_dir: str | None = None
    targets: dict[str, Settings] = msgspec.field(default_factory=dict)
    """Settings for one target, over those for all."""


def project_settings(project: Path) -> ProjectSettings:
    path = project / "pyproject.toml"
    if not path.is_file():
        return ProjectSettings()
    document = Document(path)
    tools = document.convert(document.data.get("tool", {}), dict[str, Any])
    return document.convert(tools.get("lockgen", {}), ProjectSettings)
