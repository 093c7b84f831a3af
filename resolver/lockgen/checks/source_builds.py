"""Releases that today's pip would fail to install, most of them since their build fails."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from lockgen.checks.build_tools import Need, needs_to_build, needs_to_install
from lockgen.checks.check import Check, only, wheel_finding
from lockgen.checks.packages import known_package
from lockgen.checks.pinned import Pinned
from lockgen.model.declarations import parse_dependency
from lockgen.model.releases import Release
from lockgen.model.requirements import parse_requirement, range_text
from lockgen.model.text import listed
from lockgen.model.versions import newer_than
from lockgen.rules.findings import Finding
from lockgen.rules.rule import Case
from lockgen.solver.request import Provider

Tools = dict[str, SpecifierSet]
_SETUPTOOLS_FOR_PYTHON_312 = SpecifierSet(">=66.1")


def is_built(release: Release) -> bool:
    return release.needs_build or bool(release.url and not release.files)


def builds_with_torch(provider: Provider, release: Release) -> bool:
    """Whether it has to be built, and its build needs the installed torch."""
    if not is_built(release):
        return False
    is_known = known_package(release.name).builds_with_torch is not None
    return is_known or provider.metadata(release).builds_with_torch


def _find(pinned: Pinned) -> Iterator[Finding]:
    for release in pinned.pins.values():
        yield from _inspect(pinned, release)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Finding]:
    declaration = pinned.provider.metadata(release).declaration
    if release.version == pinned.request.image.get(release.name) and not release.url:
        return  # it is installed already
    if not is_built(release):
        yield from _with_locked_tools(pinned, release, {}, list(needs_to_install(declaration)))
    elif builds_with_torch(pinned.provider, release):
        yield from _beside_torch(pinned, release) if pinned.explores else ()
    else:
        tools, needs = _build_tools(pinned, release), list(needs_to_build(declaration))
        if obstacle := _too_new_a_python(pinned, release, _limited(tools, needs)["setuptools"]):
            yield obstacle
        else:
            yield from _before_its_wheels(pinned, release)
            yield from _with_locked_tools(pinned, release, tools, needs)


def _beside_torch(pinned: Pinned, release: Release) -> Iterator[Finding]:
    """It is built in the environment itself, so its build tools belong in the lock."""
    tools = ["torch", "setuptools", *(known_package(release.name).builds_with_torch or ["wheel"])]
    needs = [Need(tuple(tools), ""), *needs_to_build(pinned.provider.metadata(release).declaration)]
    case = Case((release.name,), _texts(_limited({}, needs)))
    versions = {name: pin.version for name, pin in pinned.pins.items()}
    if case.broken_by({**pinned.request.image, **versions}):
        reason = f"{release.name} is built against the installed torch, with these tools."
        yield wheel_finding("build", release, case, reason)


def _build_tools(pinned: Pinned, release: Release) -> Tools:
    tools = {"setuptools": SpecifierSet(), "wheel": SpecifierSet()}
    for text in pinned.provider.metadata(release).declaration.build_requires or ():
        with suppress(ValueError):
            if pinned.request.interpreter.applies(tool := parse_dependency(text)):
                tools[tool.name] = tools.get(tool.name, SpecifierSet()) & tool.specifier
    return tools


def _limited(tools: Tools, needs: Sequence[Need]) -> Tools:
    limited = dict(tools)
    for tool in (parse_requirement(text) for need in needs for text in need.tools):
        limited[tool.name] = limited.get(tool.name, SpecifierSet()) & tool.specifier
    return limited


def _texts(tools: Tools) -> tuple[str, ...]:
    return tuple(name + range_text(allowed) for name, allowed in tools.items())


def _too_new_a_python(pinned: Pinned, release: Release, setuptools: SpecifierSet) -> Finding | None:
    if pinned.request.interpreter.version.release < (3, 12):
        return None
    if (setuptools & _SETUPTOOLS_FOR_PYTHON_312).is_unsatisfiable():
        fault = (
            f"needs setuptools{range_text(setuptools)}, which cannot run on Python 3.12 or later"
        )
    elif "imp" in pinned.provider.metadata(release).declaration.setup_needs:
        fault = "imports imp, which Python 3.12 removed"
    else:
        return None
    # Older releases of a compiled package may set no limit, but are further still from building.
    sign = "<=" if release.native else "=="
    case = Case((release.name if release.url else f"{release.name}{sign}{release.version.public}",))
    reason = f"{release} {release.lacks_a_wheel}, and its build {fault}."
    advice = "Use Python 3.11 or older if you need that release."
    return wheel_finding("unbuildable", release, case, reason, remedy=advice)


def _before_its_wheels(pinned: Pinned, release: Release) -> Iterator[Finding]:
    """To escape a conflict, a search may go back to before the target's Python had wheels."""
    request, name = pinned.request, release.name
    is_kept = release.version == request.kept.get(name)
    if is_kept or not (release.other_pythons and pinned.may_move(release)):
        return
    limits = [each.requirement for each in (*request.requirements, *request.constraints)]
    limits += [each for parent in pinned.parents(name) for each in pinned.dependencies(parent)]
    later = newer_than(pinned.provider.versions(name), release.version)[::-1]
    for limit in (each for each in limits if each.name == name):
        later = list(limit.specifier.filter(later))
    if wheel := next(pinned.wheels(name, later), None):
        case = Case((f"{name}<{wheel.version.public}",))
        reason = f"{release} {release.lacks_a_wheel}, and {wheel.version} needs no compiler."
        finding = wheel_finding("compiler", release, case, reason, strength="steer")
        yield replace(finding, lacks_wheels=((name, release.version),))


def _with_locked_tools(
    pinned: Pinned, release: Release, tools: Tools, needs: Sequence[Need]
) -> Iterator[Finding]:
    """`tools` are those that its build asks for."""
    if not (unmet := [need for need in needs if not _is_met(pinned, need, tools)]):
        return
    built = (release.name,) if release.url else only(release).packages
    case = Case(built, _texts(_limited(tools, needs)))
    # Even pins that hold the tools already need the rule, which changes how they are installed.
    if any(each.case == case for each in pinned.request.cases):
        return
    reason = f"{release} {unmet[0].because}."
    if pinned.explores:
        yield replace(wheel_finding("build", release, case, reason), for_build=True)
    else:
        # Another tool's file cannot show how it is installed.
        first = f"Install {listed(case.require)} first, and then use --no-build-isolation."
        uv = [] if any(need.rules_out_uv for need in needs) else ["uv"]
        installers = listed([*uv, *case.require], "or")
        advice = first if tools else f"Install it with {installers}."
        yield wheel_finding(
            "build", release, only(release), reason, remedy=advice, strength="advise"
        )


def _is_met(pinned: Pinned, need: Need, tools: Tools) -> bool:
    """Whether an ordinary install has these tools, whatever day the lock is as of."""
    if need.rules_out_uv and pinned.provider.versions("pip"):
        return False
    for tool in map(parse_requirement, need.tools):
        is_the_installer = tool.name == "pip"
        if not (is_the_installer or tool.name in tools):
            return False
        allowed = tools.get(tool.name, SpecifierSet()).filter(pinned.provider.versions(tool.name))
        usable = filter(None, (pinned.provider.index_build(tool.name, each) for each in allowed))
        used = pinned.request.image.get(tool.name) if is_the_installer else None
        used = used or next((each.version for each in usable), None)
        if used and used not in tool.specifier:
            return False
    return True


CHECK = Check(_find)
