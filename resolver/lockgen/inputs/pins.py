"""Reading a freeze, a compiled requirements file or another tool's lock as a list of versions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import msgspec

from lockgen.inputs.requirements_file import logical_lines, without_options
from lockgen.model.declarations import under_conditions
from lockgen.model.errors import BadInput, Place, combined
from lockgen.model.requirements import UserRequirement, exact_version, parse_requirement
from lockgen.system.documents import Document, read_text

_TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")


@dataclass
class Pins:
    exact: list[UserRequirement] = field(default_factory=list)
    other: list[UserRequirement] = field(default_factory=list)
    """Named, but with a range or a URL that shows no version."""


class _LockedPackage(msgspec.Struct, rename="kebab"):
    name: str
    version: str | None = None
    marker: str | None = None
    markers: str | dict[str, str] | None = None
    resolution_markers: list[str] = []


def read_pins(path: Path) -> Pins:
    pins, problems = Pins(), []
    is_toml = path.name in _TOML_LOCKS or path.suffix == ".toml"
    for number, line in _toml_lines(path) if is_toml else logical_lines(read_text(path)):
        if re.match(r"-|[\w+]+://|\.", line):
            continue
        try:
            requirement = parse_requirement(without_options(line))
            if wheel := re.search(r"/[\w.]+-([\w.+!]+)-[^/]+\.whl", unquote(requirement.url or "")):
                requirement = parse_requirement(f"{requirement.name}=={wheel[1]}")
        except ValueError as error:
            problems.append(BadInput(str(error), place=Place(path, number)))
            continue
        group = pins.exact if exact_version(requirement.specifier) else pins.other
        group.append(UserRequirement(requirement, Place(path, number)))
    if problems:
        raise combined(problems)
    return pins


def _toml_lines(path: Path) -> Iterator[tuple[int, str]]:
    document = Document(path)
    tables = document.data.get("package") or document.data.get("packages", [])
    for package in document.convert(tables, list[_LockedPackage]):
        marker = package.marker or package.markers
        markers = list(marker.values()) if isinstance(marker, dict) else [marker] if marker else []
        condition = " or ".join(f"({each})" for each in markers or package.resolution_markers)
        pin = f"{package.name}=={package.version}" if package.version else package.name
        entry = re.search(rf'^name = "{re.escape(package.name)}"', document.text, re.MULTILINE)
        line = document.text.count("\n", 0, entry.start()) + 1 if entry else 1
        yield line, under_conditions(pin, marker=condition)
