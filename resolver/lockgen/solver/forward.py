"""The first leg of the search: resolvelib pins packages until a candidate is refused.

Its backtracking is where resolvelib goes wrong: it skips decisive pins, and loses requirements
when it replaces one. So `learning` takes over at that point, with the decisions made here.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from resolvelib import AbstractProvider, BaseReporter, ResolutionError, Resolver
from resolvelib.structs import RequirementInformation

from lockgen.solver.partial_solution import PartialSolution

# A round of resolvelib revisits every package, so large graphs are quicker without it.
_MAX_ROUNDS = 200


class _States(NamedTuple):
    """A requirement (any of these states) and a candidate (just one) alike."""

    variable: str
    states: int


class _NeedsBacktracking(Exception):
    pass


class _ForwardProvider(AbstractProvider[_States, _States, str]):
    def __init__(self, partial: PartialSolution) -> None:
        self._partial = partial
        self._reported = 0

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
        return self._partial.rank(identifier), identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[_States]],
        incompatibilities: Mapping[str, Iterator[_States]],
    ) -> Callable[[], Iterator[_States]]:
        def best() -> Iterator[_States]:
            if state := self._partial.next_state(identifier):
                yield _States(identifier, state)

        return best

    def is_satisfied_by(self, requirement: _States, candidate: _States) -> bool:
        return bool(requirement.states & candidate.states)

    def get_dependencies(self, candidate: _States) -> list[_States]:
        partial, (variable, state) = self._partial, candidate
        while (partial.next_variable(), partial.next_state(variable)) == candidate:
            if partial.attempt(variable, state):
                return self.new_requirements()
            if partial.problem.giving_way or partial.opponents():
                break
            self._propagate()
        raise _NeedsBacktracking

    def new_requirements(self) -> list[_States]:
        """What has been narrowed since the last call."""
        self._propagate()
        steps, self._reported = self._partial.trail[self._reported :], len(self._partial.trail)
        pending = (step for step in steps if self._partial.is_pending(step.variable))
        return [_States(step.variable, step.states) for step in pending]

    def _propagate(self) -> None:
        if conflict := self._partial.propagate():
            self._partial.check(conflict)
            raise _NeedsBacktracking


class _StopAtConflicts(BaseReporter[_States, _States, str]):
    def resolving_conflicts(self, causes: object) -> None:
        raise _NeedsBacktracking


def walk_forward(partial: PartialSolution) -> None:
    """Adds decisions to `partial`. Stopping early says nothing about whether an answer exists."""
    provider = _ForwardProvider(partial)
    with suppress(_NeedsBacktracking, ResolutionError):
        Resolver(provider, _StopAtConflicts()).resolve(provider.new_requirements(), _MAX_ROUNDS)
