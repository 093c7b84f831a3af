"""The solver's one kind of fact: a combination of states that may not occur.

A variable is a package, or one extra of a package. A set of its states is a bit mask: bit 0 is
"not in the lock", and bit n + 1 is its n-th newest version (for an extra, bit 1 is "wanted").
Dependencies, constraints and rules all become nogoods, which is how rules act inside the search.
"""

from collections.abc import Iterator, Mapping

import msgspec
from packaging.requirements import Requirement

from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement
from lockgen.rules.findings import Finding

ABSENT = 1
WANTED = 2

Term = tuple[str, int]
Assignment = Mapping[str, int]
"""One state per variable. Those left out are absent."""


class Asked(msgspec.Struct, frozen=True, eq=False):
    stated: UserRequirement
    constraint: bool = False


class Depends(msgspec.Struct, frozen=True, eq=False):
    release: Release
    extra: str
    requirement: Requirement


class Unusable(msgspec.Struct, frozen=True, eq=False):
    name: str
    states: int


class Skipped(msgspec.Struct, frozen=True, eq=False):
    """A guess about releases that were not read."""


class Derived(msgspec.Struct, frozen=True, eq=False):
    first: "Nogood"
    second: "Nogood"


Cause = Asked | Depends | Finding | Unusable | Skipped


class Nogood(msgspec.Struct, eq=False):
    terms: dict[str, int]
    cause: Cause | Derived

    def occurs_in(self, assignment: Assignment) -> bool:
        return all(assignment.get(name, ABSENT) & states for name, states in self.terms.items())

    def root_causes(self) -> Iterator[Cause]:
        seen, stack = {self}, [self]
        while stack:
            cause = stack.pop().cause
            if isinstance(cause, Derived):
                parents = [each for each in (cause.first, cause.second) if each not in seen]
                seen.update(parents)
                stack += parents
            else:
                yield cause


def package_of(variable: str) -> str:
    return variable.partition("[")[0]
