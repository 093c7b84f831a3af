"""A pin outside the range that another pin, which imports it, declares under an extra."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.checks.check import Check, wheel_finding
from lockgen.checks.extras import bounded_under_extras, supported_ranges
from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import Unreadable
from lockgen.model.edges import find_edge, range_between
from lockgen.model.releases import Release
from lockgen.model.requirements import range_text
from lockgen.model.text import listed
from lockgen.rules.findings import Finding
from lockgen.rules.modules import known_modules
from lockgen.rules.rule import Case, covers
from lockgen.solver.policy import Policy


def _find(pinned: Pinned) -> Iterator[Finding]:
    for release in pinned.pins.values():
        yield from _inspect(pinned, release)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Finding]:
    suspects = {
        each.name
        for each in bounded_under_extras(pinned, release)
        if not covers(each, pinned.pins[each.name].version)
    }
    for name in sorted(suspects - {each.name for each in pinned.request.overrides}):
        other = pinned.pins[name]
        are_the_images = all(
            pin.version == pinned.request.image.get(pin.name) for pin in (release, other)
        )
        if other.unlocked or are_the_images:
            continue
        ranges = supported_ranges(pinned, release, name)
        is_broken = ranges and not _admit(ranges.values(), other.version)
        if is_broken and _imports(pinned, release, other):
            yield from _findings(pinned, release, other, ranges)


def _admit(ranges: Iterable[Requirement], version: Version) -> bool:
    return any(covers(each, version) for each in ranges)


def _imports(pinned: Pinned, release: Release, other: Release) -> bool:
    """Where its code cannot be read, its extra is taken at its word."""
    if not _has_a_wheel(release):
        return True
    guessed = [module for module, name in known_modules().items() if name == other.name]
    try:
        modules = pinned.facts.import_names(other) if _has_a_wheel(other) else []
        modules = modules or guessed or [other.name.replace("-", "_")]
        return pinned.facts.ever_imports(release, modules)
    except Unreadable:
        return True


def _has_a_wheel(release: Release) -> bool:
    return bool(release.files) and not release.needs_build


def _findings(
    pinned: Pinned, release: Release, other: Release, ranges: dict[str, Requirement]
) -> Iterator[Finding]:
    """One case for each run of the other's releases that lies outside all the ranges."""
    texts = dict.fromkeys(other.name + range_text(each.specifier) for each in ranges.values())
    reason = (
        f"{release} supports only {listed(texts, 'or')}, not {other.version}, "
        f"as its extra {listed(ranges, 'or')} declares."
    )
    versions = sorted(pinned.provider.versions(other.name))
    # An older release that sets no upper limit knew even less of what was to come.
    users, mover = f"{release.name}<={release.version.public}", other.name
    if _is_too_old(pinned, other, ranges.values()):
        users = _since_it_was_dropped(pinned, release, other) or users
        # Unless the lock or the image chose it, something else is what holds it there.
        if other.version != Policy(pinned.request, pinned.provider).preferred(other.name):
            mover = release.name
    for is_admitted, run in groupby(versions, lambda version: _admit(ranges.values(), version)):
        if not is_admitted:
            case = Case((users, other.name + _bounds(list(run), versions)))
            yield wheel_finding(
                "range",
                release,
                case,
                reason,
                beside=other.name,
                strength="prefer",
                gives_way=mover,
            )


def _bounds(run: Sequence[Version], versions: Sequence[Version]) -> str:
    lower = [f">={run[0].public}"] if run[0] != versions[0] else []
    upper = [f"<={run[-1].public}"] if run[-1] != versions[-1] else []
    return ",".join([*lower, *upper])


def _is_too_old(pinned: Pinned, pin: Release, ranges: Iterable[Requirement]) -> bool:
    """Whether the ranges start above the pin, as opposed to ending below it."""
    older = [each for each in pinned.provider.versions(pin.name) if each <= pin.version]
    floors = (
        Version(bound.version.removesuffix(".*"))
        for each in ranges
        if not any(covers(each, version) for version in older)
        for bound in each.specifier
        if bound.operator in (">", ">=", "==", "~=")
    )
    return any(floor >= pin.version for floor in floors)


def _since_it_was_dropped(pinned: Pinned, release: Release, other: Release) -> str | None:
    """The releases after the last one that declares a range with the other pin in it."""
    if not pinned.may_move(release):
        return None
    versions = pinned.provider.versions(release.name)
    earlier = (each for each in versions if each < release.version and not each.is_prerelease)
    older = list(pinned.wheels(release.name, earlier))

    def asked(candidate: Release) -> list[Requirement]:
        return list(supported_ranges(pinned, candidate, other.name).values())

    last, earlier_one = find_edge(
        release, older, lambda each: not _is_too_old(pinned, other, asked(each))
    )
    if earlier_one is None or not _admit(asked(earlier_one), other.version):
        return None
    return range_between(last, release)


CHECK = Check(_find)
