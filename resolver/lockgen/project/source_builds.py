"""How a lock installs a package that is built against torch, or with older tools."""

import msgspec

from lockgen.checks.source_builds import builds_with_torch
from lockgen.lockfile.record import Lock, Pin
from lockgen.model.releases import Release
from lockgen.project.plan import Plan
from lockgen.session.prebuilt import Prebuilt
from lockgen.session.session import Session
from lockgen.solver.solve import Solution


def with_a_way_to_build(
    plan: Plan, session: Session, solution: Solution, release: Release, pin: Pin
) -> Pin:
    """For a build against torch: its makers' wheel, or else a second phase of installing."""
    if session.settings.no_wheel_facts or not builds_with_torch(session.provider, release):
        if _has_locked_tools(solution, release):
            return msgspec.structs.replace(pin, no_build_isolation=True, needs_only_tools=True)
        return pin
    request, previous, pins = solution.problem.request, plan.previous, solution.graph.pins
    found = None
    if previous and _is_the_same_build(previous, plan, solution, release):
        # What a site answers on the day must not change a lock whose pins stay.
        old = previous.pins[release.name]
        if old.url and old.index:
            found = Prebuilt(old.index, old.url, *next(iter(old.files.items())))
    else:
        found = session.prebuilt.find(session.checker.pinned(request, pins), release)
    if found is None:
        return msgspec.structs.replace(pin, no_build_isolation=True)
    return msgspec.structs.replace(
        pin,
        origin="url",
        url=found.url,
        index=found.site,
        file_url=None,
        by_url=False,
        files={found.filename: found.sha256},
        built_from_source=False,
    )


def _is_the_same_build(previous: Lock, plan: Plan, solution: Solution, release: Release) -> bool:
    request, before, now = solution.problem.request, previous.versions(), solution.graph.versions
    old = previous.pins.get(release.name)
    return (
        bool(old and (old.no_build_isolation or (old.url and old.index)))
        and release.name in request.kept.keys() - request.upgrade
        and all(before.get(name) == now.get(name) for name in (release.name, "torch"))
        and (previous.target, previous.settings.wheel_sites)
        == (plan.target, plan.settings.wheel_sites)
    )


def _has_locked_tools(solution: Solution, release: Release) -> bool:
    """pip's own ways to limit a build differ between its releases. This one works in all."""
    request, versions = solution.problem.request, solution.graph.versions
    return any(
        finding.for_build
        and finding.case.names[0] == release.name
        and finding.concerns(versions, request.image)
        for finding in request.binding
    )
