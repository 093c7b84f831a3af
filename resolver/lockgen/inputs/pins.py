"""Reading the output of `pip freeze`, pip-compile or uv as a list of versions."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from lockgen.inputs.requirements_file import logical_lines, without_options
from lockgen.values.documents import read_text
from lockgen.values.errors import BadInput
from lockgen.values.requirements import Demand, exact_version, parse_requirement
from lockgen.values.text import without_credentials


@dataclass
class Pins:
    exact: list[Demand] = field(default_factory=list)
    other: list[Demand] = field(default_factory=list)
    """Named, but with a range or a URL that shows no version."""


def read_pins(path: Path) -> Pins:
    pins, problems = Pins(), []
    for number, line in logical_lines(read_text(path)):
        if re.match(r"-|[\w+]+://|\.", line):
            continue
        try:
            requirement = parse_requirement(without_options(line))
            if wheel := re.search(r"/[\w.]+-([\w.+!]+)-[^/]+\.whl", unquote(requirement.url or "")):
                requirement = parse_requirement(f"{requirement.name}=={wheel[1]}")
        except ValueError as error:
            problems.append(BadInput(f"{path}:{number}: {without_credentials(str(error))}"))
            continue
        group = pins.exact if exact_version(requirement.specifier) else pins.other
        group.append(Demand(requirement, str(path), number))
    if problems:
        raise BadInput.gathering(problems)
    return pins
