"""Which release a dotted name belongs to, and which other release of that package has it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial

from packaging.utils import canonicalize_name

from lockgen.checks.pinned import Pinned
from lockgen.model.edges import find_edge, range_between
from lockgen.model.releases import Release
from lockgen.rules.modules import known_distribution

# Several checks read imports, and their gaps share a line only if they ask in the same words.
IMPORTS_QUESTION = "the imports of {}"


def by_owner(names: Iterable[str], releases: Iterable[Release]) -> dict[Release, list[str]]:
    """The dotted names that belong to each of these releases."""
    owners, found = {each.name: each for each in releases}, defaultdict(list)
    for name in names:
        if "." in name and (owner := owners.get(distribution_of(name))):
            found[owner].append(name)
    return found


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
    if not pinned.explores or dependency.name in pinned.request.exact_pins:
        return path[0], range_between(dependency, dependency)

    def has_all(other: Release) -> bool:
        return not pinned.facts.missing_names(other, names)

    last, cure = find_edge(dependency, path, has_all, ends_free=True)
    return cure or path[-1], range_between(last, dependency)


def first_of(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if names[1:] else names[0]


def import_errors(names: Iterable[str]) -> str:
    """The errors that Python can give for these missing names, one on each line."""
    lines = []
    for name in names:
        module, _, last = name.rpartition(".")
        lines += [
            f"ModuleNotFoundError: No module named '{name}'",
            f"ImportError: cannot import name '{last}' from '{module}'",
            f"AttributeError: module '{module}' has no attribute '{last}'",
        ]
    return "\n".join(lines)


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
