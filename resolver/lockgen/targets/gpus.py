"""Which CUDA builds run on which GPUs and drivers."""

import re

import msgspec

from lockgen.model.errors import BadInput, amendment
from lockgen.model.releases import TorchBuild
from lockgen.model.text import listed
from lockgen.targets.hardware import Gpu, Hardware, known_hardware
from lockgen.targets.target import Target

TORCH_COMPANIONS = ("torchaudio", "torchvision")
_CUDA_LIBRARIES = re.compile(r"nvidia-.*|cuda-.*|(pytorch-)?triton")
# The libraries that torch loads. The first kind is released with each CUDA toolkit.
_TOOLKIT_LIBRARIES = re.compile(
    r"nvidia-(cu(blas|fft|file|rand|solver|sparse)|cuda-(cupti|nvrtc|runtime)|nvjitlink|nvtx)(-cu\d+)?"
    r"|cuda-(toolkit|bindings)"
)
_OTHER_TORCH_LIBRARIES = re.compile(
    r"nvidia-(cudnn|cusparselt|nccl|nvshmem)(-cu\d+)?|(pytorch-)?triton"
)
# From this major on, any toolkit runs on the driver of its major's first release.
_MINOR_COMPATIBLE_SINCE = 11
# By capability. An older CUDA's cuBLAS and cuDNN fail there, even where torch's own PTX loads.
_FIRST_CUDA_MAJOR = {75: 10, 80: 11}


def known_gpus(target: Target) -> tuple[Gpu, ...]:
    return known_hardware(target.hardware).gpu


def gpu_of(target: Target) -> Gpu:
    """For a target that names one."""
    return find_gpu(target.gpu or "", target.hardware)


def is_called(target: Target, name: str) -> bool:
    """Whether that is a name of its GPU. A target does not know the other GPUs of its packs."""
    try:
        return find_gpu(name, target.hardware).name == target.gpu
    except BadInput:
        return False


def find_gpu(name: str, added: Hardware | None = None) -> Gpu:
    """Takes `t4`, the driver's `Tesla V100-SXM2-16GB`, or a bare capability such as `sm_86`."""
    if capability := re.fullmatch(r"sm_(\d{2,3})", name.lower()):
        return Gpu(name=name.lower(), capability=int(capability[1]))
    for gpu in known_hardware(added).gpu:
        pattern = "|".join([gpu.name, *gpu.variants]).replace(" ", "[ _-]?")
        if re.search(rf"(?<![a-z0-9])({pattern})(?![a-z0-9])", name, re.IGNORECASE):
            return gpu
    from difflib import get_close_matches

    known = [gpu.name for gpu in known_hardware(added).gpu]
    raise BadInput(
        f"unknown GPU {name!r}",
        f"known are {listed(known)}; for another, write sm_86 or alike",
        amendments=[
            amendment(f"for the {each}", gpu=each)
            for each in get_close_matches(name.upper(), known, 1)
        ],
    )


def is_cuda_library(name: str) -> bool:
    return bool(_CUDA_LIBRARIES.fullmatch(name))


def is_toolkit_library(name: str) -> bool:
    return bool(_TOOLKIT_LIBRARIES.fullmatch(name))


def is_torch_library(name: str) -> bool:
    return is_toolkit_library(name) or bool(_OTHER_TORCH_LIBRARIES.fullmatch(name))


def constrains_torch(target: Target) -> bool:
    """Whether the target says enough about its GPU to rule any CUDA build out."""
    return bool(target.gpu or target.cuda or target.driver)


def incompatibility(build: TorchBuild, target: Target) -> str | None:
    """Why the build cannot train on the target, in words that follow the build's name."""
    if build.cuda is None:
        return "is built without CUDA"
    if target.gpu:
        gpu = gpu_of(target)
        has_cubin = any(cubin_runs_on(str(number), gpu.capability) for number in build.cubins)
        has_ptx = any(number <= gpu.capability for number in build.ptx)
        if (build.cubins or build.ptx) and not (has_cubin or has_ptx):
            compiled = ", ".join(f"sm_{number}" for number in build.cubins)
            return (
                f"is a CUDA {build.cuda} build for {compiled}, "
                f"with no kernels for the {gpu.name} (sm_{gpu.capability})"
            )
        majors = (major for since, major in _FIRST_CUDA_MAJOR.items() if gpu.capability >= since)
        if _numbers(build.cuda)[0] < max(majors, default=0):
            return f"is a CUDA {build.cuda} build, which predates the {gpu.name}"
        if has_ptx and not has_cubin and (driver := driver_for_ptx(build.cuda, target)):
            return (
                f"has only CUDA {build.cuda}'s PTX for the {gpu.name}, which needs driver {driver}"
            )
    return cuda_shortfall(build.cuda, target)


