"""The `pip:` part of a conda `environment.yml`."""

import re
from pathlib import Path

import yaml

from lockgen.inputs.requirements_file import RequirementsReader, logical_lines
from lockgen.inputs.specification import Specification, require_python
from lockgen.model.errors import BadInput, Place
from lockgen.model.text import counted, one_line
from lockgen.system.documents import read_text
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter


def read_environment(path: Path, spec: Specification, interpreter: Interpreter) -> None:
    source = relative(path, spec.root)
    try:
        root = yaml.compose(read_text(path), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = one_line(str(getattr(error, "problem", error)))
        raise BadInput(
            f"not valid YAML: {cause}", place=Place(source, mark.line + 1 if mark else 1)
        ) from error
    dependencies = _list_under("dependencies", root)
    entries = [entry for dependency in dependencies for entry in _list_under("pip", dependency)]
    if not entries:
        raise BadInput(
            "it has no `pip:` list", "lockgen does not lock conda packages", place=Place(source, 1)
        )
    for dependency in dependencies:
        if isinstance(dependency, yaml.ScalarNode):
            place = Place(source, dependency.start_mark.line + 1)
            require_python(_python_range(dependency.value), interpreter, place)
    lines = []
    for entry in entries:
        number = entry.start_mark.line + 1
        if isinstance(entry, yaml.ScalarNode):
            lines += [(number, line) for _, line in logical_lines(entry.value)]
        else:
            spec.problems.append(
                BadInput("not a requirement; quote it", place=Place(source, number))
            )
    RequirementsReader(spec).read_lines(path, lines)
    if others := sum(isinstance(dependency, yaml.ScalarNode) for dependency in dependencies):
        spec.notes.append(f"{source}: {counted(others, 'conda package')} not locked, only `pip:`")


def _list_under(key: str, node: yaml.Node | None) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    lists = [value for name, value in pairs if name.value == key]
    return [item for each in lists if isinstance(each, yaml.SequenceNode) for item in each.value]


def _python_range(text: str) -> str | None:
    """An exact patch, as `conda env export` writes it, stands for its whole minor."""
    found = re.fullmatch(r"(?:[\w-]+::)?python(?![\w-])\s*(.+)", text.strip())
    if found is None:
        return None
    if exact := re.match(r"=*\s*(\d+(?:\.\d+)?)", found[1]):
        return f"=={exact[1]}.*"
    return found[1].replace(" ", "")
