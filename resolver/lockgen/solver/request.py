"""What goes into a search, and the one seam through which it learns about releases."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Protocol

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.rules.rule import Installed
from lockgen.rules.scope import Clause
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target
from lockgen.values.releases import Metadata, Release, TorchBuild
from lockgen.values.requirements import Demand, exact_version, parse_requirement, with_extras

MAX_RELEASES_TRIED = 10_000


class Catalog(Protocol):
    def versions(self, name: str) -> Sequence[Version]:
        """Newest first, usable or not. Empty for a package that does not exist."""

    def release(self, name: str, version: Version) -> Release:
        """What the listing says. Cheap."""

    def metadata(self, release: Release) -> Metadata:
        """What the release itself says. May cost a download."""

    def torch_build(self, release: Release) -> TorchBuild | None:
        """None where the wheel does not say."""

    def expect(self, releases: Sequence[Release]) -> None:
        """A hint that their metadata will be asked for. It never changes an answer."""


@dataclass(frozen=True)
class Cooldown:
    last_day: date
    exempt: Mapping[str, Version]


@dataclass(frozen=True)
class Request:
    target: Target
    requirements: Sequence[Demand]
    constraints: Sequence[Demand] = ()
    overrides: Sequence[Demand] = ()
    clauses: Sequence[Clause] = ()
    kept: Mapping[str, Version] = field(default_factory=dict)
    """Pins to keep where they still hold."""
    upgrade: Set[str] = frozenset()
    """Packages whose newest release comes before any kept pin."""
    near: Mapping[str, Version] = field(default_factory=dict)
    """Packages to take as close to a version as possible, in place of the newest."""
    floors: Mapping[str, date] = field(default_factory=dict)
    """Per package, the day before which its releases count as ancient."""
    cooldown: Cooldown | None = None
    pre: bool = False
    effort: int = MAX_RELEASES_TRIED

    @cached_property
    def interpreter(self) -> Interpreter:
        return Interpreter(self.target)

    @cached_property
    def image(self) -> Installed:
        return self.target.image_versions()

    @cached_property
    def binding(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.binding]

    @cached_property
    def exact_pins(self) -> dict[str, list[Requirement]]:
        pins: dict[str, list[Requirement]] = {}
        for demand in (*self.requirements, *self.constraints, *self.overrides):
            if exact_version(demand.requirement.specifier):
                pins.setdefault(demand.name, []).append(demand.requirement)
        return pins

    def overridden(self, requirement: Requirement) -> Requirement:
        ranges = [
            str(d.requirement.specifier) for d in self.overrides if d.name == requirement.name
        ]
        if not ranges:
            return requirement
        bare = with_extras(requirement.name, requirement.extras)
        return parse_requirement(bare + ",".join(filter(None, ranges)))

    def dependencies(self, metadata: Metadata, extra: str = "") -> list[Requirement]:
        """What a release needs on the target; with `extra`, what that adds."""
        needs = self.interpreter.needs
        return [
            self.overridden(requirement)
            for requirement in metadata.declared(extra)
            if needs(requirement, extra) and not (extra and needs(requirement))
        ]
