"""What a release needs of CUDA, from the cheapest sign that shows it."""

import re

from packaging.version import Version

from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import has_native_wheel
from lockgen.inspectors.libraries import DEEPER, GLANCE, SAMPLE
from lockgen.model.releases import Release
from lockgen.model.wheel_facts import CudaBuild, Library
from lockgen.targets.gpus import is_cuda_library, is_torch_library
from lockgen.targets.torch_builds import tagged_build

_TAG = re.compile(r"-(?:cu|cuda)(1\d)(?:x|\d)?(?=-|$)")
_VARIANT = re.compile(r"_cuda(1\d)(\d)\w*\.so$")
_GPU_NAME = re.compile(r"cuda|gpu|nvidia|torch|-cu\d")
_LARGEST, _SMALLEST = 3, 3
_WORTH_A_SAMPLE_BYTES = 2**20


def major_in_name(name: str) -> str | None:
    """The CUDA major that a package's name holds, such as `12` for `nvidia-nccl-cu12`."""
    found = _TAG.search(name)
    return found[1] if found else None


def without_cuda_tag(name: str) -> str:
    """The name that all CUDA builds of a package share, such as `nvidia-nccl`."""
    return _TAG.sub("", name)


def declared_major(pinned: Pinned, release: Release) -> str | None:
    """From its name, its build tag or its dependencies' names, none of which costs a download."""
    tag = re.search(r"cu(1\d)", release.version.local or "")
    majors = {major_in_name(each.name) for each in pinned.dependencies(release)} - {None}
    return (
        major_in_name(release.name)
        or (tag and tag[1])
        or (majors.pop() if len(majors) == 1 else None)
    )


def looks_like_a_gpu_package(pinned: Pinned, release: Release) -> bool:
    names = [release.name, *(each.name for each in pinned.dependencies(release))]
    return any(_GPU_NAME.search(name) for name in names)


def cuda_build(pinned: Pinned, release: Release) -> CudaBuild | None:
    """None for a release in which nothing shows any use of CUDA. May raise `Unreadable`."""
    return pinned.facts.cuda_builds.get(release, lambda: _read_build(pinned, release))


def _read_build(pinned: Pinned, release: Release) -> CudaBuild | None:
    major, is_likely = declared_major(pinned, release), looks_like_a_gpu_package(pinned, release)
    if not (
        has_native_wheel(release) and (is_likely or pinned.provider.metadata(release).may_use_cuda)
    ):
        return CudaBuild(major, (), {}) if major else None
    contents = pinned.facts.contents(release)
    variants = {
        f"{v[1]}.{v[2]}": path for path in contents.libraries if (v := _VARIANT.search(path))
    }
    if len(variants) > 1:
        return CudaBuild(None, (), variants)
    sizes = contents.libraries
    paths = sorted(sizes, key=lambda path: (-sizes[path], path))
    # A package such as vllm brings dozens of compilers and codecs, which hold no kernels.
    is_a_plugin = major_in_name(release.name) and not is_cuda_library(release.name)
    is_wanted = release.name in pinned.requested or is_a_plugin
    matters_most = is_wanted or is_torch_library(release.name)

    def sample(path: str) -> Library:
        if not matters_most:
            glance = pinned.facts.library(release, path, GLANCE)
            if glance.is_whole or not glance.uses_cuda:
                return glance
        return pinned.facts.library(release, path, SAMPLE)

    is_likely = is_likely or bool(contents.cuda) or any("cuda" in path for path in paths)
    if not (is_likely or any(sample(path).uses_cuda for path in paths[:1])):
        return None
    large = [path for path in paths if sizes[path] >= _WORTH_A_SAMPLE_BYTES]
    chosen = dict.fromkeys([*paths[:_LARGEST], *large[-_SMALLEST:]])
    libraries = [library for library in map(sample, chosen) if library.uses_cuda]
    runtimes = {n.rpartition(".")[2] for each in libraries for n in each.needed if "cudart" in n}
    linked = runtimes.pop() if len(runtimes) == 1 else None
    major = linked or major or (contents.cuda and contents.cuda.partition(".")[0])
    if not (major or libraries):
        return None
    may_have_kernels = is_wanted or linked or (matters_most and libraries)
    if paths and may_have_kernels and pinned.target.gpu and not any(e.kernels for e in libraries):
        libraries.append(pinned.facts.library(release, paths[0], DEEPER))
    return CudaBuild(major, libraries, {})


def cuda_of_torch(pinned: Pinned, torch: Release) -> str | None:
    """From its build tag, the image or its wheel. None for a CPU build, or if none says."""
    if tagged := tagged_build(torch.version):
        return tagged.cuda
    if torch.name in pinned.target.fixed:
        return pinned.target.cuda
    build = pinned.provider.torch_build(torch) if torch.files else None
    return build.cuda if build else None


def the_torch(pinned: Pinned) -> Release | None:
    """The lock's, or else the image's."""
    fixed = pinned.target.fixed.get("torch")
    return pinned.pins.get("torch") or (
        pinned.provider.release("torch", Version(fixed)) if fixed else None
    )
