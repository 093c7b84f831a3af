"""The packages that a uv, Poetry, PDM or pylock file installs on one target.

These locks cover every platform. Some put a marker on each package, and others only on the
dependencies that lead to it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lockgen.inputs.pyproject import Pyproject
from lockgen.model.errors import Place
from lockgen.model.requirements import parse_requirement
from lockgen.model.text import listed
from lockgen.system.documents import MAX_INPUT_BYTES, Document, subject_of
from lockgen.targets.interpreter import Interpreter


class _UvEdge(msgspec.Struct, frozen=True):
    name: str
    version: str | None = None
    extra: tuple[str, ...] = ()
    marker: str | None = None


class _Package(msgspec.Struct, rename="kebab", eq=False):
    name: str
    version: str | None = None
    source: dict[str, Any] = {}
    marker: str | None = None
    markers: str | dict[str, str] | None = None
    resolution_markers: list[str] = []
    dependencies: Any = None
    optional_dependencies: dict[str, list[_UvEdge]] = {}
    dev_dependencies: dict[str, list[_UvEdge]] = {}

    @property
    def is_project(self) -> bool:
        return not self.source.keys().isdisjoint({"virtual", "editable"})


def locked_packages(
    path: Path, interpreter: Interpreter, selected: Collection[str], notes: list[str]
) -> list[tuple[Place, str]]:
    """Each as a requirement. What was left unchecked is added to `notes`."""
    document = Document(path, MAX_INPUT_BYTES)
    data = document.data
    packages = document.convert(data.get("package") or data.get("packages", []), list[_Package])
    metadata = document.convert(data.get("metadata", {}), dict[str, Any])
    try:
        if any(package.is_project for package in packages):
            installed = _walk_uv(document, packages, interpreter, selected, notes)
        else:
            installed = [each for each in packages if _has_a_true_marker(each, interpreter)]
            if str(metadata.get("lock-version", "9")) < "2.1":
                installed = _walk_poetry(path, installed, interpreter)
    except ValueError as error:
        raise document.error(subject_of(error), str(error)) from error
    lines = []
    for package in (each for each in installed if not each.is_project):
        version = rf'\r?\nversion = "{re.escape(package.version)}"' if package.version else ""
        entry = re.search(rf'^name = "{re.escape(package.name)}"{version}', document.text, re.M)
        line = document.text.count("\n", 0, entry.start()) + 1 if entry else 1
        pin = f"{package.name}=={package.version}" if package.version else package.name
        lines.append((Place(path, line), pin))
    return lines


def _holds(marker: str | None, interpreter: Interpreter, on: Collection[str] | None = None) -> bool:
    """`on` are the extras and groups that count as chosen. None chooses all."""

    def verdict(test: re.Match[str]) -> str:
        is_on = on is None or (test["compared"] or test["member"]) in on
        negated = test["operator"] == "!=" or bool(test["not"])
        return 'os_name == "posix"' if is_on != negated else 'os_name != "posix"'

    # One marker may test several extras at once, which packaging cannot evaluate.
    plain = re.sub(
        r"""extra\s*(?P<operator>[=!]=)\s*['"](?P<compared>[^'"]*)['"]"""
        r"""|['"](?P<member>[^'"]*)['"]\s+(?P<not>not\s+)?in\s+(extras|dependency_groups)""",
        verdict,
        marker or "",
    )
    return not plain or interpreter.applies(parse_requirement(f"package; {plain}"))


def _has_a_true_marker(package: _Package, interpreter: Interpreter) -> bool:
    marker = package.marker or package.markers
    markers = list(marker.values()) if isinstance(marker, dict) else [marker] if marker else []
    markers = markers or package.resolution_markers
    choices = [None, ()] if markers else [None]
    return any(_holds(each, interpreter, on) for each in markers or [""] for on in choices)


def _walk_uv(
    document: Document,
    packages: Sequence[_Package],
    interpreter: Interpreter,
    selected: Collection[str],
    notes: list[str],
) -> list[_Package]:
    conflicts = document.convert(document.data.get("conflicts", []), list[list[dict[str, str]]])
    off, on = set(), set()
    for member in (member for conflict in conflicts for member in conflict):
        owner = member.get("package", "")
        for kind in member.keys() & {"extra", "group"}:
            if member[kind] in selected:
                on.add(f"{kind}-{len(owner)}-{owner}-{member[kind]}")
            else:
                off.add(member[kind])
    if off:
        notes.append(
            f"{listed(sorted(off))} conflict, so name one with --extra or --group to check it"
        )
    reached: dict[_Package, set[str]] = {}
    pending = [
        (package, extra)
        for package in packages
        if package.is_project
        for extra in {"", *package.optional_dependencies, *package.dev_dependencies} - off
    ]
    while pending:
        package, extra = pending.pop()
        if extra in reached.setdefault(package, set()):
            continue
        reached[package].add(extra)
        edges = document.convert(package.dependencies or [], list[_UvEdge])
        if extra:
            edges = package.optional_dependencies.get(extra, []) + package.dev_dependencies.get(
                extra, []
            )
        for edge in (each for each in edges if _holds(each.marker, interpreter, on)):
            found = (
                p for p in packages if p.name == edge.name and edge.version in (None, p.version)
            )
            pending += [(each, extra) for each in found for extra in ("", *edge.extra)]
    return [package for package in packages if package in reached]


def _walk_poetry(
    path: Path, packages: Sequence[_Package], interpreter: Interpreter
) -> list[_Package]:
    """Before format 2.1 the lock does not name the project's own dependencies."""
    by_name: defaultdict[str, list[_Package]] = defaultdict(list)
    for package in packages:
        by_name[canonicalize_name(package.name)].append(package)
    edges = {package: _poetry_edges(package.dependencies or {}) for package in packages}
    needed = {edge.name for each in edges.values() for edge in each}
    pending = [parse_requirement(name) for name in by_name if name not in needed]
    if (project := path.with_name("pyproject.toml")).is_file():
        document = Document(project)
        if poetry := document.convert(document.data, Pyproject).poetry:
            tables = (
                poetry.dependencies,
                poetry.dev_dependencies,
                *(g.dependencies for g in poetry.group.values()),
            )
            own = [edge for table in tables for edge in _poetry_edges(table)]
            pending = own + [
                each for each in pending if each.name not in {edge.name for edge in own}
            ]
    reached: set[_Package] = set()
    while pending:
        edge = pending.pop()
        if _holds(str(edge.marker or ""), interpreter):
            fitting = (
                p for p in by_name[edge.name] if edge.specifier.contains(p.version or "0", True)
            )
            for package in set(fitting) - reached:
                reached.add(package)
                pending += edges[package]
    return [package for package in packages if package in reached]


def _poetry_edges(table: Mapping[str, Any]) -> list[Requirement]:
    # Imported late, since poetry-core is slow to load.
    from lockgen.inputs.poetry import loose_requirements

    return list(map(parse_requirement, loose_requirements(table)))
