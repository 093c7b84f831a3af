"""What is wrong with a set of pins that another tool chose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from packaging.version import Version

from lockgen.checks.source_builds import builds_with_torch
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, without_marker
from lockgen.model.text import listed
from lockgen.rules.findings import Finding, Gap, Outcome, note
from lockgen.rules.remedies import escapes_from, remedy
from lockgen.rules.rule import Case, Versions, covers
from lockgen.session.session import Session
from lockgen.solver.policy import Policy
from lockgen.solver.validation import machine_faults
from lockgen.targets.gpus import constrains_torch, incompatibility
from lockgen.targets.torch_builds import image_build


def at_their_places(
    findings: Iterable[Finding], stated: Mapping[str, UserRequirement]
) -> Iterator[Finding]:
    """Each finding at the line of the first of its packages that the file names."""
    for finding in findings:
        places = (stated[name].place for name in finding.packages if name in stated)
        yield replace(finding, place=next(places, None))


def broken_rules(cases: Sequence[Finding], pins: Versions, image: Versions) -> Iterator[Finding]:
    """Those that the pins are certain to break."""
    for finding in cases:
        is_unknown = any(pins.get(each.name, "") is None for each in finding.case.required)
        if not is_unknown and finding.broken_by(pins, image):
            yield finding


def machine_findings(
    session: Session, stated: UserRequirement, version: Version
) -> Iterator[Outcome]:
    """What keeps one pin from being installed on the target, or from running on its GPU."""
    request, provider, name = session.request, session.provider, stated.name
    target, specifier = request.target, stated.requirement.specifier
    found = list(specifier.filter(provider.versions(name), prereleases=True))
    if name in target.fixed:
        if not found:
            text = f"{stated} would replace the image's {name} {target.fixed[name]}"
            yield problem("image", text, stated)
        return
    if not found:
        build = image_build(version, target, None) if name == "torch" and version.local else None
        if reason := build and constrains_torch(target) and incompatibility(build, target):
            yield problem("gpu", f"{stated} {reason}", stated)
        else:
            yield Gap(
                "index", (name,), "the files of {}", "that release is on no index that was named"
            )
        return
    release = provider.release(name, found[0])
    if release.obstacle:
        yield problem(release.obstacle.kind, f"{release} {release.obstacle.text}", stated)
        return
    for fault in machine_faults(request, provider, release):
        yield problem("machine", fault, stated)
    if builds_with_torch(provider, release):
        text = f"{release} builds against torch, so install it last, with --no-build-isolation"
        yield replace(note("compiler", text, name), place=stated.place)
    elif release.needs_compiler:
        older = [each for each in provider.versions(name) if each <= release.version]
        best = Policy(request, provider).best(name, older)
        fix = f"use {name}=={best.version}" if best and not best.needs_build else None
        text = f"{release} {release.lacks_a_wheel}, so installing it needs a compiler"
        yield replace(problem("compiler", text, stated), remedy=fix)


def problem(kind: str, reason: str, stated: UserRequirement) -> Finding:
    """A fault of one line, for which the pins fail."""
    return Finding(kind, reason, Case((stated.name,)), "refuse", place=stated.place)


def dependency_findings(
    session: Session,
    stated: Mapping[str, UserRequirement],
    releases: Mapping[str, Release],
    versions: Mapping[str, Version],
) -> Iterator[Finding]:
    """What the releases themselves declare. A dependency that is not pinned is pip's to choose."""
    request, provider = session.request, session.provider
    declared = [
        (release, dependency)
        for name, release in releases.items()
        for extra in ("", *sorted(stated[name].requirement.extras))
        for dependency in request.dependencies(provider.metadata(release), extra)
        if name not in request.target.fixed
    ]
    for release, dependency in dict.fromkeys([*declared, *request.image_limits(provider)]):
        is_the_images = release.name in request.target.fixed
        fixed = None if is_the_images else request.target.fixed.get(dependency.name)
        version = versions.get(dependency.name) or (fixed and Version(fixed))
        if version and not dependency.specifier.contains(version, prereleases=True):
            who = f"the image's {release}" if is_the_images else str(release)
            where = "is pinned" if dependency.name in versions else "is in the image"
            text = f"{who} needs {without_marker(dependency)}, but {version} {where}"
            yield problem(
                "dependency", text, stated[dependency.name if is_the_images else release.name]
            )


def way_out(finding: Finding, cases: Sequence[Finding], pins: Versions, image: Versions) -> str:
    """For when there is no index to solve against. It names no range that another rule forbids."""
    if finding.effect == "require" or finding.case.compare:
        return remedy(finding.case)
    if finding.kind == "gpu":
        # Only this release was read, so nothing shows that another would fit.
        return finding.remedy or f"do without {finding.case}"
    machine, escapes = {**image, **pins}, []
    for name in finding.case.names:
        others = [
            case.case.members
            for case in cases
            if case.binds and case.effect == "forbid" and name in case.case.names
            if all(
                m.name == name or (m.name in machine and covers(m, machine[m.name]))
                for m in case.case.members
            )
        ]
        forbidden = [member for members in others for member in members if member.name == name]
        escapes += escapes_from(forbidden, machine[name])
    return f"use {listed(escapes, 'or')}" if escapes else f"do without {finding.case}"
