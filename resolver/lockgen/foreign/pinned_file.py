"""Pins that another tool chose, in the terms of a session."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from lockgen.inputs.pins import read_pins
from lockgen.inputs.settings import Settings, project_settings
from lockgen.model.errors import BadInput
from lockgen.model.releases import Release
from lockgen.model.requirements import (
    UserRequirement,
    exact_version,
    parse_requirement,
    with_extras,
)
from lockgen.project.named_targets import on_its_target
from lockgen.project.packs import project_packs
from lockgen.rules.findings import Finding
from lockgen.session.session import Session
from lockgen.solver.request import Request
from lockgen.system.context import Context
from lockgen.system.locations import relative
from lockgen.targets.gpus import is_cuda_library
from lockgen.targets.interpreter import Interpreter

_BESIDE_A_PROJECT = ("uv.lock", "poetry.lock", "pdm.lock")


def open_for_pins(
    root: Path, flags: Settings, context: Context, inputs: Sequence[str] = ()
) -> Session:
    """A session that asks for nothing but what `inputs` do."""
    packs = project_packs(root, flags, context)
    found = on_its_target(root, project_settings(root), flags, context, packs)
    settings = msgspec.structs.replace(
        found.settings,
        inputs=tuple(inputs),
        constraints=flags.constraints,
        overrides=(),
        as_of=None,
    )
    target = msgspec.structs.replace(found.target, stack=())
    return Session(root, settings, target, context, packs=packs)


def project_beside(root: Path, path: Path) -> list[str]:
    """The file that another tool made this lock from, which names its indexes and ranges."""
    project = (root / path).with_name("pyproject.toml")
    return [relative(project, root)] if path.name in _BESIDE_A_PROJECT and project.is_file() else []


class PinnedFile:
    def __init__(self, path: Path, interpreter: Interpreter, settings: Settings) -> None:
        selected = {canonicalize_name(name) for name in (*settings.extras, *settings.groups)}
        self.path = path
        self.pins = read_pins(path, interpreter, selected)
        self.exact = {stated.name: stated for stated in self.pins.exact}
        self.loose = {each.name: each for each in self.pins.other if each.name not in self.exact}
        self.versions = {name: _version(stated) for name, stated in self.exact.items()}

    def releases(self, session: Session) -> dict[str, Release]:
        """Those of the pins that the indexes have, and that suit the target."""
        provider, releases = session.provider, {}
        for name, stated in self.exact.items():
            matching = stated.requirement.specifier.filter(provider.versions(name), True)
            for version in islice(matching, 1):
                if (release := provider.release(name, version)).obstacle is None:
                    releases[name] = release
        return releases

    def roots(self, session: Session) -> list[UserRequirement]:
        """The packages that no other pin needs, without their versions.

        Those that only came along are left free to go, or they would hold their parents in place.
        """
        provider, needed = session.provider, self._needed(session)
        return [
            UserRequirement(parse_requirement(with_extras(name, e.requirement.extras)), e.place)
            for name, e in self.exact.items()
            if name not in needed and provider.versions(name)
        ]

    def _needed(self, session: Session) -> set[str]:
        """By another pin, or by an extra that a pin asks of another."""
        request, provider, releases = session.request, session.provider, self.releases(session)
        needed: set[str] = set()
        if "torch" in self.exact.keys() - releases.keys():
            needed.update(filter(is_cuda_library, self.exact))  # its own list cannot be read
        pending = [
            (n, extra) for n in releases for extra in ("", *self.exact[n].requirement.extras)
        ]
        seen = set(pending)
        while pending:
            name, extra = pending.pop()
            for each in request.dependencies(provider.metadata(releases[name]), extra):
                if each.name != name and each.specifier.contains(
                    self.versions.get(each.name) or "0", prereleases=True
                ):
                    needed.add(each.name)
                further = {(each.name, e) for e in each.extras if each.name in releases} - seen
                seen |= further
                pending += further
        return needed

    def request(self, session: Session, requirements: Sequence[UserRequirement]) -> Request:
        """It keeps these pins where it can."""
        request, releases = session.request, self.releases(session)
        kept = {
            name: releases[name].version if name in releases else Version(version.public)
            for name, version in self.versions.items()
            # A pin that needs a compiler has to move, which a kept one would not.
            if not (name in releases and releases[name].needs_compiler)
        }
        cases = self.cases(session)
        return replace(
            request, requirements=requirements, cases=cases, kept=kept, grants_wishes=False
        )

    def cases(self, session: Session) -> list[Finding]:
        """Every pin counts as asked for, but for what any freeze of torch holds, like triton."""
        asked = {name for name in (*self.exact, *self.loose) if not is_cuda_library(name)}
        return session.rules.findings(session.request.target, asked)


def _version(stated: UserRequirement) -> Version:
    try:
        return Version(exact_version(stated.requirement.specifier) or "")
    except InvalidVersion as error:
        raise BadInput(str(error), place=stated.place) from error
