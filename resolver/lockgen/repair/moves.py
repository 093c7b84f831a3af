"""Moving one package: striding away from the failing release, then narrowing back toward it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lockgen.lockfile.changes import changes
from lockgen.model.edges import find_edge, series
from lockgen.model.releases import Release
from lockgen.repair.learned_rules import LearnedRule, avoid
from lockgen.repair.suspects import day_it_worked
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, TrialRunner

_RELEASES_PER_STOP = 4
_MOST_DEAD_ENDS = 25
_log = logging.getLogger(__name__)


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
    persists: bool
    """It fails much as it did before."""


def judge(
    runner: TrialRunner, candidate: CandidateLock, state: CandidateLock, symptom: Symptom
) -> Result:
    """Run one trial of a candidate, and compare it with the state that showed the symptom."""
    outcome = runner.test(candidate, state, symptom)
    moved = {change.name for change in changes(state.lock, candidate.lock)}
    fixed = outcome is None or outcome.comes_after(symptom, moved)
    persists = outcome is not None and outcome.is_like(symptom)
    _log.debug("verdict: gets past the fault: %s; fails alike: %s", fixed, persists)
    return Result(candidate, outcome, fixed, persists)


class Move:
    def __init__(
        self,
        runner: TrialRunner,
        state: CandidateLock,
        symptom: Symptom,
        name: str,
        path: Sequence[Release],
        doubtful: list[Fix],
    ) -> None:
        """`path` leads away from the failing release.

        Releases that swap the symptom for another, which may be progress, go into `doubtful`.
        """
        self._runner = runner
        self._state = state
        self._symptom = symptom
        self._name = name
        self._pin = state.solution.graph.pins[name]
        self._path = [self._pin, *path]
        self._edge = self._pin
        """The farthest release that is known to fail."""
        self._dead_ends = 0
        self._doubtful = doubtful

    def strides(self, *, farthest_first: bool = False) -> Iterator[Fix | None]:
        """Yields after each stride, so that other suspects can have a turn."""
        stops, stride = self._stops(), 0
        while stops and self._ahead():
            of_its_day = self._of_its_day() if stride == 1 and not farthest_first else None
            position = -1 if farthest_first else min(2 ** (stride + 1) - 2, len(stops) - 1)
            stop = of_its_day or stops[position]
            result = self._try(stop)
            if result is None:
                ahead = self._ahead()
                stops = [each for each in self._stops() if each in ahead]
                continue
            if result.fixed:
                yield self._narrow(stop, result)
                return
            if not result.persists:
                yield None
                yield self._narrow(stop, None)
                return
            self._edge, stride = stop, stride + 1
            if of_its_day:
                if self._name not in self._symptom.named:
                    return
                farther = self._path[self._path.index(stop) :]
                stops = [each for each in stops if each in farther] or [stop]
            if stop is stops[-1]:
                return
            yield None

    def _narrow(self, stop: Release, cure: Result | None) -> Fix | None:
        """The cured release nearest the failing one, no farther than `stop`.

        With no `cure`, `stop` breaks in another way, and releases before it may still work.
        """

        def is_past_the_fault(release: Release) -> bool | None:
            nonlocal cure
            result = self._try(release)
            if result is None:
                return None
            if result.fixed:
                cure = result
            elif result.persists or cure:
                self._edge = release
                return False
            return True

        between = self._path[self._path.index(self._edge) + 1 : self._path.index(stop)]
        find_edge(self._edge, [*between, stop], is_past_the_fault, ends_free=True)
        return self._fix(cure) if cure else None

    def _of_its_day(self) -> Release | None:
        """One trial there clears a suspect, however many releases it has had since."""
        day, ahead = day_it_worked(self._state, self._symptom, self._name), self._ahead()
        if day is None or ahead[0].version > self._pin.version:
            return None
        return next((each for each in ahead if (each.uploaded or day) <= day), ahead[-1])

    def _try(self, release: Release) -> Result | None:
        """None where no lock can hold that release, which then leaves the path."""
        state, pinned = self._state, f"{self._name}=={release.version}"
        candidate = None
        if self._dead_ends < _MOST_DEAD_ENDS:
            candidate = self._runner.candidate(state.request, state.versions, pinned)
        if candidate is None:
            self._dead_ends += 1
            self._path.remove(release)
            return None
        result = judge(self._runner, candidate, state, self._symptom)
        if not (result.fixed or result.persists):
            self._doubtful.append(self._fix(result))
        return result

    def _fix(self, result: Result) -> Fix:
        locks = self._state.lock, result.candidate.lock
        learned = avoid(self._name, self._edge.version, *locks, self._symptom)
        return Fix([learned], result.candidate, result.outcome)

    def _ahead(self) -> list[Release]:
        return self._path[self._path.index(self._edge) + 1 :]

    def _stops(self) -> list[Release]:
        """The start of each other series, every few releases of a long one, and the far end."""
        stops, since = [], 0
        for previous, release in pairwise(self._path):
            if series(release) != series(self._pin):
                since += 1
            if series(release) != series(previous) or since > _RELEASES_PER_STOP:
                stops.append(release)
                since = 1
        if not stops:
            return self._path[1:]
        return stops if stops[-1] is self._path[-1] else [*stops, self._path[-1]]
