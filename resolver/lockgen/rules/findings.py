"""The two things that a check or a rule can say about a set of pins."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from packaging.version import Version

from lockgen.model.errors import Place
from lockgen.model.text import listed
from lockgen.rules.rule import LEARNED, Case, Effect, Rule, Versions

Strength = Literal["refuse", "steer", "prefer", "waived", "advise"]
"""What the solver does about a finding.

refuse: it is avoided, or there is no lock.
steer: it is avoided, unless that would leave no lock or only an ancient one.
prefer: it may not matter to this project, so it is avoided only where that costs nothing.
waived: it would bind, but could not be avoided or was lifted, so it is only reported.
advise: it is only reported.
"""

_NO_PACKAGES = Case(())


@dataclass(frozen=True, eq=False)
class Finding:
    """A fault of some releases, or something else that their user should know."""

    kind: str
    """The name of the check that found it, or `rule` for a stored rule."""
    reason: str
    case: Case = _NO_PACKAGES
    """The packages and ranges that it is about."""
    strength: Strength = "advise"
    id: str = ""
    """What `--ignore-rule` takes. A mere note has none."""
    source: str | None = None
    """Its evidence: the file that was read, or the report that a rule cites."""
    remedy: str | None = None
    symptom: str = ""
    """The error that it causes, by which a stored rule for the same fault is recognised."""
    gives_way: str | None = None
    """The package that moves where either could."""
    is_shown_to_work: bool = False
    """Moving that package is known to help, however old that makes it."""
    for_build: bool = False
    """What it requires is to build its first package with, in place of the newest tools."""
    rule: Rule | None = None
    """The stored rule that it is one case of."""
    place: Place | None = None
    """The line of the user's that it is about."""
    lines: tuple[str, ...] = ()
    """For a missing API, a sentence on each place that needs it."""
    cured_by: tuple[str, Version] | None = None
    """For one that the project's code, tests or imports need, the nearest release that has it."""
    lacks_wheels: tuple[tuple[str, Version], ...] = ()
    """Where it is waived, the releases whose wheels would have let it be obeyed."""

    @classmethod
    def of_rule(cls, rule: Rule, case: Case, strength: Strength = "refuse") -> "Finding":
        return cls(
            "rule",
            rule.reason,
            case,
            strength,
            id=rule.id,
            source=rule.source,
            remedy=rule.advice,
            # A surveyed or learned rule quotes its error.
            symptom=rule.reason,
            gives_way=rule.gives_way,
            is_shown_to_work=rule.standing == "surveyed" or rule.id.startswith(LEARNED),
            for_build=rule.for_build,
            rule=rule,
        )

    @property
    def binds(self) -> bool:
        return self.strength in ("refuse", "steer")

    @property
    def effect(self) -> Effect:
        if self.strength == "advise":
            return "advise"
        return "require" if self.case.require else "forbid"

    @property
    def packages(self) -> tuple[str, ...]:
        """The names of the packages at fault, and then of those that they need."""
        return (*self.case.names, *(each.name for each in self.case.required))

    @property
    def is_from_a_wheel(self) -> bool:
        return bool(self.id) and self.rule is None

    @property
    def uses(self) -> tuple[str, ...]:
        """The names in the user's code that make it matter. Empty if it always does."""
        return self.rule.uses if self.rule else ()

    @property
    def is_a_guess(self) -> bool:
        """Whether nothing shows that the user's code reaches the fault."""
        is_conditional = self.rule is not None and bool(self.uses) and not self.rule.assume_used
        return is_conditional and self.strength not in ("refuse", "advise")

    @property
    def security(self) -> str | None:
        return self.rule.security if self.rule else None

    @property
    def text(self) -> str:
        """The reason, with how sure it is or what to do, for where the pins still have it."""
        if self.is_a_guess:
            names = listed(self.uses[:3], "or")
            return f"matters if your code uses {names}: {self.reason}"
        if self.rule and self.strength != "refuse" and (seen := self.rule.release_surveyed):
            return f"{self.reason} (seen with {self.case.names[0]} {seen}; --verify tries yours)"
        return f"{self.reason} {self.remedy or ''}".rstrip()

    def with_strength(self, strength: Strength) -> "Finding":
        return replace(self, strength=strength)

    def concerns(self, locked: Versions, image: Versions) -> bool:
        """The image counts as installed, but a fault among its own packages is not the lock's."""
        names = self.case.names
        return (
            not locked.keys().isdisjoint(names)
            and all(name in locked or name in image for name in names)
            and self.case.occurs_in({**image, **locked})
        )

    def broken_by(self, locked: Versions, image: Versions) -> bool:
        return self.concerns(locked, image) and self.case.broken_by({**image, **locked})


@dataclass(frozen=True)
class Gap:
    """Something that could not be checked. It is always shown, so that silence means a pass."""

    kind: str
    """The name of the check."""
    packages: tuple[str, ...]
    question: str
    """What is unknown, with `{}` for the packages, such as `whether {} can run on the T4`."""
    cause: str


Outcome = Finding | Gap


def on_pythons(findings: Iterable[Finding]) -> dict[str, str]:
    """The reasons of those that only some Pythons have, each under that range."""
    return {each.case.python: each.reason for each in findings if each.case.python}


def note(kind: str, text: str, *packages: str) -> Finding:
    """A finding that moves no pin, and that needs no id since there is nothing to lift."""
    return Finding(kind, text, Case(packages))
