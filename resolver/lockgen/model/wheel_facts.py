"""What a wheel needs and does not declare."""

from collections.abc import Mapping, Sequence

import msgspec


class Kernels(msgspec.Struct, frozen=True):
    """The GPU code that was found in one library. Architectures are such as `86` and `90a`."""

    cubins: tuple[str, ...] = ()
    ptx: tuple[tuple[str, str], ...] = ()
    """Each architecture, with the oldest PTX version that it comes in."""

    def __bool__(self) -> bool:
        return bool(self.cubins or self.ptx)


class Library(msgspec.Struct, frozen=True):
    """One shared library, as far as it was read."""

    path: str
    is_whole: bool
    needed: tuple[str, ...] = ()
    """The CUDA and torch libraries that it names."""
    uses_cuda: bool = False
    kernels: Kernels = Kernels()


class Contents(msgspec.Struct, frozen=True):
    """What a wheel's directory and its small build-info files say."""

    libraries: dict[str, int] = {}
    """The path and packed size of each shared library."""
    cuda: str | None = None
    torch: str | None = None
    """The torch that it was built with."""


class CudaBuild(msgspec.Struct, frozen=True):
    major: str | None
    libraries: Sequence[Library]
    """Samples of those that use CUDA."""
    variants: Mapping[str, str]
    """Where it has one library for each CUDA version, their paths by version."""

    @property
    def links_torch(self) -> bool:
        return any("torch" in name for library in self.libraries for name in library.needed)

    @property
    def links_runtime(self) -> bool:
        return any("libcudart" in name for library in self.libraries for name in library.needed)


class Stack(msgspec.Struct, frozen=True):
    executable_for: str | None = None
    """The library that asks for an executable one."""
    is_known: bool = True
