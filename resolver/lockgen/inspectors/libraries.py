"""What a shared library links to, and which GPUs it has code for.

A zip member inflates only from its start, and ELF's dynamic section comes late. The table of
names usually comes first, so the names are searched for, and the ELF structure is not read.
"""

import re
from typing import NamedTuple

from lockgen.inspectors.archive import Archive
from lockgen.inspectors.fatbin import FatbinScanner
from lockgen.model.wheel_facts import Library

_NEEDED = re.compile(
    rb"\0(lib(?:(?:cudart|cublas|cublasLt|cudnn)\.so\.\d+|(?:c10|torch)(?:_cuda|_cpu)?\.so))(?:\.\d+)*(?=\0)"
)
_CUDA_SIGNS = (
    b"__cudaRegisterFatBinary",
    b".nv_fatbin",
    b"libcuda.so",
    b"libcudart",
    b"libc10_cuda",
)
_OVERLAP = 64


class Depth(NamedTuple):
    packed_bytes: int
    containers: int
    """Reading stops once this many have been seen."""


GLANCE = Depth(3 * 2**18, 8)
"""Usually enough for the names of what it links to."""
SAMPLE = Depth(4 * 2**20, 8)
"""Shows that some code is there, and only suggests that other code is not."""
DEEPER = Depth(24 * 2**20, 8)
"""For a library whose ordinary code comes before all of its GPU code."""
THOROUGH = Depth(64 * 2**20, 100)


def inspect_library(archive: Archive, path: str, depth: Depth) -> Library:
    """What the start of one shared library shows, as far as `depth` allows."""
    scanner, needed = FatbinScanner(), set()
    uses_cuda, read, tail = False, 0, b""
    for piece in archive.stream(path, depth.packed_bytes):
        scanner.feed(piece)
        read += len(piece)
        text, tail = tail + piece, piece[-_OVERLAP:]
        needed.update(_NEEDED.findall(text))
        uses_cuda = uses_cuda or any(sign in text for sign in _CUDA_SIGNS)
        if scanner.containers >= depth.containers:
            break
    kernels = scanner.kernels()
    return Library(
        path,
        read == archive.members()[path].size,
        tuple(sorted(name.decode() for name in needed)),
        uses_cuda or bool(kernels),
        kernels,
    )
