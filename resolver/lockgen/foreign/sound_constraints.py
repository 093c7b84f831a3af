"""The fewest constraints that lead a resolver with no rules to a sound set of pins."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec
from packaging.version import Version

from lockgen.foreign.one_change import new_prereleases
from lockgen.foreign.pinned_file import PinnedFile
from lockgen.model.errors import Inconclusive, Place, Refusal
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.model.text import listed, one_line
from lockgen.project.rule_effects import rule_effects
from lockgen.rules.findings import Finding
from lockgen.session.session import Session
from lockgen.solver.blockers import solve_or_refuse
from lockgen.solver.request import Request
from lockgen.solver.solve import Conflict, Solution, solve

_MOST_ROUNDS = 10


class Constraint(msgspec.Struct, frozen=True):
    requirement: str
    reason: str
    adds: bool = False
    """Nothing asks for this package, so a constraint alone would not bring it."""

    @property
    def stated(self) -> UserRequirement:
        return UserRequirement(parse_requirement(self.requirement), Place("--fix"))


def sound_constraints(session: Session, pinned: PinnedFile) -> list[Constraint]:
    """They work both for a tool that keeps the file's pins and for one that starts afresh."""
    own = list(session.request.requirements)
    roots = [each for each in pinned.roots(session) if each.name not in {r.name for r in own}]
    # The file cannot show which pins the user chose, so those that nothing needs move last.
    exact = [pinned.exact[each.name] for each in roots]
    request = pinned.request(session, [*own, *roots])
    try:
        sound = solve(replace(request, requirements=[*own, *exact]), session.provider)
        request = replace(request, requirements=[*own, *exact])
    except Conflict:
        sound = solve_or_refuse(request, session.provider)
    if early := new_prereleases(sound.graph, pinned):
        raise Refusal(
            f"only a pre-release avoids the problems: {listed(map(str, early))}",
            "pin it yourself to accept that",
        )
    found = list(_steps(pinned.versions, sound))
    # lockgen's own solver would avoid these unasked, which would make their constraints look idle.
    releases = pinned.releases(session)
    suited = {n for n, each in releases.items() if not session.provider.metadata(each).obstacle}
    unsuited = pinned.versions.keys() - (request.kept.keys() & suited)
    for _ in range(_MOST_ROUNDS):
        if not (further := [c for c in _unsound(session, request, found) if c not in found]):
            break
        found += further
    for each in sorted(found, key=lambda each: not each.reason.startswith("It moves")):
        rest = [other for other in found if other != each]
        with suppress(Conflict, Inconclusive):
            if each.stated.name not in unsuited and not _unsound(session, request, rest):
                found = rest
    return found


def _unsound(session: Session, request: Request, found: Sequence[Constraint]) -> list[Constraint]:
    """What would still have to change after another tool had resolved with these."""
    request = replace(
        request,
        requirements=[*request.requirements, *(each.stated for each in found if each.adds)],
        constraints=[*request.constraints, *(each.stated for each in found)],
    )
    for kept in (request.kept, {}):
        plain = solve(replace(request, cases=(), derive=None, kept=kept), session.provider)
        chosen = {name: pin.version for name, pin in plain.graph.pins.items()}
        if steps := list(_steps(chosen, solve(replace(request, kept=chosen), session.provider))):
            return steps
    return []


def _steps(before: Mapping[str, Version], sound: Solution) -> Iterator[Constraint]:
    problem, graph = sound.problem, sound.graph
    causes = {name: finding for finding, name, _ in rule_effects(sound)}
    broken = [c for c in problem.request.binding if c.broken_by(before, problem.request.image)]
    for name, pin in graph.pins.items():
        by_rules = [e for e in graph.edges[name] if isinstance(e.parent, Finding)]
        cause = next((c for c in broken if name in c.case.names), None) or causes.get(name)
        reason = f"{cause.reason} (rule {cause.id})" if cause else ""
        if name not in before:
            if by_rules == graph.edges[name]:
                wanted = by_rules[0].requirement
                yield Constraint(f"{name}{wanted.specifier}", one_line(reason), adds=True)
            continue
        old, versions = before[name], problem.provider.versions(name)
        if pin.version.public == old.public:
            continue
        later = [v for v in versions if v > pin.version and not v.is_prerelease]
        bound = f">={pin.version.public}"
        if pin.version < old:
            bound = f"<{min(later, default=old).public}"
        if old in versions and not reason:
            release = problem.provider.release(name, old)
            if obstacle := problem.obstacle(release) or problem.provider.metadata(release).obstacle:
                reason = f"{release} {obstacle.text}."
            elif release.needs_build:
                reason = f"{release} has no wheel for {problem.request.target.summary()}."
        yield Constraint(name + bound, one_line(reason or "It moves with the other packages."))
