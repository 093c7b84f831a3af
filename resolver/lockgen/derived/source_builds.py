"""Source releases whose build would fail in the isolated environment that pip gives it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import msgspec
from packaging.specifiers import SpecifierSet

from lockgen.derived.packages import known_package
from lockgen.derived.pinned import Pinned, derived_rule, only
from lockgen.model.declarations import parse_dependency
from lockgen.model.releases import Release
from lockgen.model.requirements import parse_requirement, range_text, requirement_name
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase
from lockgen.solver.request import Provider

_HAS_PKG_RESOURCES = "setuptools<82"
_SETUPTOOLS_FOR_PYTHON_312 = SpecifierSet(">=66.1")


def is_built(release: Release) -> bool:
    return release.needs_build or bool(release.url and not release.files)


def builds_with_torch(provider: Provider, release: Release) -> bool:
    if not is_built(release):
        return False
    is_known = known_package(release.name).builds_with_torch is not None
    return is_known or provider.metadata(release).builds_with_torch


def build_rules(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    if not (pinned.explores and is_built(release)):
        return
    if builds_with_torch(pinned.provider, release):
        yield from _beside_torch(pinned, release)
        return
    tools = _build_tools(pinned, release)
    if too_old := _too_old_a_setuptools(pinned, release, tools["setuptools"]):
        yield too_old
    elif pinned.provider.metadata(release).builds_with_pkg_resources:
        yield from _with_older_setuptools(pinned, release, tools)


def _beside_torch(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    """It is built in the environment itself, so its build tools belong in the lock."""
    tools = ["torch", "setuptools", *(known_package(release.name).builds_with_torch or ["wheel"])]
    if pinned.provider.metadata(release).builds_with_pkg_resources:
        tools.append(_HAS_PKG_RESOURCES)
    case = Case((release.name,), tuple({requirement_name(tool): tool for tool in tools}.values()))
    versions = {name: pin.version for name, pin in pinned.pins.items()}
    if case.broken_by({**pinned.request.image, **versions}):
        reason = f"{release.name} is built against the installed torch, with these tools."
        yield derived_rule("build", release, case, reason)


def _build_tools(pinned: Pinned, release: Release) -> dict[str, SpecifierSet]:
    tools = {"setuptools": SpecifierSet(), "wheel": SpecifierSet()}
    for text in pinned.provider.metadata(release).build_requires:
        with suppress(ValueError):
            if pinned.request.interpreter.applies(tool := parse_dependency(text)):
                tools[tool.name] = tools.get(tool.name, SpecifierSet()) & tool.specifier
    return tools


def _too_old_a_setuptools(
    pinned: Pinned, release: Release, asked: SpecifierSet
) -> ActiveCase | None:
    can_run = not (asked & _SETUPTOOLS_FOR_PYTHON_312).is_unsatisfiable()
    if can_run or pinned.request.interpreter.version.release < (3, 12):
        return None
    # Older releases of a compiled package may set no limit, but are further still from building.
    sign = "<=" if release.native else "=="
    case = Case((release.name if release.url else f"{release.name}{sign}{release.version.public}",))
    reason = (
        f"{release} has no wheel for the target, and its build asks for "
        f"setuptools{range_text(asked)}, which cannot run on Python 3.12 or later."
    )
    advice = "Use Python 3.11 or older if you need that release."
    return derived_rule("unbuildable", release, case, reason, advice=advice)


def _with_older_setuptools(
    pinned: Pinned, release: Release, tools: dict[str, SpecifierSet]
) -> Iterator[ActiveCase]:
    allowed = tools["setuptools"].filter(pinned.provider.versions("setuptools"))
    releases = (pinned.provider.release("setuptools", version) for version in allowed)
    newest = next((each for each in releases if each.files), None)
    limit = parse_requirement(_HAS_PKG_RESOURCES).specifier
    tools["setuptools"] &= limit
    built = (release.name,) if release.url else only(release).packages
    case = Case(built, tuple(n + range_text(r) for n, r in tools.items()))
    # Even pins that hold the tools already need the rule, which changes how they are installed.
    is_new = all(each.case != case for each in pinned.request.cases)
    if is_new and newest and newest.version not in limit:
        reason = f"Building {release} imports pkg_resources, which setuptools 82 removed."
        active = derived_rule("build", release, case, reason, strength="soft")
        yield replace(active, rule=msgspec.structs.replace(active.rule, for_build=True))
