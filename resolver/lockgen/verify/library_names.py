"""What the name of a shared library or a symbol says about it."""

import re
from collections import defaultdict
from collections.abc import Iterable

_SHARED_LIBRARY = re.compile(r"\.so(\.\d+)*\Z")
# Not the driver's libcuda and libnvidia-*, and not add-ons such as TensorRT or cuTENSOR.
_CORE_CUDA = re.compile(
    r"lib(cudart|cublas(Lt)?|cudnn\w*|cufft|cufile|cupti|curand|cusolver|cusparse(Lt)?"
    r"|nccl|nvJitLink|nvrtc|nvshmem_host|nvToolsExt)\.so(\.\d+)*"
)
_TORCH = re.compile(r"lib(torch(_(cpu|cuda\w*|hip|python))?|c10(_(cuda|hip))?)\.so")
# A C++ name in one of torch's namespaces, its vtable or type information, or torch's C interface.
_TORCH_SYMBOL = re.compile(
    r"_Z(T[VIS])?N[VKRO]*(3c10|4c10d|2at|5torch|6caffe2)|(aoti_)?torch_|THP[A-Z]"
)
_CUDA_VARIANT = re.compile(r"_cuda(\d{1,2})(\d)(?=[._][^/]*\Z)")


def is_shared_library(file: str) -> bool:
    return ".so" in file and bool(_SHARED_LIBRARY.search(file))


def is_core_cuda(soname: str) -> bool:
    return bool(_CORE_CUDA.fullmatch(soname))


def is_part_of_torch(soname: str) -> bool:
    return bool(_TORCH.fullmatch(soname))


def is_torch_symbol(symbol: str) -> bool:
    return bool(_TORCH_SYMBOL.match(symbol))


def file_name(file: str) -> str:
    return file.rpartition("/")[2]


def stem(file: str) -> str:
    """`libcudart` for libcudart.so.12, and for a bundled libcudart-80664282.so.10.2."""
    return re.split(r"[.-]", file_name(file), maxsplit=1)[0]


def is_main_extension(package: str, file: str) -> bool:
    """By convention it is `_C`, or is named after the package, as libtorchaudio.so is."""
    name = stem(_CUDA_VARIANT.sub("", file)).removeprefix("lib").lstrip("_")
    return name in ("C", package.replace("-", "_"))


def is_cuda_variant(file: str) -> bool:
    """One of several builds of a library, such as libbitsandbytes_cuda121.so."""
    found = _CUDA_VARIANT.search(file)
    # CUDA 1.2 is never meant: `_cuda12` names a major.
    return bool(found and found[1] != "1")


def is_torch_variant(file: str) -> bool:
    """A build for one release of torch, such as addon_torch28.so."""
    return bool(re.search(r"torch_?\d\d", file))


def loaded_variants(files: Iterable[str], cuda: str) -> list[str]:
    """As bitsandbytes chooses: in this CUDA's major, the nearest minor, older ones first."""
    major, minor = map(int, cuda.split("."))
    choices = defaultdict(list)
    for file in files:
        if (found := _CUDA_VARIANT.search(file)) and int(found[1]) == major:
            distance = int(found[2]) - minor
            choices[_CUDA_VARIANT.sub("", file)].append((distance > 0, abs(distance), file))
    return [min(ranked)[2] for ranked in choices.values()]
