"""The training frameworks in a lock, and the CUDA that each is built for."""

import fnmatch
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from lockgen.checks.cuda_builds import cuda_of_torch, major_in_name, without_cuda_tag
from lockgen.checks.packages import frameworks, known_package
from lockgen.checks.pinned import Pinned
from lockgen.model.errors import FetchError
from lockgen.model.releases import Release


class Framework(msgspec.Struct, frozen=True):
    name: str
    version: str
    cuda: str | None
    """None for a build without CUDA, and for one that does not say."""
    from_the_image: bool


def locked_frameworks(pinned: Pinned) -> Iterator[Framework]:
    for name in frameworks():
        if pin := pinned.pins.get(name):
            from_the_image = pin.version == pinned.request.image.get(name)
            yield Framework(name, str(pin.version), _cuda(pinned, pin), from_the_image)


def _cuda(pinned: Pinned, framework: Release) -> str | None:
    if extra := known_package(framework.name).gpu_extra:
        names = fnmatch.filter(pinned.pins, extra.installs)
        if not names:
            return None
        return major_in_name(names[0]) or str(pinned.pins[names[0]].version.major)
    # The runtime that it pins tells the version without a download.
    for each in pinned.dependencies(framework):
        is_runtime = without_cuda_tag(each.name) in ("nvidia-cuda-runtime", "cuda-toolkit")
        if is_runtime and (runtime := pinned.pins.get(each.name)):
            return f"{runtime.version.major}.{runtime.version.minor}"
    with suppress(FetchError):  # the line then names no CUDA, and the lock is as good
        return cuda_of_torch(pinned, framework)
    return None
