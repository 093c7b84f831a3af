"""The first attempt: resolvelib, for as long as it never has to take a pin back.

Its backtracking is where resolvelib goes wrong: it skips decisive pins, and loses requirements
when it replaces one. So that part is left to `learning`, which starts from what was read here.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from resolvelib import AbstractProvider, BaseReporter, ResolutionError, Resolver
from resolvelib.structs import RequirementInformation

from lockgen.solver.learning import REFUSALS_BEFORE_SWAP
from lockgen.solver.nogoods import ABSENT, Assignment, Nogood, package_of
from lockgen.solver.problem import Problem

# A round of resolvelib revisits every package, so large graphs are quicker without it.
_MAX_VARIABLES = 200


class _States(NamedTuple):
    """A requirement (any of these states) and a candidate (just one) alike."""

    variable: str
    states: int


class _NeedsBacktracking(Exception):
    pass


class _Walk(AbstractProvider[_States, _States, str], BaseReporter[_States, _States, str]):
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._refusals: Counter[str] = Counter()
        self._allowed: dict[str, int] = {}
        self.pins: dict[str, int] = {}

    def identify(self, requirement_or_candidate: _States) -> str:
        return requirement_or_candidate.variable

    def get_preference(
        self,
        identifier: str,
        resolutions: Mapping[str, _States],
        candidates: Mapping[str, Iterator[_States]],
        information: Mapping[str, Iterator[RequirementInformation[_States, _States]]],
        backtrack_causes: Sequence[RequirementInformation[_States, _States]],
    ) -> Any:
        states = self._common(identifier, (each.requirement for each in information[identifier]))
        self._allowed[identifier] = states
        name = package_of(identifier)
        waits = name != identifier and name not in self.pins
        rank = (0, 0) if name != identifier else self._problem.priority(identifier, states)
        return bool(states & ABSENT), waits, rank, identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[_States]],
        incompatibilities: Mapping[str, Iterator[_States]],
    ) -> Callable[[], Iterator[_States]]:
        allowed = self._common(identifier, requirements[identifier])

        def candidates() -> Iterator[_States]:
            states = allowed
            while state := states & ABSENT or self._problem.choose(identifier, states):
                yield _States(identifier, state)
                states &= ~state

        return candidates

    def is_satisfied_by(self, requirement: _States, candidate: _States) -> bool:
        return bool(requirement.states & candidate.states)

    def get_dependencies(self, candidate: _States) -> Iterable[_States]:
        variable, state = candidate
        if state != ABSENT and self.pins.get(package_of(variable)) == ABSENT:
            raise _NeedsBacktracking
        others = self._allowed.get(variable, 0)
        while True:
            needs = list(
                _consequences(self._problem.about[variable], self.pins | {variable: state})
            )
            if not all(need.states for need in needs):
                return [_States(variable, 0)]
            if state == ABSENT or not self._problem.expand(variable, state, self.pins, others):
                return needs

    def pinning(self, candidate: _States) -> None:
        outdated = self.pins.keys() & {candidate.variable, *self._problem.giving_way}
        if outdated or len(self._allowed) > _MAX_VARIABLES:
            raise _NeedsBacktracking
        self.pins[candidate.variable] = candidate.states

    def rejecting_candidate(self, criterion: object, candidate: _States) -> None:
        self._refusals[candidate.variable] += 1
        if self._refusals[candidate.variable] >= REFUSALS_BEFORE_SWAP:
            raise _NeedsBacktracking

    def resolving_conflicts(self, causes: object) -> None:
        raise _NeedsBacktracking

    def _common(self, variable: str, requirements: Iterable[_States]) -> int:
        states = self._problem.every_state(variable)
        for requirement in requirements:
            states &= requirement.states
        for nogood in self._problem.about[variable]:
            if len(nogood.terms) == 1:
                states &= ~nogood.terms[variable]
        return states


def _consequences(nogoods: Iterable[Nogood], pins: Assignment) -> Iterator[_States]:
    """What each nogood demands of its last open variable. No states at all means a conflict."""
    for nogood in nogoods:
        if all(pins[v] & states for v, states in nogood.terms.items() if v in pins):
            undecided = [variable for variable in nogood.terms if variable not in pins]
            if not undecided:
                yield _States("", 0)
            elif len(undecided) == 1:
                yield _States(undecided[0], ~nogood.terms[undecided[0]])


def walk_forward(problem: Problem) -> Assignment | None:
    """None says nothing about whether an answer exists."""
    walk = _Walk(problem)
    roots = list(_consequences(problem.nogoods, {}))
    if not all(root.states for root in roots):
        return None
    try:
        Resolver(walk, walk).resolve(roots, max_rounds=_MAX_VARIABLES)
    except (_NeedsBacktracking, ResolutionError, RecursionError):
        return None
    return None if any(nogood.occurs_in(walk.pins) for nogood in problem.nogoods) else walk.pins
