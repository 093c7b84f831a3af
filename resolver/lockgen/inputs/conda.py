"""The `pip:` part of a conda `environment.yml`."""

from pathlib import Path

import yaml

from lockgen.inputs.requirements_file import RequirementsReader, logical_lines
from lockgen.inputs.wishes import Wishes, portable
from lockgen.values.documents import read_text
from lockgen.values.errors import BadInput
from lockgen.values.text import counted, one_line


def read_environment(path: Path, wishes: Wishes) -> None:
    source = portable(path)
    try:
        root = yaml.compose(read_text(path), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = one_line(str(getattr(error, "problem", error)))
        raise BadInput(
            f"{source}:{mark.line + 1 if mark else 1}: not valid YAML: {cause}"
        ) from error
    dependencies = _list_under("dependencies", root)
    entries = [entry for dependency in dependencies for entry in _list_under("pip", dependency)]
    if not entries:
        raise BadInput(f"{source}:1: it has no `pip:` list", "lockgen does not lock conda packages")
    lines = []
    for entry in entries:
        number = entry.start_mark.line + 1
        if isinstance(entry, yaml.ScalarNode):
            lines += [(number, line) for _, line in logical_lines(entry.value)]
        else:
            wishes.problems.append(BadInput(f"{source}:{number}: not a requirement; quote it"))
    RequirementsReader(wishes).read_lines(path, lines)
    if others := sum(isinstance(dependency, yaml.ScalarNode) for dependency in dependencies):
        wishes.notes.append(f"{source}: {counted(others, 'conda package')} not locked, only `pip:`")


def _list_under(key: str, node: yaml.Node | None) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    lists = [value for name, value in pairs if name.value == key]
    return [item for each in lists if isinstance(each, yaml.SequenceNode) for item in each.value]
