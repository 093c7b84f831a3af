"""`[tool.poetry]`. poetry-core reads the version syntax, and nothing of the project is run."""

import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import Version
from poetry.core.constraints.version import VersionConstraint, VersionUnion, parse_constraint
from poetry.core.factory import Factory

from lockgen.inputs.project_sources import ProjectSources
from lockgen.inputs.uv_settings import Source
from lockgen.model.declarations import Declaration, under_conditions
from lockgen.model.requirements import parse_requirement, requirement_name, with_extras
from lockgen.targets.interpreter import Interpreter

_PLACE_KEYS = {"git", "rev", "tag", "branch", "url", "path", "file", "subdirectory"}
_Entry = str | dict[str, Any] | list[dict[str, Any]]


class _Source(msgspec.Struct):
    name: str
    url: str | None = None
    priority: str = "primary"
    secondary: bool = False


class _Group(msgspec.Struct, rename="kebab"):
    dependencies: dict[str, _Entry] = {}
    include_groups: list[str] = []


class PoetrySettings(msgspec.Struct, rename="kebab"):
    name: str | None = None
    version: str | None = None
    dependencies: dict[str, _Entry] = {}
    dev_dependencies: dict[str, _Entry] = {}
    group: dict[str, _Group] = {}
    extras: dict[str, list[str]] = {}
    source: list[_Source] = []

    def declaration(self) -> Declaration:
        requires = []
        for name, table in _entries(self.dependencies):
            members = (
                e for e, names in self.extras.items() if name in map(requirement_name, names)
            )
            extras = list(members) if table.get("optional") else [""]
            requires += [under_conditions(_requirement(name, table), extra) for extra in extras]
        python = self.dependencies.get("python")
        return Declaration(
            tuple(requires),
            tuple(self.extras),
            _python_range(python) if isinstance(python, str) else None,
            name=self.name,
            version=self.version,
        )

    def prereleases(self) -> dict[str, bool | None]:
        tables = [self.dependencies, self.dev_dependencies]
        tables += [group.dependencies for group in self.group.values()]
        return {
            name: bool(table["allow-prereleases"])
            for each in tables
            for name, table in _entries(each)
            if "allow-prereleases" in table
        }

    def source_urls(self) -> dict[str, str]:
        return {source.name.lower(): source.url for source in self.source if source.url}

    def groups(self) -> dict[str, list[Any]]:
        """As `[dependency-groups]` would have them."""
        groups: dict[str, list[Any]] = {}
        legacy = {"dev": _Group(self.dev_dependencies)} if self.dev_dependencies else {}
        for name, group in (*legacy.items(), *self.group.items()):
            members = groups.setdefault(name, [])
            members += [_requirement(*entry) for entry in _entries(group.dependencies)]
            members += [{"include-group": other} for other in group.include_groups]
        return groups

    def sources(self, interpreter: Interpreter, folder: Path | None) -> ProjectSources:
        sources = ProjectSources()
        later = ("supplemental", "secondary")
        sources.after = [
            s.url for s in self.source if s.url and (s.priority in later or s.secondary)
        ]
        primary = [
            s.url for s in self.source if s.priority in ("primary", "default") and not s.secondary
        ]
        # One primary source turns the default index off, unless that is listed too.
        named = [url for url in primary if url]
        sources.index_url = named.pop() if named and None not in primary else None
        sources.before = named
        urls = {"pypi": None} | {source.name.lower(): source.url for source in self.source}
        tables = [self.dependencies, self.dev_dependencies]
        tables += [group.dependencies for group in self.group.values()]
        for name, table in (entry for each in tables for entry in _entries(each)):
            if not interpreter.applies(parse_requirement(_requirement(name, table))):
                continue
            if source := table.get("source"):
                if source.lower() not in urls:
                    raise ValueError(
                        f"{name} is to come from the source '{source}', which is not defined"
                    )
                sources.bound[name] = urls[source.lower()]
            elif location := _location(table, folder):
                sources.urls[name] = location
        return sources


def loose_requirements(dependencies: Mapping[str, _Entry]) -> Iterator[str]:
    """Any version will do where pip cannot express the range."""
    for name, table in _entries(dependencies):
        try:
            yield _requirement(name, table)
        except ValueError:
            yield _requirement(name, {**table, "version": "*"})


def _entries(dependencies: Mapping[str, _Entry]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, entry in dependencies.items():
        if name == "python":
            continue
        for each in entry if isinstance(entry, list) else [entry]:
            yield canonicalize_name(name), {"version": each} if isinstance(each, str) else each


def _requirement(name: str, table: Mapping[str, Any]) -> str:
    """Without its URL, which `sources` gives."""
    plain = {key: value for key, value in table.items() if key not in _PLACE_KEYS}
    try:
        dependency = Factory.create_dependency(name, plain)
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"'{name}' is not a dependency that Poetry accepts: {error}") from error
    versions = _specifier(dependency.constraint)
    if versions is None:
        raise ValueError(
            f"'{name}' has a choice of ranges that pip cannot express; write one range"
        )
    marker = "" if dependency.marker.is_any() else str(dependency.marker)
    return under_conditions(with_extras(name, dependency.extras) + versions, marker=marker)


def _location(table: Mapping[str, Any], folder: Path | None) -> str | None:
    fields = {key: value for key, value in table.items() if key in _PLACE_KEYS}
    if "file" in fields:
        fields["path"] = fields.pop("file")
    if scp := re.fullmatch(r"([\w.-]+@[\w.-]+):(?!//)(.+)", fields.get("git", "")):
        fields["git"] = f"ssh://{scp[1]}/{scp[2]}"
    return msgspec.convert(fields, Source).location(folder)


def _python_range(text: str) -> str:
    constraint = parse_constraint(text)
    if re.fullmatch(r"\d+\.\d+", str(constraint)):
        return f"=={constraint}.*"
    # Only a choice such as `~2.7 || ^3.6` has no specifier, and its last part is what matters.
    choices = (constraint, constraint.flatten()[-1])
    return next(found for each in choices if (found := _specifier(each)) is not None)


def _specifier(constraint: VersionConstraint) -> str | None:
    """None where the gaps in a union are more than whole series."""
    if constraint.is_any():
        return ""
    parts = [str(each) for each in constraint.flatten()]
    if not isinstance(constraint, VersionUnion) or "||" not in str(constraint):
        text = str(constraint)
        return f"=={text}" if text[0].isdigit() else text
    ranges = constraint.ranges
    bounds = [bound for bound in parts[0].split(",") if bound[0] == ">"]
    bounds += [bound for bound in parts[-1].split(",") if bound[0] == "<"]
    for below, above in itertools.pairwise(ranges):
        if below.max is None or above.min is None:
            return None
        if below.max == above.min:
            bounds.append(f"!={below.max}")
            continue
        start, end = (Version(str(edge)).release for edge in (below.max, above.min))
        width = max(
            len(re.sub(r"(\.0)+$", "", ".".join(map(str, e))).split(".")) for e in (start, end)
        )
        start, end = ((*edge, *[0] * width)[:width] for edge in (start, end))
        if start[:-1] != end[:-1] or below.include_max or not above.include_min:
            return None
        series = (".".join(map(str, (*start[:-1], last))) for last in range(start[-1], end[-1]))
        bounds += [f"!={each}.*" for each in series]
    return ",".join(bounds)
