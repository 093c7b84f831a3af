"""Turning the results for a package's releases into as few rules as hold them."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby

import msgspec
from packaging.version import Version

from lockgen.model.releases import Release
from lockgen.model.requirements import parse_requirement, requirement_name
from lockgen.model.text import listed, one_line
from lockgen.repair.symptoms import gist_of
from lockgen.rules.rule import Case, Reproduction, Rule
from lockgen.survey.results import Fault, Result, Results

# A package this quiet is not going to catch up with its dependency, nor the other way round.
_ABANDONED_AFTER = timedelta(days=365)
_TIME_TO_MEND = timedelta(days=60)
_FIRST_SEEN = "Where this error first showed, "
Tried = Sequence[tuple[Version, Result]]


def rule_prefix(package: str) -> str:
    """With two hyphens, which no package's name holds."""
    return f"survey-{package}--"


def provisional_rule(package: str, surveyed: str, fault: Fault) -> Rule:
    words = re.sub(r"[^\w.]+", "-", " ".join([fault.kind, *fault.ranges]).removeprefix("avoid "))
    if fault.kind == "avoid":
        reason = f"Using {package} fails beside {fault.ranges[0]}: {fault.error}"
    else:
        work = "Building" if fault.kind == "build" else "Using"
        reason = f"{work} {package} fails without {listed(fault.ranges)}: {fault.error}"
    return Rule(
        id=rule_prefix(package) + words,
        effect="forbid" if fault.kind == "avoid" else "require",
        reason=one_line(reason, 200),
        source="found by `lockgen rules survey`",
        standing="surveyed",
        signature=fault.signature,
        gives_way=fault.package if fault.kind == "avoid" else None,
        for_build=fault.kind == "build" and fault.package == package,
        case=(fault.case(surveyed),),
    )


def fault_in(rule: Rule) -> Fault | None:
    """What an earlier survey found, so that the same error needs no second search."""
    case, is_avoided = rule.case[0], rule.effect == "forbid"
    if rule.standing != "surveyed" or rule.for_build or not case.packages[is_avoided:]:
        return None
    ranges = (case.packages[1].partition(",<=")[0],) if is_avoided else case.require
    error = rule.reason.partition(": ")[2]
    return Fault(
        kind="avoid" if is_avoided else "add",
        package=requirement_name(ranges[0]),
        ranges=ranges,
        error=error,
        gist=gist_of(error),
        edges=rule.edges.rpartition(_FIRST_SEEN)[2],
    )


def merged_rules(
    results: Results,
    releases: Sequence[Release],
    began: Callable[[Fault], date | None],
) -> Iterator[Rule]:
    """`releases` are the surveyed ones, newest first. `began` dates the release to avoid."""
    known = ((Version(v), each) for v, each in results.releases.items() if each.is_known)
    tried = sorted(known, key=lambda pair: pair[0])
    keys = dict.fromkeys(fault.key for _, result in tried for fault in result.faults)
    for key in keys:
        hits = [(v, each, f) for v, each in tried for f in each.faults if f.key == key]
        version, result, fault = next((h for h in reversed(hits) if h[2].signature), hits[-1])
        # The build of a dependency is that package's fault, and no rule about this one.
        if fault.kind == "build" and fault.package != results.package:
            continue
        failing = [each[0] for each in hits]
        counted = [
            (v, each)
            for v, each in tried
            if v in failing or v > failing[-1] or each.could_have_shown(fault)
        ]
        cases = [
            _bounded(fault, text, results, releases, failing)
            for text in _ranges(results.package, counted, failing, releases, began(fault))
        ]
        shown = listed(map(str, failing if len(failing) < 6 else [*failing[:2], *failing[-2:]]))
        ran = f"Ran {len(tried)} releases of {results.package}, of which {len(failing)} need this"
        repair = fault.edges.removeprefix("Ran: ")
        yield msgspec.structs.replace(
            provisional_rule(results.package, results.package, fault),
            case=tuple(cases),
            edges=f"{ran}, such as {shown}. {_FIRST_SEEN}{repair}",
            reproduce=Reproduction(
                python=result.python or "",
                as_of=results.as_of,
                bad=fault.bad or (f"{results.package}=={version}",),
                good=result.good,
                exercise=results.package,
            ),
        )


def _ranges(
    package: str,
    tried: Tried,
    failing: Sequence[Version],
    releases: Sequence[Release],
    began: date | None,
) -> Iterator[str]:
    """A release that did not run is taken to fail if a neighbour that ran does, unless it came so
    late that its makers must have met the fault.

    Nothing is known below the oldest release that ran, and a search must not escape there.
    """
    runs = [list(run) for _, run in groupby((v for v, _ in tried), failing.__contains__)]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if run[0] in failing:
            later = (each.version for each in releases if before and each.version > before[-1])
            first = min([run[0], *later])
            series = ".".join(map(str, first.release[:2]))
            starts_series = before and before[-1] < Version(series)
            lower = [f">={series if starts_series else first.public}"] if before else []
            ends = [*after[:1], *_mended_by_then(run[-1], releases, began)]
            upper = f"<{min(ends).public}" if after else f"<={run[-1].public}"
            yield package + ",".join([*lower, upper])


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
    if is_alive and is_current and pins and fault.kind == "avoid" and ">=" in fault.ranges[0]:
        return Case((surveyed, f"{fault.ranges[0]},<={pins[0].partition('==')[2]}"))
    return fault.case(surveyed)
