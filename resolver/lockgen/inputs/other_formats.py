"""Files that are mistaken for requirements, each with what to do instead."""

import re
from pathlib import Path

from lockgen.model.errors import BadInput, Place

_LOCKS = {"uv.lock": "uv", "poetry.lock": "Poetry", "pdm.lock": "PDM"}
_TABLES = {
    r"Package +Version\b.*\s*\n-+ +-+": "the table that `pip list` prints",
    r"# packages in environment at ": "the table that `conda list` prints",
}


def refuse_other_formats(path: Path, name: str) -> None:
    if tool := _LOCKS.get(path.name) or (path.name.startswith("pylock.") and "another tool"):
        raise BadInput(
            f"this is {tool}'s lock, not a list of requirements",
            f"judge it with `lockgen check {name}`, or start from its pins with "
            f"`lockgen pyproject.toml --seed {name}`",
            place=Place(name),
        )
    if path.name == "Pipfile.lock":
        hint = "give the Pipfile, or the output of `pipenv requirements`"
        raise BadInput("this is Pipenv's lock", hint, place=Place(name))
    if path.name == "lockgen.json":
        hint = f"write it again with `lockgen -o {Path(name).parent}`"
        raise BadInput("this is a lock's own record", hint, place=Place(name))


def refuse_tables(text: str, path: Path) -> None:
    for pattern, what in _TABLES.items():
        if re.search(rf"(?m)^{pattern}", text[:2000]):
            hint = "save `pip list --format=freeze` instead"
            raise BadInput(f"this is {what}, not a list of requirements", hint, place=Place(path))
