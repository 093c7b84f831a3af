"""Shrinking a change that works: to older pins, or one that took other packages along."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from packaging.version import Version

from lockgen.model.releases import Release
from lockgen.repair.budget import GaveUp
from lockgen.repair.learned_rules import LearnedRule
from lockgen.repair.moves import Move
from lockgen.repair.stages import Fix, Lead, Stage
from lockgen.repair.suspects import alternatives, day_it_worked, newest_day, ranked_suspects
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock

_DAYS_BACK = (14, 60, 180, 365, 730)
_log = logging.getLogger(__name__)

PinnedVersions = Mapping[str, Version]


def rollback_leads(stage: Stage, known_good: PinnedVersions | None) -> Iterator[Lead]:
    pasts = _earlier_pins(stage.state, stage.symptom) if known_good is None else [known_good]
    yield Lead(4, _roll_back(stage, pasts))


def without_needless_moves(stage: Stage, lead: Lead) -> Lead:
    """An older release or Python may help only because it caps the package that is at fault."""

    def smallest(fix: Fix | None) -> Fix | None:
        if fix is None or not fix.is_progress or _is_of_another_day(stage, fix):
            return fix
        state, moved = stage.state, [learned.package for learned in fix.learned_rules]
        back = (f"{name}=={state.versions[name]}" for name in moved)
        rest = stage.runner.candidate(state.request, state.versions | fix.after.versions, *back)
        if rest is None or rest.versions == state.versions:
            return fix
        # If the budget ends here, the move is still a cure.
        with suppress(GaveUp):
            return (_shrink(stage, rest) if stage.judge(rest).fixed else None) or fix
        return fix

    return Lead(lead.turn, map(smallest, lead.steps))


def _is_of_another_day(stage: Stage, fix: Fix) -> bool:
    """A day is taken whole, since it also cures the faults that have not shown yet."""
    day = stage.runner.plan.settings.prefer_date
    return fix.restart is not None and fix.restart.runner.plan.settings.prefer_date != day


def _roll_back(stage: Stage, pasts: Iterable[PinnedVersions]) -> Iterator[Fix | None]:
    state = stage.state
    for older in pasts:
        whole = stage.runner.candidate(state.request, {**state.versions, **older})
        if whole is None or whole.versions == state.versions:
            continue
        if stage.judge(whole).fixed:
            yield _shrink(stage, whole)
            return
        yield None


def _earlier_pins(state: CandidateLock, symptom: Symptom) -> Iterator[PinnedVersions]:
    pins = state.solution.graph.pins
    paths = {name: path for name in pins if (path := alternatives(state, name, None))}
    if today := newest_day(state):
        days = [today - timedelta(back) for back in _DAYS_BACK]
        for day in filter(None, [day_it_worked(state, symptom), *days]):
            _log.debug("no lead helped, so the pins of %s are tried", day)
            later = [name for name in paths if (pins[name].uploaded or day) > day]
            yield {name: _newest_on(day, paths[name]).version for name in later}
    # The only clock on an index without upload times, and a last try elsewhere.
    for back in (1,) if today else (1, 3, 9):
        yield {name: path[:back][-1].version for name, path in paths.items()}


def _newest_on(day: date, path: Sequence[Release]) -> Release:
    return next((each for each in path if each.uploaded and each.uploaded <= day), path[-1])


def _shrink(stage: Stage, whole: CandidateLock) -> Fix | None:
    runner, state, symptom = stage.runner, stage.state, stage.symptom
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
        return candidate is not None and stage.judge(candidate).fixed

    culprits = _minimal(moved, fixes) if moved else []
    _log.debug("of the older pins, these matter: %s", ", ".join(culprits))
    # Each culprit in turn goes forward again as far as it can, with the others held back.
    learned_rules: list[LearnedRule] = []
    result = None
    for name in culprits:
        others = [other for other in culprits if other != name]
        start = with_old(others) if others else state
        if start is None or start.versions.get(name, good[name]) == good[name]:
            continue
        newer = good[name] > start.versions[name]
        path = alternatives(start, name, good, newer=newer)
        move = Move(replace(stage, state=start), name, path)
        strides = move.strides(farthest_first=True)
        result = next((fix for fix in strides if fix and fix.is_progress), None)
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
