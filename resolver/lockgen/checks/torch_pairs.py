"""Whether a release fits the CUDA version and the release of the torch beside it."""

import re
from collections.abc import Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.checks.check import Check, each_release, only, wheel_finding
from lockgen.checks.cuda_builds import (
    cuda_build,
    cuda_of_torch,
    looks_like_a_gpu_package,
    major_in_name,
    the_torch,
    without_cuda_tag,
)
from lockgen.checks.gpu_packages import to_be_read
from lockgen.checks.machine import variant_for
from lockgen.checks.packages import known_package
from lockgen.checks.pinned import Pinned, nearer_escape
from lockgen.checks.wheel_facts import has_native_wheel
from lockgen.model.releases import Release
from lockgen.model.requirements import parse_requirement
from lockgen.model.text import listed
from lockgen.model.wheel_facts import CudaBuild
from lockgen.rules.findings import Finding, Outcome
from lockgen.rules.rule import Case, covers

_RUNTIMES = ("nvidia-cuda-runtime", "cuda-toolkit")


def _find(pinned: Pinned) -> Iterator[Outcome]:
    question = "whether {} can load beside the locked torch"
    return each_release(pinned, to_be_read(pinned), _inspect, "torch", question)


def _inspect(pinned: Pinned, release: Release) -> Iterator[Finding]:
    torch = the_torch(pinned)
    if torch is None or known_package(release.name).optional_kernels:
        return
    build = cuda_build(pinned, release)
    yield from _built_for(pinned, release, torch)
    cuda = build and cuda_of_torch(pinned, torch)
    if not (build and cuda and (reason := _cuda_fault(pinned, release, build, cuda))):
        return

    def clashes(other: Release) -> bool:
        theirs = cuda_build(pinned, other)
        return bool(theirs and cuda and _cuda_fault(pinned, other, theirs, cuda))

    def is_alike(other: Release) -> bool:
        # The same CUDA, and not just the same fault, since the rule joins every pair of the two.
        theirs = cuda_of_torch(pinned, other) or ""
        return theirs == cuda if build.variants else theirs.split(".")[0] == cuda.split(".")[0]

    spans = pinned.span(release, clashes), pinned.span(torch, is_alike)
    # A package that does not link torch could also find its libraries on the machine.
    is_certain = build.links_torch or bool(build.variants)
    unless = f"It uses the GPU only if the machine has CUDA {build.major} installed."
    yield wheel_finding(
        "cuda",
        release,
        Case(tuple(span.requirement for span in spans)),
        f"{release} {reason}, but {torch} is a CUDA {cuda} build.",
        remedy=None if is_certain else unless,
        strength="refuse" if is_certain else "steer",
        gives_way=nearer_escape(*spans),
    )


def _cuda_fault(pinned: Pinned, release: Release, build: CudaBuild, cuda: str) -> str | None:
    if build.variants:
        exact = known_package(release.name).exact_cuda
        needs_exact = exact and SpecifierSet(exact).contains(release.version, True) and "." in cuda
        is_usable = cuda in build.variants if needs_exact else variant_for(build, cuda)
        versions = sorted(build.variants, key=Version)
        return None if is_usable else f"has libraries only for CUDA {listed(versions)}"
    if not (build.links_runtime and build.major) or build.major == cuda.partition(".")[0]:
        return None
    brings_its_own = any(
        without_cuda_tag(each.name) in _RUNTIMES for each in pinned.dependencies(release)
    ) or any("libcudart" in path for path in pinned.facts.contents(release).libraries)
    is_there = any(
        without_cuda_tag(name) == _RUNTIMES[0]
        and (major_in_name(name) or str(pin.version.major)) == build.major
        for name, pin in pinned.pins.items()
    )
    if brings_its_own or (is_there and not build.links_torch):
        return None
    return f"needs libcudart.so.{build.major}"


def _built_for(pinned: Pinned, release: Release, torch: Release) -> Iterator[Finding]:
    """A range that it declares is believed, except below the torch that it was built with."""
    tag = re.search(r"(?:torch|pt)(\d)\.?(\d+)", release.version.local or "")
    minor = f"{tag[1]}.{tag[2]}" if tag else None
    if minor is None and has_native_wheel(release) and looks_like_a_gpu_package(pinned, release):
        minor = pinned.facts.contents(release).torch
    if minor is None:
        return
    has_range = any(
        each.name == "torch" and each.specifier for each in pinned.dependencies(release)
    )
    wanted = f"torch>={minor}" if has_range and not tag else f"torch=={minor}.*"
    if not covers(parse_requirement(wanted), torch.version):
        case = Case(only(release).packages, (wanted,))
        yield wheel_finding("torch", release, case, f"{release} was built for torch {minor}.")


CHECK = Check(_find)
