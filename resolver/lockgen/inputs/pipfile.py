"""Pipenv's `Pipfile`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec
from packaging.markers import default_environment
from packaging.utils import canonicalize_name

from lockgen.inputs.project_sources import ProjectSources
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.specification import Specification, require_python
from lockgen.inputs.tables import Table
from lockgen.inputs.tool_selection import apply_pipenv_selection
from lockgen.model.errors import Place
from lockgen.model.requirements import with_extras
from lockgen.system.documents import Document, line_of
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter

_NOT_PACKAGES = ("source", "requires", "scripts", "pipenv")
_OTHER_VERSION_CONTROL = ("hg", "svn", "bzr")


class _Source(msgspec.Struct):
    name: str
    url: str


def read_pipfile(
    path: Path, spec: Specification, interpreter: Interpreter, groups: Collection[str]
) -> list[str]:
    """Gives those of `groups` that it has. `dev` stands for `dev-packages`."""
    document = Document(path)
    data, sources = document.data, ProjectSources()
    urls = {each.name: each.url for each in document.convert(data.get("source", []), list[_Source])}
    sources.index_url = next(iter(urls.values()), None)
    requires = document.convert(data.get("requires", {}), dict[str, str])
    for key in sorted(requires.keys() & {"python_version", "python_full_version"}):
        minor = ".".join(requires[key].split(".")[:2])
        require_python(f"=={minor}.*", interpreter, Place(path, line_of(document.text, key)))
    whole = Table(data, Place(relative(path, spec.root), 1), document.text)
    apply_pipenv_selection(whole.under("pipenv"), spec)
    tables = {key.removesuffix("-packages"): key for key in data if key not in _NOT_PACKAGES}
    found, lines = [name for name in groups if name in tables], []
    for table in ("packages", *(tables[name] for name in found)):
        entries = document.convert(data.get(table, {}), dict[str, str | dict[str, Any]])
        spec.budget.expect_lines(len(entries), Place(path))
        for name, entry in entries.items():
            details = {"version": entry} if isinstance(entry, str) else entry
            if (index := details.get("index")) and index not in urls:
                raise document.error(
                    name, f"{name} is to come from '{index}', which no [[source]] defines"
                )
            if details.keys() & _OTHER_VERSION_CONTROL:
                raise document.error(name, f"{name} is to come from a repository that is not git")
            if index:
                sources.bound[canonicalize_name(name)] = urls[index]
            lines.append((line_of(document.text, name), _line(name, details)))
    spec.add_sources(sources, path.parent)
    RequirementsReader(spec, path.parent).read_lines(path, lines)
    return found


def _line(name: str, details: dict[str, Any]) -> str:
    extras = details.get("extras", ())
    if path := details.get("path"):
        option = "-e " if details.get("editable") else ""
        return option + with_extras(f"./{path}", extras)
    markers = [f"{key} {details[key]}" for key in default_environment() if key in details]
    markers += [f"({details['markers']})"] if "markers" in details else []
    wanted = str(details.get("version", "*"))
    if git := details.get("git"):
        reference = f"@{details['ref']}" if "ref" in details else ""
        inside = f"#subdirectory={details['subdirectory']}" if "subdirectory" in details else ""
        wanted = f" @ git+{git.removeprefix('git+')}{reference}{inside}"
    elif "file" in details:
        wanted = f" @ {details['file']}"
    elif wanted[:1].isdigit():
        wanted = f"=={wanted}"
    line = with_extras(name, extras) + ("" if wanted == "*" else wanted)
    return f"{line} ; {' and '.join(markers)}" if markers else line
