"""A rule: version ranges that occur together, when that matters, and what follows."""

import operator
import re
from collections.abc import Callable, Mapping
from datetime import date
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from lockgen.model.requirements import parse_requirement, requirement_name, without_marker
from lockgen.model.schema import Strict
from lockgen.model.text import listed

Effect = Literal["forbid", "require", "advise"]
Standing = Literal["reproduced", "surveyed", "read", "reported"]
Versions = Mapping[str, Version | None]
"""Packages by name. None stands for a version that is not known."""

_SIGNS: dict[str, Callable[[Version, Version], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
DERIVED = "wheel-"
"""How the id of a rule starts that was derived from a wheel, and not read from a file."""

LEARNED = "learned-"
_Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z")]


def covers(member: Requirement, version: Version | None) -> bool:
    """Whether a version is in the range. An unknown version is only in the range of all."""
    if version is None:
        return not member.specifier
    # A vendor's 2.3.0a0+abc is neither >=2.3 nor <2.3, but it is 2.3's code.
    return member.specifier.contains(version, prereleases=True) or (
        version.is_prerelease and member.specifier.contains(version.base_version)
    )


@cache
def _names(packages: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(requirement_name, packages))


class Case(Strict, frozen=True):
    """One combination that a rule is about."""

    packages: Annotated[tuple[str, ...], Meta(min_length=1)]
    require: tuple[str, ...] = ()
    python: str | None = None
    compare: Annotated[str, Meta(pattern=r"^[\w.-]+ (<|<=|>|>=|==|!=) [\w.-]+\Z")] | None = None
    """Two of the packages' versions against each other, such as `jaxlib > jax`."""

    def validate(self) -> None:
        if self.compare and len({self.compared[0], self.compared[2]} & set(self.names)) < 2:
            raise ValueError(f"'{self.compare}' must compare two of this case's packages")
        for text in (*self.packages, *self.require):
            requirement = parse_requirement(text)
            if requirement.marker or requirement.url or requirement.extras:
                raise ValueError(f"'{text}' must be a name and a version range, nothing more")
            if requirement.specifier.is_unsatisfiable():
                raise ValueError(f"'{text}' is an empty range")
        if len({member.name for member in self.members}) < len(self.packages):
            raise ValueError(f"'{self.packages[0]}': this case names a package twice")
        try:
            if SpecifierSet(self.python or "").is_unsatisfiable():
                raise ValueError(f"'{self.python}' is an empty range")
        except InvalidSpecifier:
            raise ValueError(f"'{self.python}' is not a range such as <3.8") from None

    @property
    def names(self) -> tuple[str, ...]:
        """Most rules are about other packages, and this tells so without parsing a range."""
        return _names(self.packages)

    @property
    def members(self) -> list[Requirement]:
        return [parse_requirement(text) for text in self.packages]

    def member(self, name: str) -> Requirement:
        return parse_requirement(self.packages[self.names.index(name)])

    @property
    def required(self) -> list[Requirement]:
        return [parse_requirement(text) for text in self.require]

    @property
    def compared(self) -> tuple[str, str, str]:
        left, sign, right = (self.compare or "  ").split(" ")
        return canonicalize_name(left), sign, canonicalize_name(right)

    def comparison_holds(self, left: Version | None, right: Version | None) -> bool:
        """Only release numbers count, so a build tag makes no version newer."""
        if left is None or right is None:
            return False
        return _SIGNS[self.compared[1]](Version(left.base_version), Version(right.base_version))

    def occurs_in(self, installed: Versions) -> bool:
        for name, text in zip(self.names, self.packages, strict=True):
            if name not in installed or not covers(parse_requirement(text), installed[name]):
                return False
        if not self.compare:
            return True
        left, _, right = self.compared
        return self.comparison_holds(installed[left], installed[right])

    def broken_by(self, installed: Versions) -> bool:
        met = self.require and all(
            dependency.name in installed and covers(dependency, installed[dependency.name])
            for dependency in self.required
        )
        return not met and self.occurs_in(installed)

    @property
    def combination(self) -> str:
        python = f" on Python {self.python}" if self.python else ""
        where = f", where {self.compare}" if self.compare else ""
        return " with ".join(map(without_marker, self.members)) + python + where

    def __str__(self) -> str:
        needs = f" needs {listed(map(without_marker, self.required))}" if self.require else ""
        return self.combination + needs


class Reproduction(Strict, kw_only=True, frozen=True, rename="kebab"):
    """Two requirement sets: the probe fails with the first and passes with the second."""

    python: str
    as_of: date | None = None
    bad: Annotated[tuple[str, ...], Meta(min_length=1)]
    good: Annotated[tuple[str, ...], Meta(min_length=1)]
    exercise: str | None = None
    """The package whose exercise takes the probe's place."""

    def validate(self) -> None:
        for text in (*self.bad, *self.good):
            parse_requirement(text)


class Rule(Strict, kw_only=True, frozen=True, rename="kebab"):
    format: Literal[1] = 1
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w.-]*\Z")]
    replaces: tuple[str, ...] = ()
    """The ids of deleted rules that it covers, which stored settings may still name."""
    effect: Effect
    reason: _Line
    source: _Line
    standing: Standing
    signature: tuple[Annotated[str, Meta(min_length=1)], ...] = ()
    """Regular expressions. The failure's output matches all of them."""
    advice: _Line | None = None
    security: _Line | None = None
    """The security fix that obeying the rule can cost."""
    edges: str = ""
    """How the ends of the ranges were established."""
    seen: tuple[str, ...] = ()
    """Releases that were run or read, and have the fault. No survey adds them again."""
    uses: tuple[Annotated[str, Meta(pattern=r"^[\w*.]+\Z")], ...] = ()
    assume_used: bool = False
    calls: tuple[Annotated[str, Meta(pattern=r"^\S+\(.*\)\Z")], ...] = ()
    """Patterns such as `*.resample('H')`. The rule matters only to code that makes such a call."""
    unless: tuple[str, ...] = ()
    """Packages that turn the rule off when the user asks for one, or the image holds one."""
    platforms: tuple[str, ...] = ()
    gpu: bool | tuple[str, ...] | None = None
    capability_below: int | None = None
    """Only for a GPU older than this, such as 80 for sm_80."""
    gives_way: str | None = None
    """The package that moves where either could."""
    for_build: bool = False
    """What it requires is to build its first package with, in place of the newest tools."""
    case: Annotated[tuple[Case, ...], Meta(min_length=1)]
    reproduce: Reproduction | None = None

    @property
    def release_surveyed(self) -> str | None:
        """For a surveyed rule, the newest release of its package that showed the fault."""
        if self.standing != "surveyed" or self.reproduce is None:
            return None
        if self.seen:
            return max(self.seen, key=Version)
        prefix = f"{self.case[0].names[0]}=="
        pins = (pin for pin in self.reproduce.bad if pin.startswith(prefix))
        return next((pin.removeprefix(prefix) for pin in pins), None)

    def validate(self) -> None:
        """What the types cannot say. Raises a ValueError that quotes the key or value at fault."""
        if self.reproduce:
            self.reproduce.validate()
        for case in self.case:
            case.validate()
            if bool(case.require) != (self.effect == "require"):
                raise ValueError(
                    f"effect '{self.effect}': a case has `require` exactly when that is the effect"
                )
        if len(set(self.case)) < len(self.case):
            raise ValueError("'packages': the same case is listed twice")
        if self.effect == "advise" and not self.advice:
            raise ValueError("effect 'advise' needs `advice`")
        named = {member.name for case in self.case for member in case.members}
        if self.gives_way and self.gives_way not in named:
            raise ValueError(f"'gives-way' must be one of {listed(sorted(named), 'or')}")
        if self.for_build and self.effect != "require":
            raise ValueError("'for-build' goes with the effect 'require'")
        if self.assume_used and not self.uses:
            raise ValueError("'assume-used' needs `uses`")
        if self.calls and self.uses:
            raise ValueError("'calls' takes the place of `uses`")
        for release in self.seen:
            try:
                Version(release)
            except InvalidVersion:
                raise ValueError(f"'{release}' in `seen` is not a version") from None
        for pattern in self.signature:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"'signature' is not a regular expression: {error}") from None
