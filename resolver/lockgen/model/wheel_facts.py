"""What a wheel needs and does not declare."""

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


class Imports(msgspec.Struct, frozen=True):
    """What a wheel takes from other packages."""

    modules: tuple[str, ...] = ()
    """The top-level ones without which it cannot even be imported."""
    names: tuple[str, ...] = ()
    """Dotted, such as `werkzeug.urls.url_quote`. Optional parts that are in common use count."""
    in_functions: tuple[str, ...] = ()
    """The further names that it takes only once one of its functions is called."""
