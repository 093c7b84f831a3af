"""uv's settings that limit, replace or drop dependencies."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lockgen.inputs.project_sources import ProjectSources, with_urls
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.selection import DependencyEdit
from lockgen.inputs.specification import Specification
from lockgen.inputs.tables import Table
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.targets.interpreter import Interpreter

T = TypeVar("T")


class _Package(msgspec.Struct):
    name: str
    version: str | None = None

    def releases(self, place: Place) -> Requirement:
        return _parsed(f"{self.name}=={self.version}" if self.version else self.name, place)


class _Scoped(msgspec.Struct):
    package: _Package
    dependencies: list[str]


class _Metadata(_Package, rename="kebab"):
    requires_dist: list[str] = []
    requires_python: str | None = None


def apply_uv_dependencies(
    tables: Sequence[Table],
    spec: Specification,
    interpreter: Interpreter,
    tools: Sequence[ProjectSources] = (),
) -> None:
    """`tools` say which packages come from a URL."""
    for text, place in _entries(tables, "constraint-dependencies", list[str]):
        _read_limit(with_urls(text, tools), place, spec)
    _overrides(tables, spec, interpreter, tools)
    for entry, place in _entries(tables, "exclude-dependencies", list[str | _Scoped]):
        if isinstance(entry, str):
            spec.selection.exclude(_parsed(entry, place).name)
        else:
            names = frozenset(map(canonicalize_name, entry.dependencies))
            spec.selection.edits.append(DependencyEdit(entry.package.releases(place), names))
    _metadata(tables, spec, interpreter)


def _entries(tables: Sequence[Table], key: str, shape: type[list[T]]) -> Iterator[tuple[T, Place]]:
    for table in tables:
        for entry in table.get(key, shape) or ():
            is_quoted = isinstance(entry, str) and f'"{entry}"' in table.text
            yield entry, table.place(f'"{entry}"' if is_quoted else key)


def _read_limit(text: str, place: Place, spec: Specification) -> None:
    lines = [(place.line or 1, text)]
    RequirementsReader(spec).read_lines(spec.root / place.source, lines, constraints=True)


def _overrides(
    tables: Sequence[Table],
    spec: Specification,
    interpreter: Interpreter,
    tools: Sequence[ProjectSources],
) -> None:
    entries = list(_entries(tables, "override-dependencies", list[str | _Scoped]))
    with spec.reading_overrides() as overrides:
        for entry, place in entries:
            if isinstance(entry, str):
                _read_limit(with_urls(entry, tools), place, overrides)
    stated = [each.requirement for each in overrides.constraints]
    stated += [link.requirement for link in overrides.links]
    named = {each.name for each in stated}
    # An override replaces the marker too, so `torch; sys_platform == "never"` drops torch.
    for name in sorted(named - {each.name for each in stated if interpreter.applies(each)}):
        spec.selection.exclude(name)
    for entry, place in entries:
        if isinstance(entry, str):
            continue
        added = tuple(_parsed(text, place) for text in entry.dependencies)
        for each in added:
            if each.url or each.name in named:
                cause = f"lockgen cannot override {each.name} for {entry.package.name} alone"
                raise BadInput(cause, "keep one override of it, for every package", place=place)
        names = frozenset(each.name for each in added)
        edit = DependencyEdit(entry.package.releases(place), names, added)
        # Edits apply in turn, so the one for a single version goes last.
        edits = spec.selection.edits
        edits.insert(len(edits) if entry.package.version else 0, edit)


def _metadata(tables: Sequence[Table], spec: Specification, interpreter: Interpreter) -> None:
    entries = _entries(tables, "dependency-metadata", list[_Metadata])
    # The first match counts, so those for a single version go first.
    for entry, place in sorted(entries, key=lambda pair: pair[0].version is None):
        requires = [_parsed(text, place) for text in entry.requires_dist]
        spec.selection.metadata.setdefault(entry.releases(place), requires)
        if not interpreter.supports(entry.requires_python):
            others = f"!={entry.version}" if entry.version else "<0"
            spec.constraints.append(UserRequirement(_parsed(entry.name + others, place), place))


def _parsed(text: str, place: Place) -> Requirement:
    try:
        return parse_requirement(text)
    except ValueError as error:
        raise BadInput(str(error), place=place) from error
