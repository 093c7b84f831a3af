"""Wishes: rules that may not matter to this project, and so are obeyed only for free."""

from dataclasses import replace
from typing import NamedTuple

from lockgen.model.releases import Release
from lockgen.rules.rule import Case, covers
from lockgen.solver.request import Request
from lockgen.solver.solution import Solution


class Wish(NamedTuple):
    """A finding of the strength `prefer`, with all the cases of its rule."""

    id: str
    cases: tuple[Case, ...]
    uses: tuple[str, ...]
    reason: str


def unmet_wishes(solution: Solution) -> list[Wish]:
    """Those about what the user asked for come first, since meeting one can settle others."""
    requested = _requested(solution)
    unmet = [each for each in solution.unheeded() if each.strength == "prefer"]
    unmet.sort(key=lambda each: len(set(each.case.names) - requested))
    return [
        Wish(each.id, each.rule.case if each.rule else (each.case,), each.uses, each.reason)
        for each in unmet
    ]


def with_wish(solution: Solution, wish: Wish) -> Request:
    """All of the rule's cases bind, or the search could escape from one into the next."""
    request = solution.problem.request
    own = [
        each
        for each in (*request.cases, *solution.advisories)
        if each.strength == "prefer" and each.id == wish.id
    ]
    others = [each for each in request.cases if each not in own]
    steering = [each.with_strength("steer") for each in own]
    return replace(request, cases=[*others, *steering], needed={})


def costs_nothing(wish: Wish, before: Solution, after: Solution) -> bool:
    return not (
        after.slides.keys() - before.slides.keys()
        or _builds(after) - _builds(before)
        or _prereleases(after) - _prereleases(before)
        or _harms_the_image(wish, before, after)
        or _breaks_a_rule(wish, before, after)
        or _drops_a_security_fix(before, after)
        or _retreats(wish, before, after)
        or _moves_a_bystander(wish, before, after)
    )


def _requested(solution: Solution) -> set[str]:
    return {each.name for each in solution.problem.request.requirements}


def _builds(solution: Solution) -> set[str]:
    return {name for name, pin in solution.graph.pins.items() if pin.needs_build}


def _prereleases(solution: Solution) -> set[str]:
    """Some projects publish nothing else, so only those that pass over a final release count."""
    versions = solution.problem.provider.versions
    return {
        name
        for name, pin in solution.graph.pins.items()
        if pin.version.is_prerelease and not all(each.is_prerelease for each in versions(name))
    }


def _replaced(solution: Solution) -> set[str]:
    image, pins = solution.problem.request.image, solution.graph.pins
    return {name for name in image.keys() & pins.keys() if pins[name].version != image[name]}


def _gone_back(before: Solution, after: Solution) -> set[str]:
    old, new = before.graph.pins, after.graph.pins
    return {name for name in old.keys() & new.keys() if new[name].version < old[name].version}


def _in_the_way(before: Solution, after: Solution) -> set[str]:
    """The packages whose pins did not allow those that came after."""
    return {
        limit.parent.name
        for name, pin in after.graph.pins.items()
        if name in before.graph.pins
        for limit in before.graph.limits(name)
        if isinstance(limit.parent, Release) and not covers(limit.requirement, pin.version)
    }


def _harms_the_image(wish: Wish, before: Solution, after: Solution) -> bool:
    """A use that nobody has shown is not even worth replacing one of the image's packages."""
    replaces_more, target = _replaced(after) - _replaced(before), after.problem.request.target
    if target.may_hold_more:
        # Its list may be incomplete, so an added package could replace one as well.
        added = after.graph.pins.keys() - before.graph.pins.keys() - target.preinstalled.keys()
        replaces_more |= added & {each.name for case in wish.cases for each in case.required}
    return bool(set(after.breaks) - set(before.breaks) or (wish.uses and replaces_more))


def _breaks_a_rule(wish: Wish, before: Solution, after: Solution) -> bool:
    """The wish itself is still broken, or a soft rule was waived to make room for it."""
    known = {each.id for each in before.unheeded()} - {wish.id}
    return any(
        each.id == wish.id or each.strength == "waived"
        for each in after.unheeded()
        if each.id not in known
    )


def _drops_a_security_fix(before: Solution, after: Solution) -> bool:
    """A rule that names a security fix loses it where going back is what obeys the rule."""
    gone_back, image = _gone_back(before, after), before.problem.request.image
    return any(
        not gone_back.isdisjoint(each.case.names)
        and each.broken_by(before.graph.versions, image)
        and not each.broken_by(after.graph.versions, image)
        for each in after.problem.request.cases
        if each.security
    )


def _retreats(wish: Wish, before: Solution, after: Solution) -> bool:
    """The faulty package went back to before its fault, since the real cure is out of reach."""
    gone_back, versions = _gone_back(before, after), before.problem.provider.versions
    for case in wish.cases if wish.uses else ():
        subject = case.members[0]
        if subject.name in gone_back:
            newest = next((each for each in versions(subject.name) if not each.is_prerelease), None)
            is_mended_later = not any(
                covers(each.member(subject.name), newest)
                for each in wish.cases
                if subject.name in each.names
            )
            if case.require or is_mended_later:
                return True
    return False


def _moves_a_bystander(wish: Wish, before: Solution, after: Solution) -> bool:
    named = {each.name for case in wish.cases for each in (*case.members, *case.required)}
    gone_back, requested = _gone_back(before, after), _requested(before)
    if gone_back.isdisjoint(named):
        # One that set a limit only escaped to before it did. Others follow a later release's needs.
        return not gone_back.isdisjoint(requested | _in_the_way(before, after))
    # A matter between two mere dependencies does not hold back what the user asked for.
    return requested.isdisjoint(named) and not requested.isdisjoint(gone_back)
