"""A script's inline metadata (PEP 723)."""

import re
import tomllib
from pathlib import Path

import msgspec

from lockgen.inputs import uv_configuration
from lockgen.inputs.project_sources import with_urls
from lockgen.inputs.pyproject import Pyproject
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.specification import Specification, require_python
from lockgen.inputs.tables import Table
from lockgen.inputs.tool_selection import apply_pdm_selection
from lockgen.inputs.uv_dependencies import apply_uv_dependencies
from lockgen.inputs.uv_selection import apply_uv_selection, with_pip_tables, without_unused_sources
from lockgen.model.errors import BadInput, Place
from lockgen.system.documents import MAX_SETTINGS_BYTES, read_text
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter

CODE_HINT = "code in the project is read without being named, and --probe runs it"
_BLOCK = re.compile(r"(?m)^# /// script *\n((?:#(?! /// *$)(?: .*)?\n)++)# /// *$")


class _Inline(Pyproject, rename="kebab"):
    dependencies: tuple[str, ...] = ()
    requires_python: str | None = None


def read_script(path: Path, spec: Specification, interpreter: Interpreter) -> None:
    place, table = _block(path, spec.root)
    own = table.under("tool", "uv")
    around = uv_configuration.from_files(path.parent, spec.root)
    settings = with_pip_tables([*uv_configuration.from_variables(), own, *around], pip_first=False)
    try:
        inline = msgspec.convert(table.data, _Inline)
        inline.tool.uv = without_unused_sources(inline.tool.uv, settings)
        tools = inline.sources(None, set(), interpreter, path.parent)
    except ValueError as error:
        raise BadInput(f"its inline metadata is not valid: {error}", place=place) from error
    require_python(inline.requires_python, interpreter, place)
    for sources in tools:
        spec.add_sources(sources, path.parent)
    spec.budget.expect_lines(len(inline.dependencies), place)
    lines = ((table.place(each).line or 1, with_urls(each, tools)) for each in inline.dependencies)
    RequirementsReader(spec).read_lines(path, lines)
    # A script is not part of the project around it, whose constraints therefore do not count.
    apply_uv_dependencies([own], spec, interpreter, tools)
    apply_uv_selection(settings, spec)
    apply_pdm_selection(table, path, spec)


def _block(path: Path, root: Path) -> tuple[Place, Table]:
    text, name = re.sub(r"\r\n?", "\n", read_text(path)), relative(path, root)
    block = _BLOCK.search(text)
    if block is None:
        cause = f"{name} is code, not requirements: it has no `# /// script` block"
        raise BadInput(cause, CODE_HINT)
    line = text.count("\n", 0, block.start()) + 1
    place = Place(name, line)
    if len(block[1]) > MAX_SETTINGS_BYTES:
        limit = f"{MAX_SETTINGS_BYTES // 2**20} MB"
        raise BadInput(f"its inline metadata is larger than the limit of {limit}", place=place)
    toml = re.sub(r"(?m)^# ?", "", block[1])
    try:
        return place, Table(tomllib.loads(toml), Place(name, line + 1), toml)
    except ValueError as error:
        raise BadInput(f"its inline metadata is not valid: {error}", place=place) from error
