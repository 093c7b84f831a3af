"""`[tool.uv]`. Ignoring its sources would take a stranger's package of the same name."""

from collections.abc import Iterator, Set
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import parse_requirement, with_extras
from lockgen.targets.interpreter import Interpreter


class _Source(msgspec.Struct, frozen=True):
    git: str | None = None
    rev: str | None = None
    tag: str | None = None
    branch: str | None = None
    url: str | None = None
    path: str | None = None
    subdirectory: str | None = None
    index: str | None = None
    workspace: bool | str = False
    extra: str | None = None
    group: str | None = None
    marker: str | None = None

    def location(self, folder: Path) -> str | None:
        fragment = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        if self.git:
            reference = self.rev or self.tag or self.branch
            repository = "git+" + self.git.removeprefix("git+")
            return repository + (f"@{reference}" if reference else "") + fragment
        if self.path:
            return (folder / self.path).resolve().as_uri()
        return self.url and self.url + fragment


class _Index(msgspec.Struct, frozen=True):
    url: str
    name: str | None = None
    explicit: bool = False
    default: bool = False


class UvSettings(msgspec.Struct, frozen=True, rename="kebab"):
    sources: dict[str, _Source | list[_Source]] = {}
    index: tuple[_Index, ...] = ()
    constraint_dependencies: tuple[str, ...] = ()
    override_dependencies: tuple[str, ...] = ()

    def lines_for(
        self, text: str, selected: Set[str], interpreter: Interpreter, folder: Path
    ) -> Iterator[str]:
        """A requirement as lines of a requirements file, with the indexes that it needs."""
        try:
            requirement = parse_requirement(text)
        except ValueError:
            yield text
            return
        source = self._source(requirement.name, selected, interpreter)
        for index in self.index:
            if not index.explicit or (source.index and index.name == source.index):
                yield f"{'--index-url' if index.default else '--extra-index-url'} {index.url}"
        if source.workspace:
            hint = "give it a `path` source instead"
            raise BadInput(
                f"{requirement.name} is a workspace member",
                hint,
                place=Place(folder / "pyproject.toml"),
            )
        location = source.location(folder)
        yield (
            f"{with_extras(requirement.name, requirement.extras)} @ {location}"
            if location
            else text
        )

    def _source(self, name: str, selected: Set[str], interpreter: Interpreter) -> _Source:
        listed = next((v for key, v in self.sources.items() if canonicalize_name(key) == name), [])
        for source in listed if isinstance(listed, list) else [listed]:
            condition = source.extra or source.group
            on_target = not source.marker or interpreter.applies(
                parse_requirement(f"{name}; {source.marker}")
            )
            if on_target and (condition is None or canonicalize_name(condition) in selected):
                return source
        return _Source()
