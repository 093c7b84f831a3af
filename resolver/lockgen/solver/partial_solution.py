"""The decisions so far, what follows from them, and which variable is decided next.

Both searches work on one of these, so they cannot differ in what they prefer.
"""

import heapq
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from lockgen.solver.nogoods import ABSENT, Nogood, Term, package_of
from lockgen.solver.problem import Problem


class Narrowing(NamedTuple):
    position: int
    variable: str
    states: int
    level: int
    reason: Nogood | None
    """None for a decision."""


class PartialSolution:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.decided: dict[str, int] = {}
        self.trail: list[Narrowing] = []
        self.history: defaultdict[str, list[Narrowing]] = defaultdict(list)
        self.demoted: dict[str, int] = {}
        """Packages that now choose after all others, the highest number last."""
        self.tried: Term | None = None
        """The candidate that was just expanded, until its nogoods have been propagated."""
        self._watched: defaultdict[str, list[Nogood]] = defaultdict(list)
        self._unchecked: list[Nogood] = []
        self._nogoods_seen = 0
        self._waiting: list[tuple[tuple[float, ...], str]] = []

    def states(self, variable: str) -> int:
        history = self.history[variable]
        return history[-1].states if history else self.problem.every_state(variable)

    def is_pending(self, variable: str) -> bool:
        return variable not in self.decided and not self.states(variable) & ABSENT

    def rank(self, variable: str) -> tuple[float, ...]:
        """Lower is decided first. An extra directly follows its package."""
        name = package_of(variable)
        if name != variable and name in self.decided:
            return (0,)
        return self.demoted.get(name, 0), *self.problem.priority(variable, self.states(variable))

    def next_variable(self) -> str | None:
        while self._waiting:
            rank, variable = self._waiting[0]
            if self.is_pending(variable) and rank >= self.rank(variable):
                name = package_of(variable)
                return variable if name in self.decided else name
            heapq.heappop(self._waiting)
            self._enqueue(variable)
        return None

    def next_state(self, variable: str) -> int:
        """0 where none is usable."""
        states = self.states(variable)
        if states == ABSENT or self.decided.get(package_of(variable)) == ABSENT:
            return states
        return self.problem.choose(variable, states)

    def attempt(self, variable: str, state: int) -> bool:
        """Decide, unless there is more to write out about this state first."""
        absent = ABSENT in (state, self.decided.get(package_of(variable)))
        if not absent and self.problem.expand(variable, state, self.decided, self.states(variable)):
            self.tried = variable, state
            return False
        self.narrow(variable, state, None)
        return True

    def narrow(self, variable: str, states: int, reason: Nogood | None) -> None:
        if reason is None:
            self.decided[variable] = states
            for extra in self.problem.extras_of[variable]:
                self._enqueue(extra)
        step = Narrowing(len(self.trail), variable, states, len(self.decided), reason)
        self.trail.append(step)
        self.history[variable].append(step)
        # Only a term that now holds can bring a nogood closer to occurring.
        watched = self._watched[variable]
        if step.level == 0:
            watched[:] = [nogood for nogood in watched if nogood.terms[variable] & states]
        self._unchecked += [n for n in watched if n.terms[variable] & states == states]
        self._enqueue(variable)

    def undo_to(self, level: int) -> None:
        while self.trail and self.trail[-1].level > level:
            step = self.trail.pop()
            self.history[step.variable].pop()
            if step.reason is None:
                del self.decided[step.variable]
            self._enqueue(step.variable)

    def watch(self, nogood: Nogood) -> None:
        for variable in nogood.terms:
            self._watched[variable].append(nogood)

    def check(self, nogood: Nogood) -> None:
        self._unchecked.append(nogood)

    def propagate(self) -> Nogood | None:
        """Narrow all that the nogoods force. Stops at, and returns, one that occurs."""
        for fresh in reversed(self.problem.nogoods[self._nogoods_seen :]):
            self.watch(fresh)
            self.check(fresh)
        self._nogoods_seen, self.tried = len(self.problem.nogoods), None
        while self._unchecked:
            nogood = self._unchecked.pop()
            open_variable = None
            for variable, forbidden in nogood.terms.items():
                states = self.states(variable)
                if states & ~forbidden:
                    if open_variable or not states & forbidden:
                        break
                    open_variable = variable
            else:
                if open_variable is None:
                    return nogood
                remaining = self.states(open_variable) & ~nogood.terms[open_variable]
                self.narrow(open_variable, remaining, nogood)
        return None

    def satisfier(self, term: Term) -> Narrowing:
        """The first narrowing after which the term holds."""
        variable, forbidden = term
        history = self.history[variable]
        return history[bisect_left(history, True, key=lambda step: not step.states & ~forbidden)]

    def opponents(self) -> set[str]:
        """The decided packages that rule out the candidate that was just tried."""
        if self.tried is None:
            return set()
        variable, state = self.tried
        name, found = package_of(variable), set()
        for nogood in self.problem.nogoods[self._nogoods_seen :]:
            others = [term for term in nogood.terms.items() if term[0] != variable]
            refuses = nogood.terms.get(variable, state) & state and not any(
                self.states(other) & ~forbidden for other, forbidden in others
            )
            if refuses and nogood.terms.keys() & {variable, name}:
                found |= self._decisions_behind(others)
        return found - {name}

    def _decisions_behind(self, terms: list[Term]) -> set[str]:
        found, seen = set(), set()
        for term in terms:
            step = self.satisfier(term)
            if step.level and step.position not in seen:
                seen.add(step.position)
                if step.reason is None:
                    found.add(package_of(step.variable))
                else:
                    terms += [t for t in step.reason.terms.items() if t[0] != step.variable]
        return found

    def _enqueue(self, variable: str) -> None:
        if self.is_pending(variable):
            heapq.heappush(self._waiting, (self.rank(variable), variable))
