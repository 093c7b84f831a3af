"""The smallest upgrade that removes a lock's known vulnerabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lockgen.advisories.source import AdvisorySource
from lockgen.model.errors import Inconclusive
from lockgen.model.requirements import UserRequirement
from lockgen.model.text import listed
from lockgen.project.lock_builder import Locked, make_lock
from lockgen.project.plan import Plan
from lockgen.project.security_fixes import way_past
from lockgen.session.session import Session


@dataclass(frozen=True)
class Secured:
    locked: Locked
    limits: Sequence[UserRequirement] = ()
    """They keep any larger upgrade clear of the same advisories."""
    fixes: Sequence[str] = ()
    notes: Sequence[str] = ()


def security_upgrade(
    plan: Plan, session: Session, locked: Locked, source: AdvisorySource | None
) -> Secured:
    if source is None:
        return Secured(locked)
    versions = locked.lock.versions()
    try:
        affected = {pin: a for pin, a in source.unignored(list(versions.items())).items() if a}
    except Inconclusive as error:
        return Secured(locked, notes=[f"vulnerabilities were not looked up: {error.message}"])
    request = replace(locked.solution.problem.request, kept=versions)
    limits, fixes, notes = [], [], list(filter(None, [source.age_warning()]))
    for (name, version), advisories in affected.items():
        # The first release with the fix skips the cooldown, and no later one does.
        near, removed = replace(request, near={**request.near, name: version}), []
        for each in advisories:
            way = way_past(near, session.provider, name, version, each)
            if way.limit:
                near = request = replace(near, constraints=[*near.constraints, way.limit])
                limits.append(way.limit)
                removed.append(each.id)
            else:
                notes.append(f"{each.id} stays in {name}: {way.reason}")
        fixes += [f"{name} {version} has {listed(removed)}"] if removed else []
    return Secured(make_lock(plan, session, request) if limits else locked, limits, fixes, notes)
