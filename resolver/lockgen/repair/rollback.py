"""Without a lead: find older pins that work, and shrink the difference to a minimal one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta

from packaging.version import Version

from lockgen.repair.learned_rules import LearnedRule
from lockgen.repair.moves import Fix, Move, judge
from lockgen.repair.suspects import alternatives, day_it_worked, newest_day, ranked_suspects
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, TrialRunner

_DAYS_BACK = (14, 60, 180, 365, 730)

PinnedVersions = Mapping[str, Version]


def roll_back(
    runner: TrialRunner, state: CandidateLock, symptom: Symptom, known_good: PinnedVersions | None
) -> Fix | None:
    for older in [known_good] if known_good is not None else _earlier_pins(state, symptom):
        whole = runner.candidate(state.request, {**state.versions, **older})
        if (
            whole
            and whole.versions != state.versions
            and judge(runner, whole, state, symptom).fixed
        ):
            return _shrink(runner, state, symptom, whole)
    return None


def _earlier_pins(state: CandidateLock, symptom: Symptom) -> Iterator[PinnedVersions]:
    pins = state.solution.graph.pins
    paths = {name: path for name in pins if (path := alternatives(state, name, None))}
    if today := newest_day(state):
        worked = filter(None, [day_it_worked(state, symptom)])
        for day in (*worked, *(today - timedelta(days) for days in _DAYS_BACK)):
            yield {
                name: next((r for r in path if r.uploaded and r.uploaded <= day), path[-1]).version
                for name, path in paths.items()
                if (pins[name].uploaded or day) > day
            }
    # The only clock on an index without upload times, and a last try elsewhere.
    for back in (1,) if today else (1, 3, 9):
        yield {name: path[:back][-1].version for name, path in paths.items()}


def _shrink(
    runner: TrialRunner, state: CandidateLock, symptom: Symptom, whole: CandidateLock
) -> Fix | None:
    good, bad = whole.versions, state.versions
    ranked = list(ranked_suspects(state, symptom))
    moved = sorted(
        (name for name in bad if good.get(name, bad[name]) != bad[name]),
        key=lambda name: (ranked.index(name) if name in ranked else len(ranked), name),
    )

    def with_old(names: Sequence[str]) -> CandidateLock | None:
        pinned = (f"{name}=={good[name]}" for name in names)
        return runner.candidate(state.request, {**good, **bad}, *pinned)

    def fixes(names: Sequence[str]) -> bool:
        candidate = with_old(names) if names else None
        return candidate is not None and judge(runner, candidate, state, symptom).fixed

    culprits = _minimal(moved, fixes) if moved else []
    # Each culprit in turn goes forward again as far as it can, with the others held back.
    learned_rules: list[LearnedRule] = []
    result = None
    for name in culprits:
        start = with_old([other for other in culprits if other != name]) if culprits[1:] else state
        if start is None or start.versions.get(name, good[name]) == good[name]:
            continue
        newer = good[name] > start.versions[name]
        path = alternatives(start, name, good, newer=newer)
        result = next(
            filter(None, Move(runner, start, symptom, name, path).strides(farthest_first=True)),
            None,
        )
        if result is None:
            return None
        learned_rules += result.learned_rules
        good[name] = result.after.versions.get(name, good[name])
    return Fix(learned_rules, result.after, result.remaining) if result else None


def _minimal(
    items: Sequence[str], suffices: Callable[[Sequence[str]], bool], fixed: Sequence[str] = ()
) -> list[str]:
    """A subset that suffices beside `fixed` and has no spare member, by halving."""
    if len(items) == 1:
        return list(items)
    first, second = items[: len(items) // 2], items[len(items) // 2 :]
    for half in (first, second):
        if suffices([*fixed, *half]):
            return _minimal(half, suffices, fixed)
    required = _minimal(second, suffices, [*fixed, *first])
    return [*_minimal(first, suffices, [*fixed, *required]), *required]
