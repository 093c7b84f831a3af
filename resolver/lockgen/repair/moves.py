"""Moving one package: striding away from the failing release, then bisecting back toward it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lockgen.lockfile.changes import changes
from lockgen.model.releases import Release
from lockgen.repair.learned_rules import LearnedRule, avoid
from lockgen.repair.suspects import day_it_worked, series
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, TrialRunner

_RELEASES_PER_STOP = 4
_MOST_DEAD_ENDS = 25


@dataclass(frozen=True)
class Fix:
    learned_rules: Sequence[LearnedRule]
    after: CandidateLock
    remaining: Symptom | None
    """The next fault, where one has shown already."""


@dataclass(frozen=True)
class Result:
    candidate: CandidateLock
    outcome: Symptom | None
    fixed: bool
    """The symptom is gone, and not because something broke before it."""


def judge(
    runner: TrialRunner, candidate: CandidateLock, state: CandidateLock, symptom: Symptom
) -> Result:
    outcome = runner.test(candidate, state, symptom)
    moved = {change.name for change in changes(state.lock, candidate.lock)}
    return Result(candidate, outcome, outcome is None or outcome.comes_after(symptom, moved))


class Move:
    def __init__(
        self,
        runner: TrialRunner,
        state: CandidateLock,
        symptom: Symptom,
        name: str,
        path: Sequence[Release],
    ) -> None:
        """`path` leads away from the failing release."""
        self._runner = runner
        self._state = state
        self._symptom = symptom
        self._name = name
        self._pin = state.solution.graph.pins[name]
        self._path = list(path)
        self._failing = -1
        """How far along the path the symptom is known to last."""
        self._dead_ends = 0
        self.side_effects: list[Fix] = []
        """Releases that swapped the symptom for another, which may or may not be progress."""

    def strides(self, *, farthest_first: bool = False) -> Iterator[Fix | None]:
        """Yields after each stride, so that other suspects can have a turn."""
        stops, stride = self._stops(), 0
        while stops and self._failing < len(self._path) - 1:
            stop = (
                stops[-1] if farthest_first else stops[min(2 ** (stride + 1) - 2, len(stops) - 1)]
            )
            is_of_its_day = stride == 1 and not farthest_first and self._of_its_day()
            stop = is_of_its_day or stop
            position = self._position_of(stop)
            result = self._try(position)
            if result is None:
                stops = [each for each in self._stops() if self._position_of(each) > self._failing]
                continue
            if result.fixed:
                yield self.narrow(position, result)
                return
            if result.outcome and not result.outcome.is_like(self._symptom):
                yield None
                yield self._search_window(position)
                return
            self._failing, stride = position, stride + 1
            if is_of_its_day:
                stops = [each for each in stops if self._position_of(each) >= position] or [stop]
            if stop is stops[-1] or (is_of_its_day and self._name not in self._symptom.named):
                break
            yield None

    def narrow(self, passing: int, result: Result) -> Fix:
        """Bisect to the cured release nearest the failing one."""
        while passing - self._failing > 1:
            position = self._next_guess(passing)
            nearer = self._try(position)
            if nearer is None:
                passing -= 1
            elif nearer.fixed:
                passing, result = position, nearer
            else:
                self._failing = position
        return self._fix(result)

    def _of_its_day(self) -> Release | None:
        """One trial there clears a suspect, however many releases it has had since."""
        day = day_it_worked(self._state, self._symptom, self._name)
        ahead = self._path[self._failing + 1 :]
        if day is None or not ahead or ahead[0].version > self._pin.version:
            return None
        return next((each for each in ahead if (each.uploaded or day) <= day), ahead[-1])

    def _next_guess(self, passing: int) -> int:
        # Most faults arrive with a new major or series, so look at those boundaries first.
        between = range(self._failing + 1, passing)
        majors = [
            n
            for n in (*between, passing)
            if self._path[n].version.major != self._release_before(n).version.major
        ]
        if passing in majors and len(majors) == 1:
            return passing - 1
        if inner := [n for n in majors if n != passing]:
            return inner[len(inner) // 2]
        starts = [n for n in between if series(self._path[n]) != series(self._release_before(n))]
        if starts:
            return starts[len(starts) // 2]
        at_boundary = series(self._path[passing]) != series(self._path[passing - 1])
        return passing - 1 if at_boundary else between[len(between) // 2]

    def _search_window(self, too_far: int) -> Fix | None:
        """Between the symptom and some other breakage there may be releases that work."""
        while too_far - self._failing > 1:
            position = (self._failing + too_far) // 2
            result = self._try(position)
            if result is None:
                too_far -= 1
            elif result.fixed:
                return self.narrow(position, result)
            elif result.outcome and result.outcome.is_like(self._symptom):
                self._failing = position
            else:
                too_far = position
        return None

    def _try(self, position: int) -> Result | None:
        """None where no lock can hold that release, which then leaves the path."""
        state, pinned = self._state, f"{self._name}=={self._path[position].version}"
        candidate = None
        if self._dead_ends < _MOST_DEAD_ENDS:
            candidate = self._runner.candidate(state.request, state.versions, pinned)
        if candidate is None:
            self._dead_ends += 1
            del self._path[position]
            return None
        result = judge(self._runner, candidate, state, self._symptom)
        if not result.fixed and result.outcome and not result.outcome.is_like(self._symptom):
            self.side_effects.append(self._fix(result))
        return result

    def _fix(self, result: Result) -> Fix:
        edge = self._release_before(self._failing + 1).version
        learned = avoid(self._name, edge, self._state.lock, result.candidate.lock, self._symptom)
        return Fix([learned], result.candidate, result.outcome)

    def _stops(self) -> list[Release]:
        """The start of each other series, every few releases of a long one, and the far end."""
        stops, since = [], 0
        for position, release in enumerate(self._path):
            since += series(release) != series(self._pin)
            if (
                series(release) != series(self._release_before(position))
                or since > _RELEASES_PER_STOP
            ):
                stops.append(release)
                since = 1
        if not stops:
            return list(self._path)
        return stops if stops[-1] is self._path[-1] else [*stops, self._path[-1]]

    def _release_before(self, position: int) -> Release:
        return self._path[position - 1] if position else self._pin

    def _position_of(self, release: Release) -> int:
        return next(n for n, each in enumerate(self._path) if each is release)
