"""The list of checks, and running it on a set of pins."""

import logging
from collections.abc import Mapping, Sequence
from importlib import import_module

from lockgen.checks.apis import code_that_holds
from lockgen.checks.check import Check
from lockgen.checks.pinned import Pinned, Resources
from lockgen.model.releases import Release
from lockgen.rules.findings import Finding, Gap, Outcome
from lockgen.solver.request import Request

# The modules of this package that hold a `CHECK`. In a search, the first finding that moves a pin
# ends the round. So those that cost no download come first, and then those that move the most.
CHECKS = (
    "cuda_names",
    "lost_extras",
    "backends",
    "machine",
    "executable_stack",
    "overlaps",
    "torch_pairs",
    "numpy_abi",
    "protobuf",
    "source_builds",
    "apis",
    "optional_ranges",
    "gpu_extras",
    "target",
    "releases",
    "python_patch",
    "gpu_setup",
    "old_pins",
    "image",
)
_NOT_READ = Gap(
    "wheels", (), "whether any wheel but torch's fits the machine", "--no-wheel-facts was given"
)
_log = logging.getLogger(__name__)


class Checker:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        checks: list[Check] = [import_module(f"lockgen.checks.{name}").CHECK for name in CHECKS]
        self._steering = [check for check in checks if check.steers]
        self._others = [check for check in checks if not check.steers]

    def pinned(self, request: Request, pins: Mapping[str, Release]) -> Pinned:
        return Pinned(request, pins, self._resources)

    def steer(self, request: Request, pins: Mapping[str, Release]) -> list[Outcome]:
        """For a search: the first findings that move these pins, or else all that is known."""
        pinned = Pinned(request, pins, self._resources, explores=True)
        return _run(self._steering, pinned)

    def code_that_holds(
        self, request: Request, pins: Mapping[str, Release], newer: Release
    ) -> list[Finding] | None:
        """What the project's code has against this upgrade. None where that cannot be told."""
        return code_that_holds(self.pinned(request, pins), newer) if request.derive else None

    def remarks(self, request: Request, pins: Mapping[str, Release]) -> list[Outcome]:
        """What a search leaves to be said about its final pins."""
        found = _run(self._others, self.pinned(request, pins))
        return found if request.derive else [*found, _NOT_READ]

    def review(self, request: Request, pins: Mapping[str, Release]) -> list[Outcome]:
        """What every check says about pins that are taken as they are."""
        steering = self._steering if request.derive else []
        return [*_run(steering, self.pinned(request, pins)), *self.remarks(request, pins)]


def _run(checks: Sequence[Check], pinned: Pinned) -> list[Outcome]:
    outcomes: list[Outcome] = []
    readers = [check.read_ahead for check in checks if check.read_ahead]
    for check in checks:
        # The first check that waits for downloads starts those of the later ones too.
        while check.read_ahead and readers:
            readers.pop(0)(pinned)
        found = [each for each in check.find(pinned) if not _is_ignored(pinned, each)]
        if pinned.must_move(found):
            return found
        outcomes += found
    return outcomes


def _is_ignored(pinned: Pinned, outcome: Outcome) -> bool:
    if isinstance(outcome, Finding) and pinned.resources.ignored.covers(outcome):
        _log.debug("%s is ignored", outcome.id)
        return True
    return False
