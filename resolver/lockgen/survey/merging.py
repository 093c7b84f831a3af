"""Turning the results for a package's releases into as few rules as hold them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby

import msgspec
from packaging.version import Version

from lockgen.model.releases import Release
from lockgen.model.requirements import parse_requirement
from lockgen.model.text import listed
from lockgen.repair.faults import Fault
from lockgen.rules.rule import Case, Reproduction, Rule
from lockgen.survey.results import Results

# A package this quiet is not going to catch up with its dependency, nor the other way round.
_ABANDONED_AFTER = timedelta(days=365)
_TIME_TO_MEND = timedelta(days=60)


def rule_prefix(package: str) -> str:
    """With two hyphens, which no package's name holds."""
    return f"survey-{package}--"


def surveyed_rule(
    package: str, fault: Fault, cases: Sequence[Case], reproduce: Reproduction | None = None
) -> Rule:
    """The rule for a fault of the surveyed package. Its id depends only on the cure."""
    if fault.kind == "avoid":
        words, summary = fault.ranges, f"Using {package} fails beside {fault.ranges[0]}"
    else:
        work = "Building" if fault.kind == "build" else "Using"
        words = (fault.kind, *fault.ranges)
        summary = f"{work} {package} fails without {listed(fault.ranges)}"
    id = rule_prefix(package) + re.sub(r"[^\w.]+", "-", " ".join(words))
    return fault.rule(id, "surveyed", summary, cases, reproduce)


def merged_rules(
    results: Results,
    releases: Sequence[Release],
    began: Callable[[Fault], date | None],
) -> Iterator[Rule]:
    """One rule for each cure that some release needed.

    `releases` are the surveyed ones, newest first. `began` dates the release to avoid.
    """
    package = results.package
    known = {Version(v): result for v, result in results.releases.items() if result.is_known}
    tried = dict(sorted(known.items()))
    by_cure: dict[object, dict[Version, Fault]] = defaultdict(dict)
    for version, result in tried.items():
        for fault in result.faults:
            by_cure[fault.key][version] = fault

    for faults in by_cure.values():
        failing = list(faults)
        example = max((v for v in failing if faults[v].signature), default=failing[-1])
        fault = faults[example]
        # The build of a dependency is that package's fault, and no rule about this one.
        if fault.kind == "build" and fault.package != package:
            continue
        telling = [
            version
            for version, result in tried.items()
            if version in failing or version > failing[-1] or result.could_have_shown(fault)
        ]
        ranges = _ranges(package, telling, failing, releases, began(fault))
        cases = [_bounded(fault, text, results, releases, failing) for text in ranges]
        reproduce = Reproduction(
            python=tried[example].python or "",
            as_of=results.as_of,
            bad=fault.bad or (f"{package}=={example}",),
            good=tried[example].good,
            exercise=package,
        )
        shown = failing if len(failing) < 6 else [*failing[:2], *failing[-2:]]
        edges = (
            f"Ran {len(tried)} releases of {package}, of which {len(failing)} need this, "
            f"such as {listed(map(str, shown))}. "
            f"Where this error first showed, {fault.edges.removeprefix('Ran: ')}"
        )
        yield surveyed_rule(package, msgspec.structs.replace(fault, edges=edges), cases, reproduce)


def _ranges(
    package: str,
    tried: Sequence[Version],
    failing: Sequence[Version],
    releases: Sequence[Release],
    began: date | None,
) -> Iterator[str]:
    """A requirement for each run of failing releases.

    A release that did not run is taken to fail if a neighbour that ran does, unless it came so
    late that its makers must have met the fault. Nothing is known below the oldest release that
    ran, and a search must not escape there.
    """
    runs = [list(run) for _, run in groupby(tried, lambda version: version in failing)]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if run[0] not in failing:
            continue
        bounds = []
        if before:
            first = min([run[0], *(each.version for each in releases if each.version > before[-1])])
            series = ".".join(map(str, first.release[:2]))
            bounds.append(f">={series if before[-1] < Version(series) else first.public}")
        if after:
            bounds.append(f"<{min([after[0], *_mended_by_then(run[-1], releases, began)]).public}")
        else:
            bounds.append(f"<={run[-1].public}")
        yield package + ",".join(bounds)


def _mended_by_then(
    last: Version, releases: Sequence[Release], began: date | None
) -> Iterator[Version]:
    days = {each.version: each.uploaded for each in releases if each.uploaded}
    if began:
        limit = max(began, days.get(last, began)) + _TIME_TO_MEND
        yield from (version for version, day in days.items() if version > last and day > limit)


def _bounded(
    fault: Fault,
    surveyed: str,
    results: Results,
    releases: Sequence[Release],
    failing: Sequence[Version],
) -> Case:
    """A fault in a living package's newest release may be the dependency's, and soon mended."""
    newest = releases[0]
    is_alive = newest.uploaded and results.as_of - newest.uploaded < _ABANDONED_AFTER
    is_current = (
        newest.version in failing and newest.version in parse_requirement(surveyed).specifier
    )
    pins = [pin for pin in fault.bad if pin.startswith(f"{fault.package}==")]
    if is_alive and is_current and pins and fault.avoids_newer_releases:
        return Case((surveyed, f"{fault.ranges[0]},<={pins[0].partition('==')[2]}"))
    return fault.case(surveyed)
