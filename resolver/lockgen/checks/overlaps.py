"""Two distributions that install the same files, so that the later one overwrites the other."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from lockgen.checks.check import Check, wheel_finding
from lockgen.checks.cuda_builds import without_cuda_tag
from lockgen.checks.packages import known_package
from lockgen.checks.pinned import Pinned, Span, nearer_escape
from lockgen.checks.wheel_facts import Unreadable
from lockgen.model.releases import Release
from lockgen.model.requirements import requirement_name
from lockgen.model.text import listed
from lockgen.rules.findings import Finding, Gap, Outcome
from lockgen.rules.rule import Case

_EDITION = re.compile(r"-(headless|contrib|gpu|cpu|nightly|binary|directml|openvino)(?=-|$)")
_SHARED_NAMES = {"test", "tests", "docs", "examples", "benchmarks", "scripts", "setup", "tools"}


def _find(pinned: Pinned) -> Iterator[Outcome]:
    for first, second in _possible_overlaps(pinned):
        try:
            yield from _compare(pinned, first, second)
        except Unreadable as error:
            question = "whether {} install the same files"
            yield Gap("files", (first.name, second.name), question, error.cause)


def _possible_overlaps(pinned: Pinned) -> list[tuple[Release, Release]]:
    """Pairs that are named alike, are known to clash, or showed the same top-level module."""
    groups = defaultdict(list)
    for release in pinned.installed_over_the_image:
        if release.files[0].is_wheel:
            modules = set(pinned.provider.metadata(release).modules) - _SHARED_NAMES
            family = _EDITION.sub("", without_cuda_tag(release.name))
            names = {family, *known_package(release.name).same_files_as}
            for key in (*names, *(f"module {module}" for module in modules)):
                groups[key].append(release.name)
    pairs = {pair for names in groups.values() for pair in itertools.combinations(sorted(names), 2)}
    return [(pinned.pins[first], pinned.pins[second]) for first, second in sorted(pairs)]


def _compare(pinned: Pinned, first: Release, second: Release) -> Iterator[Finding]:
    ours, theirs = map(pinned.facts.code_files, (first, second))
    differing = sorted(path for path in ours.keys() & theirs.keys() if ours[path] != theirs[path])
    if not differing:
        return
    example = next((path for path in differing if ".so" in path), differing[0])
    fact = f"{first} and {second} both install {example}, and the later one wins."
    both = Case((first.name, second.name))
    if without_cuda_tag(first.name) == without_cuda_tag(second.name):
        spans = [_whoever_needs(pinned, each) for each in (first, second)]
        is_one_parent = len({requirement_name(span.requirement) for span in spans}) == 1
        case = both if is_one_parent else Case(tuple(span.requirement for span in spans))
        mover = None if is_one_parent else nearer_escape(*spans)
        yield wheel_finding("files", first, case, fact, gives_way=mover)
        return
    is_one_project = _EDITION.sub("", first.name) == _EDITION.sub("", second.name)
    if is_one_project and first.version != second.version:
        level = Case(both.packages, compare=f"{first.name} != {second.name}")
        newer = max(first, second, key=lambda release: release.version)
        yield wheel_finding("level", first, level, fact, strength="steer", gives_way=newer.name)
    elif not is_one_project or any(each.name.endswith("gpu") for each in (first, second)):
        advice = _what_to_drop(pinned, first, second)
        yield wheel_finding("files", first, both, fact, remedy=advice, strength="advise")


def _whoever_needs(pinned: Pinned, library: Release) -> Span:
    """A rule about the packages that bring a library explains more than one about the library."""
    parents = pinned.parents(library.name)
    if library.name in pinned.requested or not parents:
        return Span(library.name)
    return pinned.span(
        parents[0],
        lambda other: any(each.name == library.name for each in pinned.dependencies(other)),
    )


def _what_to_drop(pinned: Pinned, first: Release, second: Release) -> str:
    def worth(release: Release) -> tuple[bool, bool, date]:
        is_needed = bool(pinned.parents(release.name))
        return release.name.endswith("gpu"), is_needed, release.uploaded or date.min

    spare, kept = sorted((first, second), key=worth)
    if parents := pinned.parents(spare.name):
        needers = listed(parent.name for parent in parents)
        return f"Drop {spare.name}, which {needers} brings: uninstall it and reinstall {kept.name}."
    return f"Drop {spare.name} from your requirements."


CHECK = Check(_find)
