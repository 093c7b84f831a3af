"""Which pins could have code for a GPU, judged without any download."""

from functools import lru_cache

from lockgen.checks.cuda_builds import (
    declared_major,
    looks_like_a_gpu_package,
    major_in_name,
    the_torch,
    without_cuda_tag,
)
from lockgen.checks.packages import known_package
from lockgen.checks.pinned import Pinned
from lockgen.model.releases import Release
from lockgen.targets.gpus import constrains_torch, cuda_shortfall, is_cuda_library


def too_new_by_name(pinned: Pinned) -> list[Release]:
    """Those whose name, build tag or dependencies show a CUDA that the machine cannot run."""
    return [
        release
        for release in _gpu_packages(pinned)
        if (major := declared_major(pinned, release)) and cuda_shortfall(major, pinned.target)
    ]


def to_be_read(pinned: Pinned) -> list[Release]:
    """The others. What has to move for its name takes its libraries along, so those wait."""
    releases = _gpu_packages(pinned)
    if by_name := too_new_by_name(pinned):
        return [each for each in releases if not (each in by_name or is_cuda_library(each.name))]
    return releases


@lru_cache(maxsize=1)
def _gpu_packages(pinned: Pinned) -> list[Release]:
    has_gpu = constrains_torch(pinned.target)
    if not (has_gpu or the_torch(pinned)):
        return []
    settled, releases = _pinned_by_torch(pinned), []
    for release in pinned.installed_over_the_image:
        name = release.name
        if name in settled or known_package(name).lacks_gpu_packages(pinned.pins):
            continue
        if _is_a_spare_build(pinned, release):
            continue
        # With no machine to fit, a package matters only for how it fits torch.
        if has_gpu or (looks_like_a_gpu_package(pinned, release) and not is_cuda_library(name)):
            releases.append(release)
    return releases


def _pinned_by_torch(pinned: Pinned) -> set[str]:
    """The libraries that came with torch's build, which was checked as a whole."""
    found: set[str] = set()
    pending = [(pinned.pins["torch"], "")] if "torch" in pinned.pins else []
    while pending:
        release, extra = pending.pop()
        found.add(release.name)
        for each in pinned.request.dependencies(pinned.provider.metadata(release), extra):
            is_new = each.name in pinned.pins and each.name not in found
            is_exact = any(bound.operator == "==" for bound in each.specifier)
            if is_new and is_exact and is_cuda_library(each.name):
                pending += [(pinned.pins[each.name], asked) for asked in ("", *each.extras)]
    return found


def _is_a_spare_build(pinned: Pinned, release: Release) -> bool:
    """Some packages install one build for each CUDA major, and load the one that fits."""
    if major_in_name(release.name) is None:
        return False
    family = without_cuda_tag(release.name)
    return any(
        each.name != release.name and without_cuda_tag(each.name) == family
        for parent in pinned.parents(release.name)
        for each in pinned.dependencies(parent)
    )
