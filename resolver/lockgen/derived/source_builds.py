"""Source releases whose build imports torch, which an isolated build environment lacks."""

from collections.abc import Iterator

from lockgen.derived.packages import known_package
from lockgen.derived.pinned import Pinned, derived_rule
from lockgen.model.releases import Release
from lockgen.model.requirements import requirement_name
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase
from lockgen.solver.request import Provider


def builds_with_torch(provider: Provider, release: Release) -> bool:
    if not (release.needs_build or (release.url and not release.files)):
        return False
    is_known = known_package(release.name).builds_with_torch is not None
    return is_known or provider.metadata(release).builds_with_torch


def build_rules(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    """It is built in the environment itself, so its build tools belong in the lock."""
    if not (pinned.explores and builds_with_torch(pinned.provider, release)):
        return
    tools = ["torch", "setuptools", *(known_package(release.name).builds_with_torch or ["wheel"])]
    case = Case((release.name,), tuple({requirement_name(tool): tool for tool in tools}.values()))
    versions = {name: pin.version for name, pin in pinned.pins.items()}
    if case.broken_by({**pinned.request.image, **versions}):
        reason = f"{release.name} is built against the installed torch, with these tools."
        yield derived_rule("build", release, case, reason)
