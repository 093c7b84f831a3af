"""Following a failure's leads: the packages to add or to move take turns at the trials."""

import heapq
import logging
from collections.abc import Iterator
from itertools import islice

from lockgen.repair.additions import Addition, additions, curated_distributions, of_its_day
from lockgen.repair.learned_rules import add
from lockgen.repair.moves import Fix, Move, judge
from lockgen.repair.remedies import with_requirement
from lockgen.repair.rollback import PinnedVersions
from lockgen.repair.suspects import alternatives, is_heavy, ranked_suspects
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, TrialRunner

_MOST_SUSPECTS = 4
_TRIALS_ON_LEADS = 12
_TRIALS_ON_HUNCHES = 3
_log = logging.getLogger(__name__)


def follow_leads(
    runner: TrialRunner,
    state: CandidateLock,
    symptom: Symptom,
    known_good: PinnedVersions | None,
    doubtful: list[Fix],
    *,
    far: bool,
) -> Fix | None:
    """The first fix that a lead gives. A likelier lead strides further before the next starts.

    Changes that only swap the symptom for another go into `doubtful`. With `far`, only the
    packages that the error names are moved, to releases of any age.
    """
    # The lead with the lowest turn goes next.
    queue: list[tuple[float, int, Iterator[Fix | None]]] = []
    for addition in additions(state, symptom):
        if candidate := _with_addition(runner, state, addition):
            _log.debug("%s%s may be missing", addition.name, addition.versions)
            turn = 1.2 if is_heavy(candidate.solution.graph.pins[addition.name]) else -1
            attempt = _add(runner, state, candidate, symptom, addition, doubtful)
            heapq.heappush(queue, (turn, len(queue), attempt))

    # A curated provider that is locked already has most likely dropped the module.
    locked = [name for name in curated_distributions(symptom) if name in state.versions]
    scores = ranked_suspects(state, symptom)
    queued_scores: list[float] = []
    for name in dict.fromkeys([*locked, *scores]):
        if far and name not in symptom.named:
            continue
        for newer in (True, False):
            path = alternatives(state, name, known_good, newer=newer, far=far)
            if not path or len(queued_scores) == _MOST_SUSPECTS:
                continue
            score = scores.get(name, 0)
            _log.debug("suspect %s (score %g) may go as far as %s", name, score, path[-1].version)
            queued_scores.append(score)
            turn = 1.3 * (len(queued_scores) - 1) + max(queued_scores[0] - score, 0) / 2
            move = Move(runner, state, symptom, name, path, doubtful)
            strides = move.strides(farthest_first=newer or known_good is not None)
            heapq.heappush(queue, (turn, len(queue), strides))

    has_leads = symptom.owners or set(symptom.named) - state.request.exact_pins.keys()
    limit = runner.trials + (_TRIALS_ON_LEADS if has_leads else _TRIALS_ON_HUNCHES)
    while queue and runner.trials < limit:
        turn, order, lead = heapq.heappop(queue)
        for fix in islice(lead, 1):
            if fix:
                return fix
            heapq.heappush(queue, (max(turn, 0) + 1.5, order, lead))
        for swap in doubtful:
            if swap.remaining and _has_light_addition(runner, swap.after, swap.remaining):
                return swap
    return None


def blames_another(swap: Fix) -> bool:
    """Whether a change that swapped the error is progress: the new one is not its own doing."""
    fault = swap.learned_rules[0].fault
    if swap.remaining is None or fault.kind != "avoid":
        return True
    return fault.package not in (*swap.remaining.named, *swap.remaining.owners[:1])


def _add(
    runner: TrialRunner,
    state: CandidateLock,
    candidate: CandidateLock,
    symptom: Symptom,
    addition: Addition,
    doubtful: list[Fix],
) -> Iterator[Fix]:
    result = judge(runner, candidate, state, symptom)
    fix = Fix([add(addition, state.lock, candidate.lock, symptom)], candidate, result.outcome)
    if result.fixed:
        yield fix
    elif result.outcome and not result.persists:
        doubtful.append(fix)
        # Old code may need an old release of what it forgot to ask for.
        is_blamed = addition.name in (*result.outcome.named, *result.outcome.owners)
        older = of_its_day(addition, state, candidate, symptom) if is_blamed else None
        if older and (again := _with_addition(runner, state, older)):
            yield from _add(runner, state, again, symptom, older, doubtful)


def _with_addition(
    runner: TrialRunner, state: CandidateLock, addition: Addition
) -> CandidateLock | None:
    return with_requirement(runner, state, addition.name + addition.versions)


def _has_light_addition(runner: TrialRunner, state: CandidateLock, symptom: Symptom) -> bool:
    """A new error that only asks for one more small package is a step forward."""
    for addition in additions(state, symptom)[:1]:
        if candidate := _with_addition(runner, state, addition):
            return not is_heavy(candidate.solution.graph.pins[addition.name])
    return False
