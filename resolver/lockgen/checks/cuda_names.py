"""A release whose name or dependencies show a CUDA that is too new for the machine."""

from collections.abc import Iterator

from lockgen.checks.check import Check, each_release
from lockgen.checks.cuda_builds import declared_major
from lockgen.checks.gpu_packages import too_new_by_name
from lockgen.checks.machine import machine_findings
from lockgen.checks.pinned import Pinned
from lockgen.model.releases import Release
from lockgen.model.wheel_facts import CudaBuild
from lockgen.rules.findings import Finding, Outcome
from lockgen.targets.gpus import is_cuda_library


def _find(pinned: Pinned) -> Iterator[Outcome]:
    """Only the package that brings the others is named, since they move with it."""
    faulty = too_new_by_name(pinned)
    topmost = [each for each in faulty if set(pinned.parents(each.name)).isdisjoint(faulty)]
    users = [each for each in topmost if not is_cuda_library(each.name)]
    question = "which older release of {} fits the driver"
    return each_release(pinned, users or topmost or faulty, _inspect, "gpu", question)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Finding]:
    return machine_findings(pinned, release, CudaBuild(declared_major(pinned, release), (), {}))


CHECK = Check(_find)
