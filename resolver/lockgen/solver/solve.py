"""From a request to a solution, or to the proof that there is none."""

from dataclasses import dataclass, replace
from datetime import date

from lockgen.model.errors import Inconclusive
from lockgen.solver.forward import walk_forward
from lockgen.solver.graph import Graph
from lockgen.solver.holdbacks import Holdback, find_holdback, slide_floor
from lockgen.solver.learning import Impossible, LearningSearch
from lockgen.solver.nogoods import ABSENT, Cause, package_of
from lockgen.solver.partial_solution import PartialSolution
from lockgen.solver.problem import Problem
from lockgen.solver.request import Provider, Request


class Conflict(Exception):
    """No set of pins exists. The causes alone are enough to show it."""

    def __init__(self, problem: Problem, causes: list[Cause]) -> None:
        self.problem = problem
        self.causes = causes


@dataclass(frozen=True)
class Solution:
    problem: Problem
    graph: Graph
    holdbacks: dict[str, Holdback]
    slides: dict[str, date]
    """Ancient pins that nothing could avoid, each with the day that it falls before."""


def solve(request: Request, provider: Provider) -> Solution:
    """Old releases lack the bounds of newer ones, so a search drifts to them. This stops it."""
    solution = _search(request, provider)
    examined: set[str] = set()
    while name := next((name for name in solution.slides if name not in examined), None):
        examined.add(name)
        slide = solution.holdbacks[name]
        stricter = replace(request, floors={**request.floors, name: solution.slides[name]})
        try:
            solution, request = _search(stricter, provider), stricter
        except (Conflict, Inconclusive):
            escapes_missing_wheel = slide.obstacle and slide.pin.needs_build
            if slide.cases or escapes_missing_wheel:
                raise
    return solution


def _search(request: Request, provider: Provider) -> Solution:
    problem = Problem(request, provider)
    partial = PartialSolution(problem)
    walk_forward(partial)
    try:
        assignment = LearningSearch(partial).run()
    except Impossible as impossible:
        raise Conflict(problem, list(impossible.proof.root_causes())) from None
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
