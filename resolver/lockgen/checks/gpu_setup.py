"""What the machine must have before the pins can use a GPU."""

from collections.abc import Iterator

from lockgen.checks.check import Check
from lockgen.checks.cuda_builds import declared_major
from lockgen.checks.machine import gpu_question
from lockgen.checks.packages import known_package
from lockgen.checks.pinned import Pinned
from lockgen.checks.source_builds import builds_with_torch
from lockgen.model.text import some_of
from lockgen.rules.findings import Finding, Gap, Outcome, note
from lockgen.targets.gpus import minimum_driver


def _find(pinned: Pinned) -> Iterator[Outcome]:
    target = pinned.target
    if target.macos:
        yield from _without_cuda(pinned)
        return
    for name, pin in pinned.pins.items():
        known = known_package(name)
        if target.gpu and (known.compiles_on_first_use or builds_with_torch(pinned.provider, pin)):
            yield Gap("gpu", (name,), gpu_question(target), "the index has no compiled kernels")
        if known.compiles_on_first_use:
            text = f"{name} compiles operators on first use, which needs an nvcc for torch's CUDA"
            yield note("nvcc", text, name)
    if target.driver is None:
        yield from _driver_needed(pinned)


def _without_cuda(pinned: Pinned) -> Iterator[Finding]:
    for name, pin in pinned.pins.items():
        if known_package(name).compiles_on_first_use or builds_with_torch(pinned.provider, pin):
            text = (
                f"{name} is compiled against torch, and a Mac has no CUDA; if it needs that, "
                "add `; sys_platform == 'linux'` to its requirement"
            )
            yield note("nvcc", text, name)


def _driver_needed(pinned: Pinned) -> Iterator[Finding]:
    majors = {pin.name: declared_major(pinned, pin) for pin in pinned.installed_over_the_image}
    major = max(filter(None, majors.values()), default=None)
    if major and (driver := minimum_driver(major, pinned.request.target)):
        names = [name for name in majors if majors[name] == major]
        names = [name for name in names if name in pinned.requested] or names[:1]
        text = (
            f"this lock needs NVIDIA driver {driver} or newer, for the CUDA {major} in "
            f"{some_of(names)}; pass --driver if yours is older"
        )
        yield note("driver", text, *names)


CHECK = Check(_find, steers=False)
