"""Lines that pip could not install, in a list that lockgen found by itself.

Such a list is often a freeze of somebody's whole machine, or was written from memory.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lockgen.inputs.links import Link
from lockgen.inputs.specification import Specification
from lockgen.model.requirements import UserRequirement, under_name
from lockgen.model.schema import Strict
from lockgen.rules.standard_library import lack_in_python, standard_modules
from lockgen.system.documents import Document, knowledge_path
from lockgen.system.locations import local_path
from lockgen.targets.interpreter import Interpreter


class _Leftovers(Strict, frozen=True, rename="kebab"):
    left_out: dict[str, list[str]]
    instead: dict[str, str]


def drop_leftovers(
    spec: Specification,
    interpreter: Interpreter,
    lists: Sequence[Path],
    requirements_before: int,
    links_before: int,
) -> None:
    """Among the requirements and links that `lists` added. Each change is noted."""
    spec.links[links_before:] = [
        link for link in spec.links[links_before:] if _is_needed(link, spec, lists)
    ]
    mended = (_mended(each, spec, interpreter) for each in spec.requirements[requirements_before:])
    spec.requirements[requirements_before:] = [each for each in mended if each]


def _is_needed(link: Link, spec: Specification, lists: Sequence[Path]) -> bool:
    path, name = local_path(link.location), link.requirement.name
    if path and not (spec.root / path).exists() and link.named:
        spec.notes.append(f"{link.place}: {name} was built on another machine, so it is not pinned")
        spec.requirements.append(UserRequirement(link.requirement, link.place))
        return False
    if path:
        projects = {
            each.parent.resolve() for each in lists if each.suffix in (".toml", ".py", ".cfg")
        }
        # The project's own list has been read, and `lockgen sync` installs the project.
        return bool(link.requirement.extras) or (spec.root / path).resolve() not in projects
    ranges = (e for e in spec.requirements if e.name == name and e.requirement.specifier)
    if link.named and (
        own := next((e for e in ranges if e.place.source != link.place.source), None)
    ):
        spec.notes.append(f"{link.place}: this URL is not used, since {own.place} asks for {own}")
        return False
    return True


def _mended(
    stated: UserRequirement, spec: Specification, interpreter: Interpreter
) -> UserRequirement | None:
    name, known = stated.name, _leftovers()
    if other := known.instead.get(name):
        spec.notes.append(f"{stated.place}: {name} is a module, so {other} was locked")
        return UserRequirement(under_name(stated.requirement, other), stated.place)
    cause = next((cause for cause, names in known.left_out.items() if name in names), None)
    change = lack_in_python(name, interpreter.version)
    if name in standard_modules() and not (change and change.kind == "added"):
        cause = "is a module of Python's own"
    if cause is None:
        return stated
    if interpreter.applies(stated.requirement):
        spec.notes.append(f"{stated.place}: {name} {cause}, so it was left out")
    return None


@cache
def _leftovers() -> _Leftovers:
    document = Document(knowledge_path("leftovers.toml"))
    return document.convert(document.data, _Leftovers)
