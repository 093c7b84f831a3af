"""Which releases to try: the last of each series, and then those where a fault starts or ends."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from lockgen.model.releases import Release
from lockgen.repair.suspects import series
from lockgen.survey.results import Result

# Some packages stay in one series for years.
_LONGEST_GAP = timedelta(days=180)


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
    tried = {
        n: results[v] for n, each in enumerate(releases) if (v := str(each.version)) in results
    }
    known = [(n, {f.key for f in result.faults}) for n, result in tried.items() if result.is_known]
    for (start, faults), (end, others) in pairwise(known):
        between = [n for n in range(start + 1, end) if n not in tried]
        # Releases that cannot be made to work come in long runs, which would hide the edge anyway.
        if faults != others and between and end - start - 1 - len(between) < 3:
            # A fault usually ends with a new series, so those boundaries come first.
            lasts = [n for n in between if series(releases[n]) != series(releases[n - 1])]
            if not lasts and series(releases[end]) != series(releases[end - 1]):
                return releases[between[-1]]
            return releases[(lasts or between)[len(lasts or between) // 2]]
    return None
