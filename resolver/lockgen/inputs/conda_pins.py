"""conda's pins, as constraints on the index's packages."""

import re
from contextlib import suppress
from functools import cache
from itertools import product

from packaging.specifiers import InvalidSpecifier, Specifier, SpecifierSet
from packaging.utils import canonicalize_name
from rattler import MatchSpec
from rattler.exceptions import InvalidMatchSpecError

from lockgen.inputs.selection import Alternatives
from lockgen.inputs.specification import Specification, require_python
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.model.schema import Strict
from lockgen.model.secrets import redacted
from lockgen.rules.modules import is_known_distribution
from lockgen.system.documents import Document, knowledge_path
from lockgen.targets.interpreter import Interpreter

_PACKAGE_FILE = re.compile(r".*/([^/]+)-([^/-]+)-[^/-]+\.(?:conda|tar\.bz2)(?:#.*)?")
_MAX_ALTERNATIVES = 100


class _Names(Strict, frozen=True, rename="kebab"):
    unrelated: frozenset[str]
    numbered_builds: frozenset[str]
    index_names: dict[str, tuple[str, ...]]


def add_conda_pin(
    text: str, place: Place, spec: Specification, interpreter: Interpreter, *, asks: bool = False
) -> None:
    """A pin binds its package if the lock holds that. With `asks`, the package is locked too."""
    spec.budget.count_line(text, place)
    try:
        name, alternatives = _parsed(text)
        spec.has_own_channels |= "::" in text and not text.startswith(("conda-forge:", "pytorch:"))
        if name == "python":
            return _require_python(alternatives, place, spec, interpreter)
        if asks:
            _ask_for(name, place, spec)
        for index_name in _index_names(name) if all(alternatives) else ():
            ranges = tuple(_range(clauses, index_name) for clauses in alternatives)
            if len(ranges) > 1:
                spec.selection.alternatives.append(Alternatives(index_name, ranges, place))
            else:
                limit = parse_requirement(f"{index_name}{ranges[0]}")
                spec.constraints.append(UserRequirement(limit, place))
    except (InvalidMatchSpecError, ValueError) as error:
        cause = redacted(f"{text!r} is not a conda package that lockgen can read: {error}")
        spec.problems.append(BadInput(cause, place=place))


def _ask_for(name: str, place: Place, spec: Specification) -> None:
    """Only a known equivalent, since a stranger may own a name such as `cudatoolkit`."""
    equivalents = _index_names(name)
    if name == "pip":
        return
    if equivalents and (name in _names().index_names or is_known_distribution(name)):
        spec.requirements.append(UserRequirement(parse_requirement(equivalents[0]), place))
    else:
        spec.without_equivalent.setdefault(name, place)


def _parsed(text: str) -> tuple[str, list[list[str]]]:
    """The name, and the clauses of each alternative."""
    if file := _PACKAGE_FILE.fullmatch(text):
        text = f"{file[1]}=={file[2]}"
    match = MatchSpec(text)
    name = match.name.normalized if match.name else None
    return canonicalize_name(name or ""), _alternatives(match.version or "*")


def _alternatives(versions: str) -> list[list[str]]:
    """`,` binds more tightly than `|`, and brackets more tightly still."""
    alternatives = []
    for alternative in _split(versions, "|"):
        factors = [
            _alternatives(part[1:-1]) if part.startswith("(") else [[] if part == "*" else [part]]
            for part in _split(alternative, ",")
        ]
        for combination in product(*factors):
            alternatives.append([clause for clauses in combination for clause in clauses])
            if len(alternatives) > _MAX_ALTERNATIVES:
                raise ValueError(f"it has more than {_MAX_ALTERNATIVES} alternatives")
    return alternatives


def _split(text: str, separator: str) -> list[str]:
    """Outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _index_names(name: str) -> tuple[str, ...]:
    # conda's own helpers, such as `_libgcc_mutex`, have names that the index does not allow.
    if name in _names().unrelated or not re.fullmatch(r"[a-z0-9]([\w-]*[a-z0-9])?", name):
        return ()
    return _names().index_names.get(name, (name,))


def _range(clauses: list[str], name: str) -> SpecifierSet:
    return SpecifierSet(_specifier(clause, name) for clause in clauses)


def _specifier(clause: str, name: str) -> Specifier:
    """rattler writes conda's `=1.24` as `1.24.*`."""
    version = clause.lstrip("<>=!~")
    operator = clause.removesuffix(version) or "=="
    exact = version.removesuffix(".*")
    if name in _names().numbered_builds and operator in ("==", "!="):
        version = f"{exact}.*"
    # pip allows no `.*` after a pre-release, as in `2.0rc1.*`.
    for spelling in (version, exact):
        with suppress(InvalidSpecifier):
            return Specifier(operator + spelling)
    # A version such as `1.1.1w` is on no index, which matters only if the lock needs the package.
    return Specifier(f"==={exact}")


def _require_python(
    alternatives: list[list[str]], place: Place, spec: Specification, interpreter: Interpreter
) -> None:
    """An exact patch, as `conda env export` writes it, stands for its whole minor."""
    ranges = []
    for clauses in alternatives:
        widened = [re.sub(r"^(?:==)?(\d+\.\d+)(\..*)?$", r"\1.*", each) for each in clauses]
        ranges.append(str(_range(widened, "python")))
    if f"python{ranges[-1]}" not in spec.unpinned and not any(map(interpreter.supports, ranges)):
        require_python(ranges[-1], interpreter, place)


@cache
def _names() -> _Names:
    document = Document(knowledge_path("conda.toml"))
    return document.convert(document.data, _Names)
