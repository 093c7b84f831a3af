"""Which pins are far enough in time from their dependencies for their wheels to be read."""

from collections.abc import Iterable
from datetime import timedelta
from functools import lru_cache

from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import TOO_LARGE, has_native_wheel, too_large
from lockgen.model.releases import Release

# A package that is still maintained soon catches up, unless the user holds it.
GAP = timedelta(days=270)
_GAP_BESIDE_A_PIN = timedelta(days=30)
# Where every dependency is pinned, the pins most likely come from an environment that worked.
_GAP_IN_A_FREEZE = timedelta(days=365)
_MOST_BYTES, _MOST_BYTES_FOR_AN_OLD_PIN = 4 * 2**20, 32 * 2**20
_MOST_BYTES_OF_AN_OLDER_DEPENDENCY = 100 * 2**20


@lru_cache(maxsize=1)
def requested_and_drifted(pinned: Pinned) -> list[Release]:
    """Only what the user asked for is certain to be imported."""
    requested = (pin for pin in pinned.installed_over_the_image if pin.name in pinned.requested)
    return [pin for pin in requested if has_drifted(pinned, pin)]


def has_drifted(pinned: Pinned, release: Release) -> bool:
    """Whether it is far from one of its dependencies, and its wheel is small enough to read."""
    if not release.files[0].is_wheel or too_large(release, _size_limit(pinned, release)):
        return False
    return bool(far_apart(pinned, release, _direct_dependencies(pinned, release)))


def why_unread(pinned: Pinned, release: Release) -> str | None:
    """What keeps it from being compared with a dependency that it may have drifted from."""
    dependencies = _direct_dependencies(pinned, release)
    if not (release.files[0].is_wheel and release.origin == "index" and dependencies):
        return None
    if release.uploaded is None:
        return "the index gives no upload times"
    if not (far := _far_in_time(pinned, release, dependencies)):
        return None
    if cause := too_large(release, _size_limit(pinned, release)):
        return cause
    return TOO_LARGE if any(_is_too_costly(release, other) for other in far) else None


def far_apart(pinned: Pinned, release: Release, others: Iterable[Release]) -> list[Release]:
    """Those whose dates are far enough from the release's to be worth comparing with it."""
    far = _far_in_time(pinned, release, others)
    return [other for other in far if not _is_too_costly(release, other)]


def _is_too_costly(release: Release, other: Release) -> bool:
    """A held torch is older than nearly all that uses it, and reading it would slow each lock."""
    is_older = bool(other.uploaded and release.uploaded and other.uploaded < release.uploaded)
    return is_older and (other.files[0].size or 0) > _MOST_BYTES_OF_AN_OLDER_DEPENDENCY


def _far_in_time(pinned: Pinned, release: Release, others: Iterable[Release]) -> list[Release]:
    is_frozen, is_held = pinned.is_frozen(release), release.name in pinned.held
    is_small = (release.files[0].size or 0) <= _MOST_BYTES
    if (pinned.target.image or pinned.target.fixed) and not is_held:
        # On an image, a package is often old only because the image's Python is, like the rest.
        later = timedelta.max
    elif is_frozen:
        later = _GAP_IN_A_FREEZE
    elif is_held and (is_small or not has_native_wheel(release)):
        later = _GAP_BESIDE_A_PIN
    else:
        # Most of a large compiled wheel is downloaded for nothing, so it waits for this too.
        later = GAP
    held = pinned.held if is_small and not is_frozen else ()

    def is_far(other: Release) -> bool:
        if not (release.uploaded and other.uploaded and other.files and other.files[0].is_wheel):
            return False
        if other.name in held and release.uploaded - other.uploaded > _GAP_BESIDE_A_PIN:
            return True
        return other.uploaded - release.uploaded > later

    return list(filter(is_far, others))


def _size_limit(pinned: Pinned, release: Release) -> int:
    is_old_pin = release.name in pinned.held and not pinned.is_frozen(release)
    return _MOST_BYTES_FOR_AN_OLD_PIN if is_old_pin else _MOST_BYTES


def _direct_dependencies(pinned: Pinned, release: Release) -> list[Release]:
    pins = (pinned.pins.get(each.name) for each in pinned.dependencies(release))
    return list(filter(None, pins))
