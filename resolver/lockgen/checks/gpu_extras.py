"""JAX and TensorFlow run on the CPU unless an extra brings their CUDA libraries."""

from collections.abc import Iterator
from fnmatch import fnmatch

from packaging.version import Version

from lockgen.checks.check import Check, wheel_finding
from lockgen.checks.cuda_builds import cuda_of_torch, the_torch
from lockgen.checks.packages import GpuExtra, known_package
from lockgen.checks.pinned import Pinned
from lockgen.model.releases import Release
from lockgen.rules.findings import Finding, note
from lockgen.rules.rule import Case
from lockgen.targets.gpus import cuda_shortfall

# It runs on more drivers and GPUs than CUDA 13.
_USUAL_MAJOR = "12"


def _find(pinned: Pinned) -> Iterator[Finding]:
    if not pinned.target.gpu:
        return
    frameworks = [pin for pin in pinned.pins.values() if known_package(pin.name).framework]
    on_the_cpu = [pin for pin in frameworks if _lacks_cuda(pinned, pin)]
    for pin in on_the_cpu:
        extra = known_package(pin.name).gpu_extra
        assert extra
        parents = pinned.parents(pin.name)
        is_asked_for = pin.name in pinned.requested or not parents
        # Beside a framework that has the GPU, another is often meant for the CPU.
        has_to_train = frameworks == on_the_cpu and not set(parents).issubset(frameworks)
        if is_asked_for or has_to_train:
            yield _finding(pinned, pin, extra, binds=frameworks == on_the_cpu)


def _lacks_cuda(pinned: Pinned, pin: Release) -> bool:
    known, target, image = known_package(pin.name), pinned.target, pinned.request.image
    # The image's plugin serves only the image's release.
    beside = [*pinned.pins, *(image if image.get(pin.name) == pin.version else ())]
    if not (known.gpu_extra and known.lacks_gpu_packages(beside)):
        return False
    if known.gpu_extra.or_system_cuda:
        return not (target.image and (target.cuda or not target.read_from))
    # Before the plugins, CUDA came as a build such as jaxlib 0.4.13+cuda12.cudnn89.
    return not any("cuda" in (each.version.local or "") for each in pinned.pins.values())


def _finding(pinned: Pinned, pin: Release, extra: GpuExtra, *, binds: bool) -> Finding:
    torch = the_torch(pinned)
    major = ((torch and cuda_of_torch(pinned, torch)) or _USUAL_MAJOR).partition(".")[0]
    name = extra.name.format(major=major)
    brought = pinned.request.dependencies(pinned.provider.metadata(pin), name)
    signs = [each.name for each in brought if fnmatch(each.name, extra.installs)]
    unless = ", unless the machine has its CUDA libraries" if extra.or_system_cuda else ""
    on_the_cpu = f"{pin} will run on the CPU{unless}"
    if cuda_shortfall(major, pinned.target):
        return note("extra", f"{on_the_cpu}: its extra needs a newer driver", pin.name)
    if binds and pin.version < Version(extra.since):
        # An old project's code may need the old release more than it needs the GPU.
        reason = f"{on_the_cpu}; from {extra.since} on, lockgen adds its extra {name}."
        case = Case((f"{pin.name}<{extra.since}",))
        return wheel_finding("libraries", pin, case, reason, strength="prefer")
    if not signs:
        return note("extra", f"{on_the_cpu}: it has no extra called {name}", pin.name)
    if not binds:
        return note("extra", f"{on_the_cpu}; for the GPU, ask for {pin.name}[{name}]", pin.name)
    # A case is judged by versions alone, so it also names a package that the extra brings.
    case = Case((pin.name,), (f"{pin.name}[{name}]>={extra.since}", signs[0]))
    reason = f"Without its extra {name}, {pin.name} runs on the CPU{unless}."
    return wheel_finding("libraries", pin, case, reason, strength="steer")


CHECK = Check(_find)
