"""From a request to a solution, or to the proof that there is none."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import msgspec

from lockgen.model.errors import FetchError, Inconclusive
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement
from lockgen.model.text import listed
from lockgen.rules.findings import Finding, Gap
from lockgen.solver.days import other_days
from lockgen.solver.forward import walk_forward
from lockgen.solver.graph import Graph
from lockgen.solver.holdbacks import find_holdback, slide_floor
from lockgen.solver.image import broken_requirements
from lockgen.solver.learning import Impossible, LearningSearch
from lockgen.solver.nogoods import ABSENT, Cause, Skipped, Unusable, package_of
from lockgen.solver.partial_solution import PartialSolution
from lockgen.solver.problem import Problem
from lockgen.solver.request import Provider, Request
from lockgen.solver.solution import Solution
from lockgen.solver.wishes import Wish, costs_nothing, unmet_wishes, with_wish

__all__ = ["Conflict", "Solution", "solve"]

_MAX_ROUNDS = 60
# A wish whose pins fail the checks again and again only leads down the list of releases.
_ROUNDS_FOR_A_WISH = 6
_log = logging.getLogger(__name__)


class Conflict(Exception):
    """No set of pins exists. The causes alone are enough to show it."""

    def __init__(self, problem: Problem, causes: list[Cause]) -> None:
        self.problem = problem
        self.causes = causes

    def unusable(self) -> Iterator[Release]:
        """The releases that would have helped, each with its obstacle."""
        for cause in (each for each in self.causes if isinstance(each, Unusable)):
            for version in self.problem.versions_in(cause.name, cause.states):
                release = self.problem.provider.release(cause.name, version)
                yield msgspec.structs.replace(release, obstacle=self.problem.obstacle(release))

    def for_other_pythons(self) -> list[Release]:
        """Those of them that another Python might be able to install."""
        kinds = ("python", "files", "metadata")
        return [each for each in self.unusable() if each.obstacle and each.obstacle.kind in kinds]


def solve(request: Request, provider: Provider) -> Solution:
    """Meet all that binds, and then each wish in turn that costs nothing.

    Raises `Conflict` where no pins exist, and `Inconclusive` where the search gave up.
    """
    solution = _until_the_checks_pass(request, provider)
    tried: set[Wish] = set()
    while request.grants_wishes and (
        wishes := [each for each in unmet_wishes(solution) if each not in tried]
    ):
        wish = wishes[0]
        tried.add(wish)
        is_free = partial(costs_nothing, wish, solution)
        try:
            wished = with_wish(solution, wish)
            granted = _until_the_checks_pass(wished, provider, is_free, _ROUNDS_FOR_A_WISH)
        except FetchError:
            raise  # a failed download must not decide the pins
        except (Conflict, Inconclusive):
            _log.debug("%s only advises, since no pins obey it", wish.id)
            continue
        if is_free(granted):
            _log.debug("%s is obeyed, since that costs nothing", wish.id)
            solution = granted
        else:
            _log.debug("%s only advises, since obeying it has a cost", wish.id)
    return solution


def _until_the_checks_pass(
    request: Request,
    provider: Provider,
    is_wanted: Callable[[Solution], bool] = lambda _: True,
    rounds: int = _MAX_ROUNDS,
) -> Solution:
    """Solve, check the chosen pins, and solve again until the checks find nothing new.

    A solution that is not wanted anyway is returned unchecked, which spares its downloads.
    """
    first, finals = request, set[str]()
    for _ in range(rounds):
        try:
            solution = _with_all_it_needs(request, provider)
            _refuse_a_needless_prerelease(solution, finals, provider)
        except Conflict as conflict:
            if not (soft := _soft_causes(conflict)):
                raise
            _log.debug("waiving %s, which no pins can obey", listed(sorted({c.id for c in soft})))
            cases = [_waived(c, conflict) if c in soft else c for c in request.cases]
            request = replace(request, cases=cases)
            continue
        if not is_wanted(solution):
            return solution
        outcomes = request.derive(request, solution.graph.pins) if request.derive else ()
        versions = solution.graph.versions
        finals = finals or _finals(solution)
        known = {each.id for each in request.cases if each.broken_by(versions, request.image)}
        fresh = [each for each in outcomes if isinstance(each, Finding) and each.id not in known]
        if not (binding := [each for each in fresh if each.binds]):
            gaps = [each for each in outcomes if isinstance(each, Gap)]
            return msgspec.structs.replace(solution, advisories=fresh, gaps=gaps)
        for each in binding:
            _log.debug("solving again under %s (%s): %s", each.id, each.case, each.reason)
        request = replace(request, cases=[*request.cases, *binding])
    holds = (c for c in request.cases[len(first.cases) :] if c.strength == "steer" and c.cured_by)
    if rounds == _MAX_ROUNDS and (hold := next(holds, None)):
        _log.debug("waiving %s, which only leads down the list of releases", hold.id)
        cases = [*first.cases, hold.with_strength("waived")]
        return _until_the_checks_pass(replace(first, cases=cases), provider)
    raise Inconclusive(
        f"gave up after inspecting {rounds} sets of wheels",
        "pin the GPU packages that you need",
    )


def _refuse_a_needless_prerelease(solution: Solution, finals: set[str], provider: Provider) -> None:
    """A soft finding is not worth one, where a final release did before. `solve` then waives it."""
    request = solution.problem.request
    early = finals & (solution.graph.pins.keys() - _finals(solution))
    if barred := {name: False for name in early if request.takes_prereleases(name) is None}:
        try:
            _search(replace(request, prereleases={**request.prereleases, **barred}), provider)
        except Conflict as conflict:
            if _soft_causes(conflict):
                raise


def _finals(solution: Solution) -> set[str]:
    return {name for name, pin in solution.graph.pins.items() if not pin.version.is_prerelease}


def _waived(finding: Finding, conflict: Conflict) -> Finding:
    by_age = sorted(conflict.for_other_pythons(), key=lambda each: each.version)
    newest = {each.name: each.version for each in by_age}
    lacked = (*finding.lacks_wheels, *sorted(newest.items()))
    return replace(finding.with_strength("waived"), lacks_wheels=lacked)


def _soft_causes(conflict: Conflict) -> set[Finding]:
    findings = (cause for cause in conflict.causes if isinstance(cause, Finding))
    return {each for each in findings if each.strength == "steer"}


def _with_all_it_needs(request: Request, provider: Provider) -> Solution:
    """What a rule requires is locked even if the image has it, or it could not be verified."""
    solution = _keeping_the_image(request, provider)
    locked, image = solution.graph.versions, request.image
    needed = {
        each.name: finding
        for finding in (request.binding if image else ())
        if finding.case.require and finding.concerns(locked, image)
        for each in finding.case.required
        if each.name not in locked and image.get(each.name)
    }
    with suppress(Conflict):
        if needed:
            return _keeping_the_image(replace(request, needed=needed), provider)
    return solution


def _keeping_the_image(request: Request, provider: Provider) -> Solution:
    """The image's packages bind like constraints, until that would leave no sound answer."""
    solution = _without_slides(request, provider)
    tried: set[UserRequirement] = set()
    while True:
        broken = broken_requirements(request, provider, solution.graph.pins)
        fresh = [limit for limit in broken if limit not in tried]
        if not fresh:
            return msgspec.structs.replace(solution, breaks=broken)
        tried.update(fresh)
        # Usually they can all be kept. If not, each gets its own chance.
        for limits in [fresh, *([limit] for limit in fresh if len(fresh) > 1)]:
            stricter = replace(request, constraints=[*request.constraints, *limits])
            with suppress(Conflict):
                kept = _without_slides(stricter, provider)
                if _is_no_worse(kept, solution, limits):
                    _log.debug("keeping %s, which the image needs", listed(map(str, limits)))
                    solution, request = kept, stricter
                    if limits is fresh:
                        break


