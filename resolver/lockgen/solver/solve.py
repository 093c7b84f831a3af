"""From a request to a solution, or to the proof that there is none."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from lockgen.model.errors import FetchError, Inconclusive
from lockgen.model.requirements import UserRequirement
from lockgen.rules.rule import Rule
from lockgen.rules.scope import ActiveCase
from lockgen.solver.forward import walk_forward
from lockgen.solver.graph import Graph
from lockgen.solver.holdbacks import find_holdback, slide_floor
from lockgen.solver.image import broken_requirements
from lockgen.solver.learning import Impossible, LearningSearch
from lockgen.solver.nogoods import ABSENT, Cause, Skipped, package_of
from lockgen.solver.partial_solution import PartialSolution
from lockgen.solver.problem import Problem
from lockgen.solver.request import Provider, Request
from lockgen.solver.solution import Solution
from lockgen.solver.wishes import costs_nothing, unmet_wishes, with_wish

__all__ = ["Conflict", "Solution", "solve"]

_MAX_ROUNDS = 60


class Conflict(Exception):
    """No set of pins exists. The causes alone are enough to show it."""

    def __init__(self, problem: Problem, causes: list[Cause]) -> None:
        self.problem = problem
        self.causes = causes


def solve(request: Request, provider: Provider) -> Solution:
    """Meet all that binds, and then each wish in turn that costs nothing."""
    solution = _with_wheel_facts(request, provider)
    tried: set[Rule] = set()
    while request.grants_wishes and (
        wishes := [w for w in unmet_wishes(solution) if w not in tried]
    ):
        wish = wishes[0]
        tried.add(wish)
        try:
            granted = _with_wheel_facts(with_wish(solution, wish), provider)
        except FetchError:
            raise  # a failed download must not decide the pins
        except (Conflict, Inconclusive):
            continue
        if costs_nothing(wish, solution, granted):
            solution = granted
    return solution


def _with_wheel_facts(request: Request, provider: Provider) -> Solution:
    """Solve, derive what the chosen wheels need, and solve again until they need nothing new."""
    for _ in range(_MAX_ROUNDS):
        try:
            solution = _with_all_it_needs(request, provider)
        except Conflict as conflict:
            soft = _soft_causes(conflict)
            if not soft:
                raise
            cases = [
                replace(c, binding=False, is_soft=False) if c in soft else c for c in request.cases
            ]
            request = replace(request, cases=cases)
            continue
        derived = request.derive(request, solution.graph.pins) if request.derive else ()
        versions = solution.graph.versions
        known = {c.rule.id for c in request.cases if c.broken_by(versions, request.image)}
        fresh = [each for each in derived if each.rule.id not in known]
        if not any(each.binding for each in fresh):
            return msgspec.structs.replace(solution, advisories=fresh)
        request = replace(request, cases=[*request.cases, *(c for c in fresh if c.binding)])
    raise Inconclusive(
        f"gave up after inspecting {_MAX_ROUNDS} sets of wheels",
        "pin the GPU packages that you need",
    )


def _soft_causes(conflict: Conflict) -> set[ActiveCase]:
    return {cause for cause in conflict.causes if isinstance(cause, ActiveCase) and cause.is_soft}


def _with_all_it_needs(request: Request, provider: Provider) -> Solution:
    """What a rule requires is locked even if the image has it, or it could not be verified."""
    solution = _keeping_the_image(request, provider)
    locked, image = solution.graph.versions, request.image
    needed = {
        each.name: active
        for active in (request.binding if image else ())
        if active.case.require and active.concerns(locked, image)
        for each in active.case.required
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
        broken = broken_requirements(request, provider, solution.graph)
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
                    solution, request = kept, stricter
                    if limits is fresh:
                        break


def _is_no_worse(kept: Solution, before: Solution, limits: Sequence[UserRequirement]) -> bool:
    """Only a package that the image limits may become old for the image's sake."""
    excused = {limit.name for limit in limits} | before.slides.keys()
    return kept.slides.keys() <= excused


def _without_slides(request: Request, provider: Provider) -> Solution:
    """Old releases lack the bounds of newer ones, so a search drifts to them. This stops it."""
    solution = _search(request, provider)
    examined: set[str] = set()
    while name := next((name for name in solution.slides if name not in examined), None):
        examined.add(name)
        slide = solution.holdbacks[name]
        stricter = replace(request, floors={**request.floors, name: solution.slides[name]})
        try:
            solution, request = _search(stricter, provider), stricter
        except (Conflict, Inconclusive) as error:
            escapes_missing_wheel = slide.obstacle and slide.pin.needs_build
            # A soft rule is not worth a slide, and `solve` then waives it.
            is_for_a_soft_rule = isinstance(error, Conflict) and _soft_causes(error)
            if slide.cases or escapes_missing_wheel or is_for_a_soft_rule:
                raise
    return solution


def _search(request: Request, provider: Provider, *, skips: bool = True) -> Solution:
    problem = Problem(request, provider)
    partial = PartialSolution(problem)
    walk_forward(partial)
    try:
        assignment = LearningSearch(partial, skips=skips).run()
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
    found = (find_holdback(problem, graph, name) for name in graph.pins)
    holdbacks = {holdback.pin.name: holdback for holdback in found if holdback}
    floors = {name: slide_floor(problem, graph, each) for name, each in holdbacks.items()}
    slides = {name: floor for name, floor in floors.items() if floor}
    return Solution(problem, graph, holdbacks, slides)
