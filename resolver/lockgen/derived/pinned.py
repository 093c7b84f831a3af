"""One set of pins under inspection, and the making of a rule about it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.derived.facts import Unreadable, WheelFacts
from lockgen.model.releases import Release
from lockgen.model.requirements import requirement_name
from lockgen.model.wheel_facts import Imports
from lockgen.rules.rule import DERIVED, Case, Effect, Rule
from lockgen.rules.scope import ActiveCase
from lockgen.solver.policy import NEAR, Policy
from lockgen.solver.request import Provider, Request
from lockgen.targets.target import Target


class Span(NamedTuple):
    """A package's releases that share a fault with its pin."""

    requirement: str
    days_back: float = math.inf
    """How much older the first release without that fault is."""


class Pinned(msgspec.Struct, frozen=True, dict=True):
    request: Request
    pins: Mapping[str, Release]
    provider: Provider
    facts: WheelFacts
    explores: bool
    """Whether to find out which other releases share a fault, which only a search needs."""

    @property
    def target(self) -> Target:
        return self.request.target

    @cached_property
    def installed_over_the_image(self) -> list[Release]:
        """The image's own copies are not the lock's to judge, and may be other builds."""
        return [
            p for p in self.pins.values() if p.files and p.version != self.request.image.get(p.name)
        ]

    @cached_property
    def requested(self) -> set[str]:
        return {each.name for each in self.request.requirements}

    @cached_property
    def held(self) -> set[str]:
        """The packages that the user's own requirements keep from later releases."""
        return {
            stated.name
            for stated in (*self.request.requirements, *self.request.constraints)
            if stated.name not in self.request.as_if_unpinned
            if any(
                each.operator in ("==", "~=", "<", "<=") for each in stated.requirement.specifier
            )
        }

    def dependencies(self, release: Release) -> list[Requirement]:
        return self.request.dependencies(self.provider.metadata(release))

    def imports(self, release: Release) -> Imports:
        """Function bodies take most of the reading, so they are read only for an old pin."""
        is_old_pin = release.name in self.held and release.name in self.requested
        return self.facts.imports(release, functions=is_old_pin and not self.is_frozen(release))

    def is_frozen(self, release: Release) -> bool:
        """Whether the user pins it and all of its several dependencies."""
        names = {release.name, *(each.name for each in self.dependencies(release))}
        return len(names) > 2 and names <= self.request.exact_pins.keys()

    def parents(self, name: str) -> list[Release]:
        """Those that need the package whatever their extras."""
        return [p for p in self.pins.values() if any(d.name == name for d in self.dependencies(p))]

    def wheels(self, name: str, versions: Iterable[Version]) -> Iterator[Release]:
        """Those of the releases that could be locked, and have a wheel to read."""
        usable = Policy(self.request, self.provider).usable(name, versions)
        return (release for release in usable if release.files and not release.needs_build)

    def span(self, pin: Release, has_fault: Callable[[Release], bool]) -> Span:
        """Strides back and then bisects, so it assumes that the fault has no gaps.

        Whatever the search picks next is inspected in its turn, so no fault can slip through.
        """
        if not self.explores or pin.name in self.request.exact_pins or pin.origin != "index":
            return Span(f"{pin.name}=={pin.version}")
        versions = (
            v for v in self.provider.versions(pin.name) if v < pin.version and not v.is_prerelease
        )
        floor = pin.uploaded - NEAR if pin.uploaded else date.min
        older = [
            release
            for release in Policy(self.request, self.provider).usable(pin.name, versions)
            if not release.needs_build and (release.uploaded or date.max) >= floor
        ]

        def is_free(position: int) -> bool:
            try:
                return not has_fault(older[position])
            except Unreadable:
                return False

        faulty, free, step = -1, len(older), 1
        while faulty + 1 < free:
            position = min(faulty + step, free - 1) if free == len(older) else (faulty + free) // 2
            faulty, free = (faulty, position) if is_free(position) else (position, free)
            step *= 2
        if faulty < 0:
            text = f"{pin.name}=={pin.version}"
        else:
            text = f"{pin.name}>={older[faulty].version.public},<={pin.version.public}"
        if free == len(older):
            return Span(text)
        days = (pin.uploaded, older[free].uploaded)
        return Span(text, (days[0] - days[1]).days if days[0] and days[1] else free)


def derived_rule(
    kind: str,
    about: Release,
    case: Case,
    reason: str,
    *,
    advice: str | None = None,
    strength: Literal["hard", "soft", "wish", "advisory"] = "hard",
    gives_way: str | None = None,
) -> ActiveCase:
    effect: Effect = "advise" if strength == "advisory" else "require" if case.require else "forbid"
    rule = Rule(
        id=f"{DERIVED}{kind}-{about.name}",
        effect=effect,
        reason=reason,
        advice=advice,
        source=f"read from {about.files[0].filename if about.files else about}",
        standing="read",
        gives_way=gives_way,
        case=(case,),
    )
    binding = strength in ("hard", "soft")
    return ActiveCase(rule, case, binding, is_soft=strength == "soft", is_wish=strength == "wish")


def only(release: Release) -> Case:
    return Case((f"{release.name}=={release.version}",))


def nearer_escape(*spans: Span) -> str:
    """Of two packages that clash, the one that has less far to go back gives way."""
    return requirement_name(min(spans, key=lambda span: span.days_back).requirement)
