"""Whether an upgrade removes a vulnerability, and if not, what stands in its way."""

from dataclasses import replace
from typing import Literal

import msgspec
from packaging.version import Version

from lockgen.advisories.records import Advisory
from lockgen.model.errors import Inconclusive, Place
from lockgen.model.requirements import UserRequirement, parse_requirement, without_marker
from lockgen.model.text import listed
from lockgen.model.versions import newer_than
from lockgen.rules.findings import Finding
from lockgen.solver.nogoods import Asked, Depends
from lockgen.solver.policy import Policy
from lockgen.solver.request import Provider, Request
from lockgen.solver.solve import Conflict, solve

Verdict = Literal[
    "upgrade", "image", "python", "machine", "rule", "requirement", "no fix", "unknown"
]
_ADVISORIES = Place("known vulnerabilities")


class Way(msgspec.Struct, frozen=True):
    verdict: Verdict
    reason: str
    limit: UserRequirement | None = None
    """A constraint that brings the upgrade about."""


def way_past(
    request: Request, provider: Provider, name: str, version: Version, advisory: Advisory
) -> Way:
    """`request` keeps the present pins."""
    if name in request.target.fixed:
        return Way("image", f"the {request.target.name} image fixes {name}")
    try:
        newer = newer_than(provider.versions(name), version)
        sound = [v for v in newer if not v.is_prerelease and not advisory.affects(name, v)]
        if not sound:
            return Way("no fix", f"no later release of {name} is free of it")
        policy = Policy(request, provider)
        if obstacle := all(policy.obstacle(provider.release(name, v)) for v in sound) and (
            policy.obstacle(provider.release(name, min(sound)))
        ):
            kind: Verdict = "python" if obstacle.kind == "python" else "machine"
            return Way(kind, f"{name} {min(sound)} {obstacle.text}")
        releases = list(policy.usable(name, sound))
        if all(each.needs_compiler for each in releases):
            return Way("python", f"no later {name} has a wheel for this Python and platform")
        gaps = (f"!={v}" for v in newer if v > min(sound) and advisory.affects(name, v))
        bounds = ",".join([f">={min(sound)}", *gaps])
        limit = UserRequirement(parse_requirement(name + bounds), _ADVISORIES)
        pins = solve(
            replace(request, constraints=[*request.constraints, limit]), provider
        ).graph.pins
    except Conflict as conflict:
        return _obstacle(conflict, name)
    except Inconclusive as error:
        return Way("unknown", error.message)
    others = [n for n, pin in pins.items() if request.kept.get(n, pin.version) != pin.version]
    with_others = f", with {listed(moved)}" if (moved := sorted({*others} - {name})) else ""
    if name not in pins:
        return Way("upgrade", f"upgrade {listed(moved)}, and {name} goes", limit)
    return Way("upgrade", f"upgrade to {pins[name]}{with_others}", limit)


def _obstacle(conflict: Conflict, name: str) -> Way:
    causes, fixed = conflict.causes, conflict.problem.request.target.fixed
    if rules := sorted({each.id for each in causes if isinstance(each, Finding)}):
        return Way("rule", f"rule {listed(rules)} holds it")
    depends = [each for each in causes if isinstance(each, Depends)]
    caps = [each for each in depends if each.requirement.name == name] or depends
    asked = [e.stated for e in causes if isinstance(e, Asked) and e.stated.place != _ADVISORIES]
    reasons = [f"{each.place} asks for {each}" for each in asked if each.requirement.specifier]
    if caps:
        cap = max(caps, key=lambda each: (each.release.name, each.release.version))
        reasons.append(f"{cap.release} needs {without_marker(cap.requirement)}")
    by_the_image = any({d.release.name, d.requirement.name} & fixed.keys() for d in depends)
    return Way("image" if by_the_image else "requirement", listed(reasons) or "other pins hold it")
