"""What the settings of the user's own tools say about choosing releases, whichever the tool."""

from typing import Literal

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.inputs.date_limits import DateLimit
from lockgen.inputs.links import Link
from lockgen.model.errors import Place
from lockgen.model.releases import Metadata, Release

EVERY_PACKAGE = ":all:"
Resolution = Literal["highest", "lowest", "lowest-direct"]


class Alternatives(msgspec.Struct, frozen=True):
    """A constraint that any one of several ranges meets, which pip's syntax cannot say."""

    name: str
    ranges: tuple[SpecifierSet, ...]
    place: Place

    def allows(self, version: Version) -> bool:
        return any(each.contains(version, prereleases=True) for each in self.ranges)


class DependencyEdit(msgspec.Struct, frozen=True):
    """A change to what some releases declare."""

    parent: Requirement | None
    """None is every release."""
    dropped: frozenset[str] | None
    """None is every dependency."""
    added: tuple[Requirement, ...] = ()

    def concerns(self, release: Release) -> bool:
        if self.parent is None:
            return True
        is_in_range = self.parent.specifier.contains(release.version, prereleases=True)
        return self.parent.name == release.name and is_in_range

    def applied(self, metadata: Metadata) -> Metadata:
        def stays(dependency: Requirement) -> bool:
            return self.dropped is not None and dependency.name not in self.dropped

        return msgspec.structs.replace(
            metadata,
            requires=(*filter(stays, metadata.requires), *self.added),
            optional=lambda extra: filter(stays, metadata.optional(extra)),
        )


class Selection(msgspec.Struct):
    date_limits: list[DateLimit] = []
    prereleases: dict[str, bool | None] = {}
    """By package or `EVERY_PACKAGE`: as good as any release, never, or (None) only if need be."""
    resolution: Resolution = "highest"
    alternatives: list[Alternatives] = []
    edits: list[DependencyEdit] = []
    metadata: dict[Requirement, list[Requirement]] = {}
    """Dependencies that stand in for those of the releases, which are then not read."""
    links_without_dependencies: list[Link] = []
    """They become edits once their names are known."""

    def exclude(self, name: str) -> None:
        self.edits.append(DependencyEdit(None, frozenset([name])))

    @property
    def excluded(self) -> set[str]:
        return {name for edit in self.edits if edit.parent is None for name in edit.dropped or ()}

    @property
    def contradicted(self) -> set[str]:
        """The packages about which the lock may disagree with what some release declares."""
        return {name for edit in self.edits for name in edit.dropped or ()}

    def replaces_dependencies(self, release: Release) -> bool:
        whole = [edit for edit in self.edits if edit.dropped is None]
        whole += [DependencyEdit(subject, None) for subject in self.metadata]
        return any(edit.concerns(release) for edit in whole)
