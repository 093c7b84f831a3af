"""An extension that was compiled against NumPy 1 cannot load beside NumPy 2."""

from collections.abc import Iterator
from datetime import date
from functools import partial

from lockgen.checks.check import Check, each_release, wheel_finding
from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import TOO_MUCH_CODE, has_native_wheel
from lockgen.model.releases import Release
from lockgen.rules.findings import Gap, Outcome, Strength
from lockgen.rules.rule import Case

_FIRST_BETA_OF_NUMPY_2 = date(2024, 3, 11)
# Reading every compiled package for ever would slow every lock, for a fault that dies out.
_LAST_DAY_INSPECTED = date(2025, 12, 31)
_QUESTION = "whether {} can load beside NumPy 2"
_SYMPTOMS = (
    "numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, "
    "got 88\nFailed to initialize NumPy: _ARRAY_API not found"
)


def _read_ahead(pinned: Pinned) -> None:
    for release in _suspects(pinned):
        pinned.facts.ahead(partial(pinned.facts.numpy_abi, release))


def _find(pinned: Pinned) -> Iterator[Outcome]:
    return each_release(pinned, _suspects(pinned), _inspect, "numpy", _QUESTION)


def _suspects(pinned: Pinned) -> list[Release]:
    pins = pinned.installed_over_the_image
    return [pin for pin in pins if _could_be_built_for_numpy_1(pinned, pin)]


def _could_be_built_for_numpy_1(pinned: Pinned, release: Release) -> bool:
    numpy = (
        pinned.pins["numpy"].version
        if "numpy" in pinned.pins
        else pinned.request.image.get("numpy")
    )
    if not (numpy and numpy.major >= 2 and has_native_wheel(release)):
        return False
    if (release.uploaded or date.min) > _LAST_DAY_INSPECTED:
        return False
    ranges = [each.specifier for each in pinned.dependencies(release) if each.name == "numpy"]
    return bool(ranges) and all(each.contains("1.26.4") for each in ranges)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Outcome]:
    abi = pinned.facts.numpy_abi(release)
    predates = (release.uploaded or date.max) < _FIRST_BETA_OF_NUMPY_2
    if abi == "1":
        reason = f"{release} is compiled against NumPy 1, and cannot load beside NumPy 2."
    elif abi == "unknown" and predates:
        reason = f"{release} has compiled parts from before NumPy 2, which may not load beside it."
    else:
        if abi == "unknown":
            yield Gap("numpy", (release.name,), _QUESTION, TOO_MUCH_CODE)
        return
    # An older release cannot have been built against a newer NumPy.
    case = Case((f"{release.name}<={release.version.public}", "numpy>=2"))
    strength: Strength = "refuse" if abi == "1" else "steer"
    yield wheel_finding(
        "numpy", release, case, reason, strength=strength, symptom=_SYMPTOMS, gives_way="numpy"
    )


CHECK = Check(_find, _read_ahead)