def cuda_shortfall(cuda: str, target: Target) -> str | None:
    """Why the target cannot run a build for that CUDA, in words that follow its name."""
    if target.cuda and _generation(cuda) > _generation(target.cuda):
        return f"is a CUDA {cuda} build, but the target has CUDA {target.cuda}"
    if target.cuda_compat and target.cuda:
        return None
    if target.driver is None and (last := _last_driver(target)) and minimum_driver(cuda, target):
        reason = driver_shortfall(cuda, msgspec.structs.replace(target, driver=last))
        return reason and f"{reason}, which is the last for the {target.gpu}"
    return driver_shortfall(cuda, target)


def _last_driver(target: Target) -> str | None:
    """The last branch that runs the target's GPU. None while new drivers still do."""
    if target.gpu is None:
        return None
    branches, capability = known_hardware(target.hardware).last_driver, gpu_of(target).capability
    covering = [each for each in branches if capability <= int(each)]
    return branches[min(covering, key=int)] if covering else None


def minimum_driver(cuda: str, target: Target) -> str | None:
    """The oldest driver that runs builds for that CUDA. None if it is not known."""
    floors = known_hardware(target.hardware).minimum_driver.items()
    return next((floor for each, floor in floors if _generation(each) == _generation(cuda)), None)


def toolkit_of_ptx(version: str) -> str:
    """PTX 7.N came with CUDA 11.N and 9.N with 13.N. From 8.6 on, the 12s are one ahead."""
    major, minor = _numbers(version)
    return f"{major + 4}.{minor + (major == 8 and minor >= 6)}"


def driver_for_ptx(toolkit: str, target: Target) -> str | None:
    """The driver that this toolkit's PTX needs, if the target's is older."""
    shipped = {
        _numbers(each): driver
        for each, driver in known_hardware(target.hardware).shipped_driver.items()
    }
    known = max((each for each in shipped if each <= (*_numbers(toolkit), 0)[:2]), default=None)
    if known is None or target.driver is None or target.cuda_compat:
        return None
    return shipped[known] if _numbers(target.driver)[0] < int(shipped[known]) else None


def cubin_runs_on(architecture: str, capability: int) -> bool:
    """`90a` is for that very GPU. Any other runs on its major, from its minor on."""
    number = int(architecture.rstrip("af"))
    if architecture.endswith("a"):
        return number == capability
    return number // 10 == capability // 10 and number <= capability


def ptx_runs_on(architecture: str, capability: int) -> bool:
    if architecture.isdecimal():
        return int(architecture) <= capability
    return cubin_runs_on(architecture, capability)


def driver_shortfall(cuda: str, target: Target) -> str | None:
    """Why its driver cannot run a build for that CUDA. None if it can, or is not given."""
    if (driver := target.driver) is None:
        return None
    floors = {
        _generation(toolkit): floor
        for toolkit, floor in known_hardware(target.hardware).minimum_driver.items()
    }
    if _generation(cuda) > max(floors):
        return f"is a CUDA {cuda} build, newer than any whose minimum driver lockgen knows"
    floor = floors.get(_generation(cuda))
    have = _numbers(driver)
    if floor and have < _numbers(floor)[: len(have)]:
        return f"is a CUDA {cuda} build, which needs driver {floor} or newer, not {driver}"
    return None


def _generation(cuda: str) -> tuple[int, ...]:
    numbers = _numbers(cuda)
    return numbers[:1] if numbers[0] >= _MINOR_COMPATIBLE_SINCE else (*numbers, 9)[:2]


def _numbers(dotted: str) -> tuple[int, ...]:
    return tuple(int(part) for part in dotted.split("."))


def driver_fault(target: Target) -> str | None:
    """Why no choice of pins can train on this machine."""
    if target.gpu and target.driver:
        gpu, hardware = gpu_of(target), known_hardware(target.hardware)
        first = {int(capability): each for capability, each in hardware.first_toolkit.items()}
        toolkit = first.get(max((each for each in first if each <= gpu.capability), default=0))
        needed = toolkit and hardware.shipped_driver.get(toolkit)
        if needed and _numbers(target.driver)[0] < int(needed):
            return f"the {gpu.name} needs driver {needed} or newer, not {target.driver}"
        # A branch has later numbers too, such as 581 under WSL, up to the next branch.
        last, branches = _last_driver(target), map(int, hardware.shipped_driver.values())
        if last and any(int(last) < each <= _numbers(target.driver)[0] for each in branches):
            return f"the last driver for the {gpu.name} is {last}, so {target.driver} cannot run it"
    reason = target.cuda and cuda_shortfall(target.cuda, target)
    if reason and target.read_from and "torch" not in target.fixed:
        return f"the image of {target.name} {reason}"
    return f"the torch of {target.name} {reason}" if reason and "torch" in target.fixed else None
