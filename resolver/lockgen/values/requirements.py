"""Requirements, parsed once."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name


@cache
def parse_requirement(text: str) -> Requirement:
    """Parse with canonical names. The result is shared: never change it."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"{text!r} is not a requirement: {cause}") from error
    except RecursionError as error:
        raise ValueError(f"{text[:40]!r}... is nested too deeply") from error
    requirement.name = canonicalize_name(requirement.name)
    requirement.extras = {canonicalize_name(extra) for extra in requirement.extras}
    return requirement


def with_extras(name: str, extras: Collection[str]) -> str:
    return f"{name}[{','.join(sorted(extras))}]" if extras else name


def without_marker(requirement: Requirement) -> str:
    return with_extras(requirement.name, requirement.extras) + range_text(requirement.specifier)


def range_text(specifier: SpecifierSet) -> str:
    """Lower bounds first, as people write them."""
    return ",".join(sorted(map(str, specifier), key=lambda part: (part[0] != ">", part)))


def exact_version(specifier: SpecifierSet) -> str | None:
    for part in specifier:
        if part.operator in ("==", "===") and not part.version.endswith("*"):
            return part.version
    return None


@dataclass(frozen=True)
class Demand:
    """A requirement that the user stated, and where."""

    requirement: Requirement
    source: str
    line: int | None = None

    @property
    def name(self) -> str:
        return self.requirement.name

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source

    def __str__(self) -> str:
        return without_marker(self.requirement)