def _is_no_worse(kept: Solution, before: Solution, limits: Sequence[UserRequirement]) -> bool:
    """Only a package that the image limits may become old for the image's sake."""
    excused = {limit.name for limit in limits} | before.slides.keys()
    return kept.slides.keys() <= excused


def _without_slides(request: Request, provider: Provider) -> Solution:
    """Old releases lack the bounds of newer ones, so a search drifts to them. This stops it."""
    solution = _each_of_its_day(request, provider)
    request = solution.problem.request
    examined: set[str] = set()
    while name := next((name for name in solution.slides if name not in examined), None):
        examined.add(name)
        slide = solution.holdbacks[name]
        _log.debug("%s is years behind, so looking for pins without it", slide.pin)
        stricter = replace(request, floors={**request.floors, name: solution.slides[name]})
        try:
            solution, request = _search(stricter, provider), stricter
        except (Conflict, Inconclusive) as error:
            escapes_missing_wheel = slide.obstacle and slide.pin.needs_build
            escapes_missing_wheel = escapes_missing_wheel or _compiles_old_code(slide.pin, solution)
            # A soft rule is not worth a slide, and `solve` then waives it.
            is_for_a_soft_rule = isinstance(error, Conflict) and _soft_causes(error)
            if slide.cases or escapes_missing_wheel or is_for_a_soft_rule:
                raise
    return solution


def _compiles_old_code(pin: Release, solution: Solution) -> bool:
    """Whether one of its dependencies would be compiled for a Python that it predates."""
    graph, own = solution.graph, solution.problem.request.interpreter.version.minor
    return any(
        each.needs_build
        and max(each.other_pythons, default=own) < own
        and any(limit.parent == pin for limit in graph.limits(each.name))
        for each in graph.pins.values()
    )


def _each_of_its_day(request: Request, provider: Provider) -> Solution:
    """The days follow from the pins and the pins from the days, so this ends at a repeat."""
    tried = []
    while request.other_days not in tried:
        tried.append(request.other_days)
        solution = _search(request, provider)
        request = replace(request, other_days=other_days(solution))
    return solution


def _search(request: Request, provider: Provider, *, skips: bool = True) -> Solution:
    problem = Problem(request, provider)
    so_far = PartialSolution(problem)
    walk_forward(so_far)
    try:
        assignment = LearningSearch(so_far, skips=skips).run()
    except Impossible as impossible:
        causes = list(impossible.proof.root_causes())
        if any(isinstance(cause, Skipped) for cause in causes):
            return _search(request, provider, skips=False)
        raise Conflict(problem, causes) from None
    chosen = {
        name: problem.release(name, state)
        for name, state in assignment.items()
        if state != ABSENT and name == package_of(name)
    }
    graph = Graph(request, provider, chosen)
    _log.debug("the search chose %s", ", ".join(map(str, graph.pins.values())) or "nothing")
    found = (find_holdback(problem, graph, name) for name in graph.pins)
    holdbacks = {holdback.pin.name: holdback for holdback in found if holdback}
    floors = {name: slide_floor(problem, graph, each) for name, each in holdbacks.items()}
    slides = {name: floor for name, floor in floors.items() if floor}
    return Solution(problem, graph, holdbacks, slides)
