"""Why a pin is not the newest release that its requirements allow."""

from collections.abc import Mapping
from datetime import date
from functools import partial

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.model.releases import Obstacle, Release
from lockgen.model.versions import newer_than
from lockgen.rules.findings import Finding
from lockgen.rules.rule import covers
from lockgen.solver.graph import Edge, Graph
from lockgen.solver.policy import NEAR
from lockgen.solver.problem import Problem


class Holdback(msgspec.Struct, frozen=True):
    pin: Release
    newest: Release
    obstacle: Obstacle | None
    cases: tuple[Finding, ...]
    """Rules that a newer release would break, were the other pins to stay."""


def find_holdback(problem: Problem, graph: Graph, name: str) -> Holdback | None:
    return _holdback(problem, graph, name, graph.limits(name))


def with_indirect(
    problem: Problem, graph: Graph, holdbacks: Mapping[str, Holdback]
) -> dict[str, Holdback]:
    """Also where a dependent went back with the package and now limits it, as torchvision does."""
    found, followers = dict(holdbacks), {each.pin for each in holdbacks.values()}
    for name in graph.pins.keys() - found.keys():
        limits = graph.limits(name)
        own = [e for e in limits if not (isinstance(e.parent, Release) and e.parent in followers)]
        if len(own) < len(limits) and (holdback := _holdback(problem, graph, name, own)):
            found[name] = holdback
    return found


def _holdback(problem: Problem, graph: Graph, name: str, limits: list[Edge]) -> Holdback | None:
    pin, request = graph.pins[name], problem.request
    newer = [
        version
        for version in newer_than(problem.provider.versions(name), pin.version)
        if request.takes_prereleases(name) or not version.is_prerelease
    ]
    if own := problem.policy.of_the_day(name):
        # What came after the preferred day was not wanted, so nothing held it back.
        newer = [version for version in newer if version <= own.version]
    for limit in limits if newer else ():
        newer = list(limit.requirement.specifier.filter(newer, prereleases=True))
    release_of = partial(problem.provider.release, name)
    for number, release in enumerate(map(release_of, newer)):
        if not problem.obstacle(release):
            cases = _rules_against(problem, graph, name, newer[number:])
            return Holdback(pin, release, None, cases)
    for release in map(release_of, newer):
        obstacle = problem.obstacle(release)
        if obstacle and obstacle.kind in ("files", "gpu", "metadata"):
            return Holdback(pin, release, obstacle, ())
    return None


def _rules_against(
    problem: Problem, graph: Graph, name: str, newer: list[Version]
) -> tuple[Finding, ...]:
    """As few as account for the newer releases: one that only repeats another is left out."""
    request, pinned = problem.request, graph.versions
    machine = {*pinned, *request.image}
    relevant = [
        finding
        for finding in request.binding_on.get(name, ())
        if machine.issuperset(finding.case.names)
        # What a rule could simply add holds nothing back.
        and all(
            each.name in machine or (problem.has_met(each.name) and not problem.matching(each))
            for each in finding.case.required
        )
        and all(
            covers(member, pinned.get(member.name) or request.image[member.name])
            for member in finding.case.members
            if member.name != name
        )
    ]
    found: list[Finding] = []
    installed = {**request.image, **pinned}
    for version in newer if relevant else ():
        installed[name] = version
        broken = [finding for finding in relevant if finding.case.broken_by(installed)]
        is_new = broken and not any(each.id == c.id for c in broken for each in found)
        if is_new and not problem.obstacle(problem.provider.release(name, version)):
            found.append(broken[0])
    return tuple(found)


def opponents(problem: Problem, graph: Graph, holdback: Holdback) -> list[Release]:
    """The pins that the newest release cannot live with."""
    request, provider = problem.request, problem.provider
    names = {r.name for c in holdback.cases for r in (*c.case.members, *c.case.required)}
    if holdback.obstacle is None:
        metadata = provider.metadata(holdback.newest)
        for extra in ("", *graph.extras[holdback.pin.name]):
            for dependency in request.dependencies(metadata, extra):
                pin = graph.pins.get(dependency.name)
                if pin and not dependency.specifier.contains(pin.version, prereleases=True):
                    names.add(dependency.name)
    return [graph.pins[name] for name in sorted(names & graph.pins.keys() - {holdback.pin.name})]


def slide_floor(problem: Problem, graph: Graph, holdback: Holdback) -> date | None:
    """The day before which the package's releases are ancient, if the pin is one of those.

    An old pin is no slide when it was asked to stay, or is about as old as what holds it there.
    """
    pin, newest, request = holdback.pin, holdback.newest, problem.request
    if problem.policy.has_left_the_target(newest) and not pin.needs_build:
        # The target's own newest is the last release that was built for it.
        versions = (v for v in problem.provider.versions(pin.name) if v <= newest.version)
        usable = problem.policy.usable(pin.name, versions)
        newest = next((each for each in usable if not each.needs_build), pin)
    if not (pin.uploaded and newest.uploaded) or pin.uploaded >= newest.uploaded - NEAR:
        return None
    if request.anchor(pin.name) or pin.version == problem.policy.preferred(pin.name):
        return None
    if holdback.obstacle and holdback.obstacle.kind == "gpu":
        return None

    if any(each.is_shown_to_work and each.gives_way == pin.name for each in holdback.cases):
        return None

    def follows_the_pin(other: Release) -> bool:
        capping = [n.parent for n in graph.limits(other.name) if _has_ceiling(n.requirement)]
        return other.origin == "index" and set(capping) == {pin}

    holders = [other for other in opponents(problem, graph, holdback) if not follows_the_pin(other)]
    floor = min(filter(None, (r.uploaded for r in (newest, *holders)))) - NEAR
    return floor if pin.uploaded < floor else None


def _has_ceiling(requirement: Requirement) -> bool:
    return any(bound.operator in ("<", "<=", "==", "===", "~=") for bound in requirement.specifier)
