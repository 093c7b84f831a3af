"""A complete search: propagate, decide, and learn a new nogood from every conflict."""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from typing import NamedTuple

from lockgen.solver.nogoods import ABSENT, Assignment, Derived, Nogood, package_of
from lockgen.solver.problem import Problem
from lockgen.values.errors import Inconclusive

REFUSALS_BEFORE_SWAP = 5
MAX_CONFLICTS = 20_000


class Impossible(Exception):
    def __init__(self, proof: Nogood) -> None:
        self.proof = proof


class _Step(NamedTuple):
    position: int
    variable: str
    states: int
    level: int
    reason: Nogood | None
    """None for a decision."""


class LearningSearch:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._trail: list[_Step] = []
        self._history: defaultdict[str, list[_Step]] = defaultdict(list)
        self._decided: dict[str, int] = {}
        self._watched: defaultdict[str, list[Nogood]] = defaultdict(list)
        self._unchecked: list[Nogood] = []
        self._nogoods_seen = 0
        self._waiting: list[tuple[tuple[float, ...], str]] = []
        self._refusals: Counter[tuple[str, str]] = Counter()
        self._demoted: dict[str, int] = {}
        self._given_way = len(problem.giving_way)
        self._conflicts = 0

    def run(self) -> Assignment:
        while True:
            self._propagate()
            if variable := self._next_variable():
                self._try(variable)
            elif not self._settle_an_absence():
                return self._decided

    def _states(self, variable: str) -> int:
        history = self._history[variable]
        return history[-1].states if history else self._problem.every_state(variable)

    def _narrow(self, variable: str, states: int, reason: Nogood | None) -> None:
        if reason is None:
            self._decided[variable] = states
        step = _Step(len(self._trail), variable, states, len(self._decided), reason)
        self._trail.append(step)
        self._history[variable].append(step)
        # Only a term that now holds can bring a nogood closer to occurring.
        watched = self._watched[variable]
        if step.level == 0:
            watched[:] = [nogood for nogood in watched if nogood.terms[variable] & states]
        self._unchecked += [n for n in watched if n.terms[variable] & states == states]
        self._enqueue(variable)

    def _watch(self, nogood: Nogood) -> None:
        for variable in nogood.terms:
            self._watched[variable].append(nogood)

    def _undo_to(self, level: int) -> None:
        while self._trail and self._trail[-1].level > level:
            step = self._trail.pop()
            self._history[step.variable].pop()
            if step.reason is None:
                del self._decided[step.variable]
            self._enqueue(step.variable)

    def _propagate(self) -> None:
        for fresh in reversed(self._problem.nogoods[self._nogoods_seen :]):
            self._watch(fresh)
            self._unchecked.append(fresh)
        self._nogoods_seen = len(self._problem.nogoods)
        while self._unchecked:
            nogood = self._unchecked.pop()
            open_variable = None
            for variable, forbidden in nogood.terms.items():
                states = self._states(variable)
                if states & ~forbidden:
                    if open_variable or not states & forbidden:
                        break
                    open_variable = variable
            else:
                if open_variable is None:
                    self._unchecked.append(self._learn(nogood))
                else:
                    remaining = self._states(open_variable) & ~nogood.terms[open_variable]
                    self._narrow(open_variable, remaining, nogood)

    def _learn(self, conflict: Nogood) -> Nogood:
        """Resolve against the latest cause until one variable alone is to blame, and jump back."""
        self._conflicts += 1
        if self._conflicts > MAX_CONFLICTS:
            raise Inconclusive(
                f"gave up after {MAX_CONFLICTS} conflicts", "narrow the search with lower bounds"
            )
        nogood = conflict
        while nogood.terms:
            *earlier, latest = sorted(map(self._satisfier, nogood.terms.items()))
            level = earlier[-1].level if earlier else 0
            if latest.reason is None or level < latest.level:
                if nogood is not conflict:
                    self._watch(nogood)
                self._undo_to(level)
                return nogood
            nogood = self._resolvent(nogood, latest.reason, latest.variable)
        raise Impossible(nogood)

    def _satisfier(self, term: tuple[str, int]) -> _Step:
        variable, forbidden = term
        history = self._history[variable]
        return history[bisect_left(history, True, key=lambda step: not step.states & ~forbidden)]

    def _resolvent(self, first: Nogood, second: Nogood, pivot: str) -> Nogood:
        terms = dict(first.terms)
        for variable, states in second.terms.items():
            terms[variable] = terms.get(variable, states) & states
        terms[pivot] = first.terms[pivot] | second.terms[pivot]
        if terms[pivot] == self._problem.every_state(pivot):
            del terms[pivot]
        return Nogood(terms, Derived(first, second))

    def _rank(self, variable: str) -> tuple[float, ...]:
        name = package_of(variable)
        if name != variable and name in self._decided:
            return (0,)
        return self._demoted.get(name, 0), *self._problem.priority(variable, self._states(variable))

    def _is_pending(self, variable: str) -> bool:
        return variable not in self._decided and not self._states(variable) & ABSENT

    def _enqueue(self, variable: str) -> None:
        if self._is_pending(variable):
            heapq.heappush(self._waiting, (self._rank(variable), variable))

    def _next_variable(self) -> str | None:
        while self._waiting:
            rank, variable = self._waiting[0]
            if self._is_pending(variable) and rank >= self._rank(variable):
                name = package_of(variable)
                return variable if name in self._decided else name
            heapq.heappop(self._waiting)
            self._enqueue(variable)
        return None

    def _try(self, variable: str) -> None:
        problem, states = self._problem, self._states(variable)
        if self._decided.get(package_of(variable)) == ABSENT:
            state = states
        elif states == ABSENT:
            state = ABSENT
        elif not (state := problem.choose(variable, states)):
            problem.rule_out(variable, states & ~ABSENT)
            return
        elif problem.expand(variable, state, self._decided, states):
            for name in problem.giving_way[self._given_way :]:
                self._take_back(name)
            self._given_way = len(problem.giving_way)
            self._swap_after_refusals(variable, state)
            return
        self._narrow(variable, state, None)

    def _swap_after_refusals(self, variable: str, state: int) -> None:
        """Rather than walk a package back through its history, let its opponent choose second."""
        name, opponents = package_of(variable), set()
        for nogood in self._problem.nogoods[self._nogoods_seen :]:
            others = [term for term in nogood.terms.items() if term[0] != variable]
            refuses = nogood.terms.get(variable, state) & state and not any(
                self._states(other) & ~forbidden for other, forbidden in others
            )
            if refuses and nogood.terms.keys() & {variable, name}:
                opponents |= self._decisions_behind(others)
        for opponent in sorted(opponents - {name}):
            self._refusals[name, opponent] += 1
            if self._refusals[name, opponent] == REFUSALS_BEFORE_SWAP and opponent in self._decided:
                before = self._history[opponent][-2:-1]
                if self._problem.may_give_way(opponent, before[0].states if before else -1):
                    self._demoted[opponent] = max(self._demoted.values(), default=0) + 1
                    self._take_back(opponent)

    def _decisions_behind(self, terms: list[tuple[str, int]]) -> set[str]:
        """The decisions that made these terms hold."""
        found, seen = set(), set()
        for term in terms:
            step = self._satisfier(term)
            if step.level and step.position not in seen:
                seen.add(step.position)
                if step.reason is None:
                    found.add(package_of(step.variable))
                else:
                    terms += [t for t in step.reason.terms.items() if t[0] != step.variable]
        return found

    def _take_back(self, name: str) -> None:
        if name in self._decided:
            self._undo_to(self._history[name][-1].level - 1)

    def _settle_an_absence(self) -> bool:
        """Leaving a package out is a decision too, once a rule about the image depends on it."""
        for nogood in self._problem.nogoods:
            if nogood.occurs_in(self._decided):
                undecided = [name for name in nogood.terms if name not in self._decided]
                if len(undecided) > 1:
                    self._narrow(undecided[0], ABSENT, None)
                else:
                    self._unchecked.append(nogood)
                return True
        return False
