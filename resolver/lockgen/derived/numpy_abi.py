"""An extension that was compiled against NumPy 1 cannot load beside NumPy 2."""

from collections.abc import Iterator
from datetime import date
from typing import Literal

from lockgen.derived.facts import has_native_wheel
from lockgen.derived.pinned import Pinned, derived_rule
from lockgen.model.releases import Release
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase

_FIRST_BETA_OF_NUMPY_2 = date(2024, 3, 11)
# Reading every compiled package for ever would slow every lock, for a fault that dies out.
_LAST_DAY_INSPECTED = date(2025, 12, 31)


def could_be_built_for_numpy_1(pinned: Pinned, release: Release) -> bool:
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


def numpy_rules(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    abi = pinned.facts.numpy_abi(release)
    predates = (release.uploaded or date.max) < _FIRST_BETA_OF_NUMPY_2
    if abi == "1":
        reason = f"{release} is compiled against NumPy 1, and cannot load beside NumPy 2."
    elif abi == "unknown" and predates:
        reason = f"{release} has compiled parts from before NumPy 2, which may not load beside it."
    else:
        return
    # An older release cannot have been built against a newer NumPy.
    case = Case((f"{release.name}<={release.version.public}", "numpy>=2"))
    strength: Literal["hard", "soft"] = "hard" if abi == "1" else "soft"
    yield derived_rule("numpy", release, case, reason, strength=strength, gives_way="numpy")
