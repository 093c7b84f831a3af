"""One set of pins under inspection, with all that a check may consult about it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.checks.api_reader import ApiReader
from lockgen.checks.wheel_facts import Unreadable, WheelFacts
from lockgen.index.finder import Finder
from lockgen.index.provider import IndexProvider
from lockgen.inputs.settings import Settings
from lockgen.model.edges import find_edge, range_between
from lockgen.model.releases import Release
from lockgen.model.requirements import requirement_name
from lockgen.rules.exercises import Exercise
from lockgen.rules.findings import Finding, Outcome
from lockgen.rules.same_fault import Ignored
from lockgen.rules.scope import CodeNames
from lockgen.solver.policy import NEAR, Policy
from lockgen.solver.request import Request
from lockgen.targets.target import Target


class Resources(NamedTuple):
    """What stays the same from one set of pins to the next."""

    provider: IndexProvider
    finder: Finder
    facts: WheelFacts
    settings: Settings
    apis: ApiReader
    code_names: CodeNames
    ignored: Ignored
    optional: Mapping[str, str]
    """The flag for each package of the project's extras and groups."""
    conditional: Set[str]
    """The packages that its setup.py may ask for."""
    exercise: Callable[[str], Exercise | None]
    """A package's, from the built-in knowledge or a pack."""


class Span(NamedTuple):
    """A package's releases that share a fault with its pin."""

    requirement: str
    days_back: float = math.inf
    """How much older the first release without that fault is."""


@dataclass(frozen=True, eq=False)
class Pinned:
    request: Request
    pins: Mapping[str, Release]
    resources: Resources
    explores: bool = False
    """Whether to find out which other releases share a fault, which only a search needs."""
    _dependencies: dict[Release, list[Requirement]] = field(default_factory=dict)

    @property
    def target(self) -> Target:
        return self.request.target

    @property
    def provider(self) -> IndexProvider:
        return self.resources.provider

    @property
    def facts(self) -> WheelFacts:
        return self.resources.facts

    @cached_property
    def installed_over_the_image(self) -> list[Release]:
        """The image's own copies are not the lock's to judge, and may be other builds."""
        image = self.request.image
        return [
            pin for pin in self.pins.values() if pin.files and pin.version != image.get(pin.name)
        ]

    @property
    def requested(self) -> set[str]:
        return self.request.requested

    @cached_property
    def extras(self) -> Mapping[str, set[str]]:
        """The extras that the user or another pin asks of each package."""
        extras: defaultdict[str, set[str]] = defaultdict(set)
        pending = [self.request.overridden(each.requirement) for each in self.request.requirements]
        for pin in self.pins.values():
            pending += self.dependencies(pin)
        while pending:
            asked = pending.pop()
            if pin_asked := self.pins.get(asked.name):
                for extra in asked.extras - extras[asked.name]:
                    extras[asked.name].add(extra)
                    pending += self.request.dependencies(self.provider.metadata(pin_asked), extra)
        return extras

    def dependencies(self, release: Release) -> list[Requirement]:
        """What the release needs on the target, without any extra."""
        if release not in self._dependencies:
            metadata = self.provider.metadata(release)
            self._dependencies[release] = self.request.dependencies(metadata)
        return self._dependencies[release]

    @cached_property
    def readable(self) -> Mapping[str, Release]:
        """The pins, with the index's build in place of an image's, whose files are not here."""
        twins = (
            self.provider.index_build(name, pin.version) if pin.origin == "image" else None
            for name, pin in self.pins.items()
        )
        return {**self.pins, **{twin.name: twin for twin in twins if twin}}

    def parents(self, name: str) -> list[Release]:
        """Those that need the package whatever their extras."""
        return [
            pin
            for pin in self.pins.values()
            if any(each.name == name for each in self.dependencies(pin))
        ]

    def wheels(self, name: str, versions: Iterable[Version]) -> Iterator[Release]:
        """Those of the releases that could be locked, and have a wheel to read."""
        usable = Policy(self.request, self.provider).usable(name, versions)
        return (release for release in usable if release.files and not release.needs_build)

    def may_move(self, pin: Release) -> bool:
        """Whether a search is under way that could take another release of it."""
        return self.explores and pin.origin == "index" and pin.name not in self.request.exact_pins

    def must_move(self, outcomes: Iterable[Outcome]) -> bool:
        """Whether a search will leave these pins for one of the findings."""
        findings = [each for each in outcomes if isinstance(each, Finding) and each.binds]
        if not (self.explores and findings):
            return False
        waived = {each.id for each in self.request.cases if not each.binds}
        return any(
            each.id not in waived and not self.resources.ignored.covers(each) for each in findings
        )

    def span(self, pin: Release, has_fault: Callable[[Release], bool]) -> Span:
        """The pin, and the older releases right before it that have its fault too.

        A release whose wheel cannot be read counts as faulty, so that no search moves to it.
        """
        if not self.may_move(pin):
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

        def is_free(release: Release) -> bool:
            try:
                return not has_fault(release)
            except Unreadable:
                return False

        last, free = find_edge(pin, older, is_free)
        text = f"{pin.name}=={pin.version}" if last is pin else range_between(last, pin)
        if free is None:
            return Span(text)
        if pin.uploaded and free.uploaded:
            return Span(text, (pin.uploaded - free.uploaded).days)
        return Span(text, older.index(free))


def nearer_escape(*spans: Span) -> str:
    """Of two packages that clash, the one that has less far to go back gives way."""
    return requirement_name(min(spans, key=lambda span: span.days_back).requirement)
