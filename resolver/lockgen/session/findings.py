"""What is wrong with a set of pins that another tool chose."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from packaging.version import Version

from lockgen.derived.source_builds import builds_with_torch
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, without_marker
from lockgen.model.text import listed
from lockgen.rules.remedies import escapes_from, remedy
from lockgen.rules.rule import DERIVED, Versions, covers
from lockgen.rules.scope import ActiveCase
from lockgen.session.session import Session
from lockgen.solver.policy import Policy
from lockgen.solver.validation import machine_faults
from lockgen.targets.gpus import constrains_torch, incompatibility
from lockgen.targets.torch_builds import image_build


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    place: str
    text: str
    fatal: bool
    rule: str | None = None
    fix: str | None = None
    source: str | None = None
    security: str | None = None


def rule_findings(
    session: Session,
    user_requirements: dict[str, UserRequirement],
    pins: Versions,
    cases: Sequence[ActiveCase],
) -> Iterator[Finding]:
    image = session.request.image
    for active in cases:
        unknown = any(
            dependency.name in pins and pins[dependency.name] is None
            for dependency in active.case.required
        )
        if unknown or not active.broken_by(pins, image):
            continue
        rule = active.rule
        members = [
            user_requirements[m.name] for m in active.case.members if m.name in user_requirements
        ]
        fatal = active.binding and not active.is_soft
        said = rule.reason if fatal and not rule.id.startswith(DERIVED) else active.advisory()
        yield Finding(
            str(members[0].place),
            said if rule.id.startswith(DERIVED) else f"{listed(map(str, members))}: {said}",
            fatal=fatal,
            rule=rule.id,
            fix=_fix_by_the_rules(active, cases, pins, image) if rule.effect != "advise" else None,
            source=rule.source,
            security=rule.security,
        )


def machine_findings(
    session: Session, stated: UserRequirement, version: Version
) -> Iterator[Finding]:
    request, provider, name = session.request, session.provider, stated.name
    target, specifier = request.target, stated.requirement.specifier
    found = list(specifier.filter(provider.versions(name), prereleases=True))
    if name in target.fixed:
        if not found:
            text = f"{stated} would replace the image's {name} {target.fixed[name]}"
            yield Finding(str(stated.place), text, fatal=True)
        return
    if not found:
        build = image_build(version, target, None) if name == "torch" and version.local else None
        reason = incompatibility(build, target) if build and constrains_torch(target) else None
        text = reason or "is on no index that was named, so its files were not checked"
        yield Finding(str(stated.place), f"{stated} {text}", fatal=bool(reason))
        return
    release = provider.release(name, found[0])
    if release.obstacle:
        yield Finding(str(stated.place), f"{release} {release.obstacle.text}", fatal=True)
        return
    for fault in machine_faults(request, provider, release):
        yield Finding(str(stated.place), fault, fatal=True)
    if release.yanked is not None:
        yield Finding(str(stated.place), f"{release} is yanked", fatal=False)
    if builds_with_torch(provider, release):
        text = f"{release} builds against torch, so install it last, with --no-build-isolation"
        yield Finding(str(stated.place), text, fatal=False)
    elif release.needs_build and release.native:
        older = [each for each in provider.versions(name) if each <= release.version]
        best = Policy(request, provider).best(name, older)
        fix = f"use {name}=={best.version}" if best and not best.needs_build else None
        text = f"{release} has no wheel for the target, so installing it needs a compiler"
        yield Finding(str(stated.place), text, fatal=True, fix=fix)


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
            place = stated[dependency.name if is_the_images else release.name].place
            yield Finding(str(place), text, fatal=True)


def _fix_by_the_rules(
    active: ActiveCase, cases: Sequence[ActiveCase], pins: Versions, image: Versions
) -> str:
    """For when there is no index to solve against. It names no range that another rule forbids."""
    if active.rule.effect == "require" or active.case.compare:
        return remedy(active.rule, active.case)
    if active.rule.id.startswith(f"{DERIVED}gpu-"):
        # Only this release was read, so nothing shows that another would fit.
        return active.rule.advice or f"do without {active.case}"
    machine, escapes = {**image, **pins}, []
    for name in active.case.names:
        others = [
            case.case.members
            for case in cases
            if case.binding and case.rule.effect == "forbid" and name in case.case.names
            if all(
                m.name == name or (m.name in machine and covers(m, machine[m.name]))
                for m in case.case.members
            )
        ]
        forbidden = [member for members in others for member in members if member.name == name]
        escapes += escapes_from(forbidden, machine[name])
    return f"use {listed(escapes, 'or')}" if escapes else f"do without {active.case}"
