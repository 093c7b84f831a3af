"""A package that imports a name which the locked release of its dependency does not have."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial

from packaging.utils import canonicalize_name

from lockgen.derived.facts import has_native_wheel
from lockgen.derived.pinned import Pinned, derived_rule
from lockgen.model.releases import Release
from lockgen.rules.modules import known_distribution
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase

# A package that is still maintained soon catches up, unless the user holds it.
GAP = timedelta(days=270)
_GAP_BESIDE_A_PIN = timedelta(days=30)
# Where every dependency is pinned, the pins most likely come from an environment that worked.
_GAP_IN_A_FREEZE = timedelta(days=365)
_MOST_BYTES, _MOST_BYTES_FOR_AN_OLD_PIN = 4 * 2**20, 32 * 2**20
_MOST_BYTES_OF_AN_OLDER_DEPENDENCY = 100 * 2**20


def could_miss_a_name(pinned: Pinned, release: Release) -> bool:
    size = release.files[0].size or 0
    if not (release.files[0].is_wheel and 0 < size <= _MOST_BYTES_FOR_AN_OLD_PIN):
        return False
    direct = (pinned.pins.get(each.name) for each in pinned.dependencies(release))
    return bool(_far_apart(pinned, release, filter(None, direct)))


def names_by_dependency(pinned: Pinned, release: Release) -> dict[Release, list[str]]:
    others = _far_apart(pinned, release, pinned.installed_over_the_image)
    return by_owner(pinned.imports(release).names, others)


def by_owner(names: Iterable[str], releases: Iterable[Release]) -> dict[Release, list[str]]:
    """The dotted names that belong to each of these releases."""
    owners, found = {each.name: each for each in releases}, defaultdict(list)
    for name in names:
        if "." in name and (owner := owners.get(distribution_of(name))):
            found[owner].append(name)
    return found


def imported_by(pinned: Pinned, release: Release) -> list[Release]:
    names = set(map(distribution_of, pinned.imports(release).names))
    return [pin for pin in pinned.installed_over_the_image if pin.name in names]


def name_rules(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    for dependency, names in names_by_dependency(pinned, release).items():
        yield from _rule(pinned, release, dependency, names)


def distribution_of(name: str) -> str:
    """A wrong guess does no harm, since a wheel misses only names under its own modules."""
    return known_distribution(name) or canonicalize_name(name.partition(".")[0])


def lost_names(
    pinned: Pinned, release: Release, dependency: Release, names: Sequence[str]
) -> tuple[list[str], list[Release]]:
    """Those that the dependency has lost since the package came out, and its wheels to that day.

    Any other missing name is made in some way that cannot be read.
    """
    if not (missing := pinned.facts.missing_names(dependency, names)):
        return [], []
    path = _toward_its_day(pinned, release, dependency)
    never = pinned.facts.missing_names(path[-1], missing) if path else missing
    return [name for name in missing if name not in never], path


def nearest_with(
    pinned: Pinned, dependency: Release, names: Sequence[str], path: Sequence[Release]
) -> tuple[Release, str]:
    """The first release on the path that has the names, and the range before it that lacks one."""

    def has_all(other: Release) -> bool:
        return not pinned.facts.missing_names(other, names)

    can_move = pinned.explores and dependency.name not in pinned.request.exact_pins
    steps = bisect_left(path, True, hi=len(path) - 1, key=has_all) if can_move else 0
    low, high = sorted([dependency.version, [dependency, *path][steps].version])
    lacking = f"=={low.public}" if low == high else f">={low.public},<={high.public}"
    return path[steps], dependency.name + lacking


def first_of(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if names[1:] else names[0]


def _rule(
    pinned: Pinned, release: Release, dependency: Release, names: Sequence[str]
) -> Iterator[ActiveCase]:
    lost, path = lost_names(pinned, release, dependency, names)
    if not lost:
        return

    def needs_one(other: Release) -> bool:
        return not set(lost).isdisjoint(pinned.facts.imports(other).names)

    _, lacking = nearest_with(pinned, dependency, lost, path)
    if path[-1].version < dependency.version:
        users, mover = f"{release.name}<={release.version.public}", dependency.name
    else:
        users, mover = pinned.span(release, needs_one).requirement, release.name
    reason = f"{release} imports {first_of(lost)}, which {dependency} does not have."
    case = Case((users, lacking))
    kind = f"names-{dependency.name}"
    yield derived_rule(kind, release, case, reason, strength="soft", gives_way=mover)


def _toward_its_day(pinned: Pinned, release: Release, dependency: Release) -> list[Release]:
    """The dependency's wheels, from beside the pin to the newest when the package came out."""
    versions = [v for v in pinned.provider.versions(dependency.name) if not v.is_prerelease]
    for asked in pinned.dependencies(release):
        if asked.name == dependency.name:
            versions = list(asked.specifier.filter(versions))
    wheels = partial(pinned.wheels, dependency.name)

    # A later Python may have no wheel from that day, and the oldest one then stands in.
    then = dependency.version
    for each in wheels(versions):
        then = each.version
        if (each.uploaded or date.max) <= (release.uploaded or date.min):
            break
    older = (v for v in versions if then <= v < dependency.version)
    return list(wheels([*older, *(v for v in versions[::-1] if dependency.version < v <= then)]))


def _far_apart(pinned: Pinned, release: Release, others: Iterable[Release]) -> list[Release]:
    """Those whose dates are far enough from the release's to be worth reading its wheel."""
    is_frozen = pinned.is_frozen(release)
    is_small, is_held = (release.files[0].size or 0) <= _MOST_BYTES, release.name in pinned.held
    if not (is_small or (is_held and not is_frozen)):
        return []
    # Most of a large compiled wheel is downloaded for nothing, so it waits for the longer gap.
    is_read_early = is_held and (is_small or not has_native_wheel(release))
    later = _GAP_IN_A_FREEZE if is_frozen else _GAP_BESIDE_A_PIN if is_read_early else GAP
    # On an image, a package is often old only because the image's Python is, like all the rest.
    if (pinned.target.image or pinned.target.fixed) and not is_held:
        later = timedelta.max
    held = pinned.held if is_small and not is_frozen else ()

    def is_far(other: Release) -> bool:
        if not (release.uploaded and other.uploaded and other.files and other.files[0].is_wheel):
            return False
        if other.name in held and release.uploaded - other.uploaded > _GAP_BESIDE_A_PIN:
            return (other.files[0].size or 0) <= _MOST_BYTES_OF_AN_OLDER_DEPENDENCY
        return other.uploaded - release.uploaded > later

    return list(filter(is_far, others))
