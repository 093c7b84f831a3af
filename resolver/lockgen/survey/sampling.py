"""Which releases to try: the last of each series, and then those where a fault starts or ends."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from lockgen.model.edges import next_to_try, series
from lockgen.model.releases import Release
from lockgen.survey.results import Result

# Some packages stay in one series for years.
_LONGEST_GAP = timedelta(days=180)
# Releases that cannot be made to work come in long runs, which would hide the edge anyway.
_MOST_UNWORKABLE = 2


def releases_to_try(
    releases: Sequence[Release], results: Mapping[str, Result], spacing: timedelta
) -> Iterator[Release]:
    """`releases` are newest first. The caller adds each one's result before asking for the next."""
    stops = _stops(releases, spacing)
    # Every fourth one first, so that a survey which is cut short has seen the whole range.
    spread = dict.fromkeys([*stops[::4], *stops[-1:], *stops[2::4], *stops])
    yield from (each for each in spread if str(each.version) not in results)
    while edge := _next_toward_an_edge(releases, results):
        yield edge


def _stops(releases: Sequence[Release], spacing: timedelta) -> list[Release]:
    stops = list(releases[:1])
    for newer, release in pairwise(releases):
        gap = abs((stops[-1].uploaded or date.max) - (release.uploaded or date.min))
        is_new_series = series(release) != series(newer)
        if (is_new_series and gap >= spacing) or gap > max(_LONGEST_GAP, spacing):
            stops.append(release)
    return list(dict.fromkeys([*stops, *releases[-1:]]))


def _next_toward_an_edge(
    releases: Sequence[Release], results: Mapping[str, Result]
) -> Release | None:
    """A release between two neighbours whose faults differ."""
    tried = [results.get(str(release.version)) for release in releases]
    known = [(n, result) for n, result in enumerate(tried) if result and result.is_known]
    for (start, newer), (end, older) in pairwise(known):
        if {fault.key for fault in newer.faults} == {fault.key for fault in older.faults}:
            continue
        untried = [releases[n] for n in range(start + 1, end) if tried[n] is None]
        unworkable = end - start - 1 - len(untried)
        if untried and unworkable <= _MOST_UNWORKABLE:
            span = [releases[start], *untried, releases[end]]
            return span[next_to_try(span, 0, len(span) - 1)]
    return None
