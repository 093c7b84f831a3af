"""The target's Python as packaging sees it: wheel tags and markers, without running it."""

import re
from functools import cache, cached_property

from packaging import tags
from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from lockgen.targets.target import Target

# "3.6" must admit torch's ">=3.6.2": no image ships the first patch of a minor.
_LATE_PATCH = 99
_LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


class Interpreter:
    def __init__(self, target: Target) -> None:
        self._target = target
        exact = target.python != target.python_minor
        self.version = Version(target.python if exact else f"{target.python}.{_LATE_PATCH}")
        self.environment = {
            "implementation_name": "cpython",
            "implementation_version": str(self.version),
            "os_name": "posix",
            "platform_machine": target.architecture,
            "platform_python_implementation": "CPython",
            "platform_release": "",
            "platform_system": "Linux",
            "platform_version": "",
            "python_full_version": str(self.version),
            "python_version": target.python_minor,
            "sys_platform": "linux",
        }
        self._supported: dict[str, bool] = {}
        self._verdicts: dict[tuple[Marker, str], bool] = {}
        self._ranks: dict[str, int | None] = {}

    @cached_property
    def tags(self) -> dict[tags.Tag, int]:
        """Each tag that the target installs, with its rank. Lower is better."""
        target = self._target
        return _ranked_tags(self.version.minor, target.glibc, target.architecture)

    def wheel_rank(self, filename: str) -> int | None:
        """None where the target cannot install the wheel."""
        tag = "-".join(filename.removesuffix(".whl").split("-")[-3:])
        if tag not in self._ranks:
            try:
                ranks = [self.tags[each] for each in tags.parse_tag(tag) if each in self.tags]
            except ValueError:
                ranks = []
            self._ranks[tag] = min(ranks, default=None)
        return self._ranks[tag]

    def newer_glibc(self, filename: str) -> int | None:
        """The minor of the glibc that a wheel needs, where that alone keeps it from the target."""
        needed = re.search(r"manylinux_2_(\d+)_", filename)
        own = int(self._target.glibc.split(".")[1])
        if needed is None or int(needed[1]) <= own:
            return None
        lowered = filename.replace(needed[0], f"manylinux_2_{own}_")
        return None if self.wheel_rank(lowered) is None else int(needed[1])

    def too_old_for(self, glibc: str) -> str:
        have = self._target.glibc
        hint = "pass --glibc if yours is newer"
        return f"has a wheel only for glibc {glibc} or newer, not {have}; {hint}"

    def supports(self, requires_python: str | None) -> bool:
        if not requires_python:
            return True
        if requires_python not in self._supported:
            try:
                supported = SpecifierSet(requires_python).contains(self.version)
            except InvalidSpecifier:
                supported = True  # as pip does
            self._supported[requires_python] = supported
        return self._supported[requires_python]

    def applies(self, requirement: Requirement, extra: str = "") -> bool:
        if (marker := requirement.marker) is None:
            return True
        if (verdict := self._verdicts.get((marker, extra))) is None:
            verdict = self._verdicts[marker, extra] = self._holds(marker, extra)
        return verdict

    def _holds(self, marker: Marker, extra: str) -> bool:
        try:
            return marker.evaluate({**self.environment, "extra": extra})
        except (UndefinedComparison, UndefinedEnvironmentName):
            return False


@cache
def _ranked_tags(minor: int, newest_glibc: str, architecture: str) -> dict[tags.Tag, int]:
    platforms = []
    for glibc in range(int(newest_glibc.split(".")[1]), 4, -1):
        platforms.append(f"manylinux_2_{glibc}_{architecture}")
        if glibc in _LEGACY_MANYLINUX:
            platforms.append(f"{_LEGACY_MANYLINUX[glibc]}_{architecture}")
    platforms.append(f"linux_{architecture}")
    abi = f"cp3{minor}{'m' if minor < 8 else ''}"
    ordered = [
        *tags.cpython_tags((3, minor), [abi], platforms),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
    ]
    return {tag: rank for rank, tag in enumerate(ordered)}
