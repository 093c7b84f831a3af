"""A conda `environment.yml`: its `pip:` list, and its conda packages or just their pins."""

from pathlib import Path

import yaml

from lockgen.inputs.conda_pins import add_conda_pin
from lockgen.inputs.requirements_file import RequirementsReader, logical_lines
from lockgen.inputs.specification import Specification
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import UserRequirement
from lockgen.model.text import counted, one_line
from lockgen.system.documents import MAX_SETTINGS_BYTES, read_text
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter

# mamba's way to list a package for some systems only.
_ON_LINUX = ("sel(linux)", "sel(unix)")
_PUBLIC_CHANNELS = {
    *("defaults", "nodefaults", "anaconda", "conda-forge", "bioconda"),
    *("pytorch", "nvidia", "pyg", "huggingface"),
}


def read_environment(
    path: Path,
    spec: Specification,
    interpreter: Interpreter,
    *,
    asks: bool = False,
    is_only_input: bool = False,
) -> None:
    """`asks` locks the conda packages' equivalents too, as a lone file without `pip:` does."""
    source = relative(path, spec.root)

    def place_of(node: yaml.Node) -> Place:
        return Place(source, node.start_mark.line + 1)

    document = _composed(path, source)
    channels = {str(each.value) for each in _list_under("channels", document)}
    spec.has_own_channels |= not channels <= _PUBLIC_CHANNELS
    dependencies = _list_under("dependencies", document)
    entries = [entry for dependency in dependencies for entry in _list_under("pip", dependency)]
    asks = asks or (is_only_input and not entries)
    selected = [node for each in dependencies for key in _ON_LINUX for node in _under(key, each)]
    packages = [node for node in (*dependencies, *selected) if isinstance(node, yaml.ScalarNode)]
    packages = [node for node in packages if node.value]
    earlier_limits = len(spec.constraints)
    for package in packages:
        add_conda_pin(package.value, place_of(package), spec, interpreter, asks=asks)
    condas_limits, earlier = spec.constraints[earlier_limits:], len(spec.requirements)
    lines = []
    for entry in entries:
        if isinstance(entry, yaml.ScalarNode):
            lines += [(entry.start_mark.line + 1, line) for _, line in logical_lines(entry.value)]
        else:
            spec.problems.append(BadInput("not a requirement; quote it", place=place_of(entry)))
    RequirementsReader(spec, path.parent).read_lines(path, lines)
    for limit in condas_limits:
        if any(_replaces(each, limit) for each in spec.requirements[earlier:]):
            spec.constraints.remove(limit)
    if packages and not asks:
        spec.notes.append(
            f"{source}: its {counted(len(packages), 'conda package')} only limit versions, "
            "and are locked where a pip requirement needs them"
        )


def _replaces(line: UserRequirement, limit: UserRequirement) -> bool:
    """conda runs pip last, so a `pip:` line wins over a pin that it contradicts."""
    both = line.requirement.specifier & limit.requirement.specifier
    return line.name == limit.name and both.is_unsatisfiable()


def _composed(path: Path, source: str) -> yaml.Node | None:
    try:
        root: yaml.Node | None = yaml.compose(read_text(path, MAX_SETTINGS_BYTES), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = one_line(str(getattr(error, "problem", error)))
        raise BadInput(
            f"not valid YAML: {cause}", place=Place(source, mark.line + 1 if mark else 1)
        ) from error
    return root


def _under(key: str, node: yaml.Node | None) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return [value for name, value in pairs if name.value == key]


def _list_under(key: str, node: yaml.Node | None) -> list[yaml.Node]:
    lists = [each for each in _under(key, node) if isinstance(each, yaml.SequenceNode)]
    return [item for each in lists for item in each.value]
