"""What other people's code may read and write, and which isolation this kernel offers for it.

Landlock forbids. Namespaces, entered with util-linux's `unshare`, make writing harmless with an
overlay, and hide other processes. Each is used wherever it works.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ALLOW_PATHS = "LOCKGEN_ALLOW_PATHS"
_LAUNCHER = Path(__file__).with_name("launcher.py")
_UNSHARE = ("--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
# Before this, Landlock forbids moving a file to another folder, which installers do.
_LEAST_LANDLOCK = 2


@dataclass(frozen=True)
class Confinement:
    """Nothing else can be changed, and everything else can be read."""

    writable: Sequence[Path]
    hidden: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    """Exceptions inside `hidden`."""
    layers: Path | None = None
    """An empty folder for an overlay, which takes the other writes in place of refusing them."""
    project: Path | None = None
    """A folder that the overlay has to cover."""

    def launch(self, command: Sequence[str | Path], folder: Path) -> list[str]:
        allowed, namespaces = allowed_paths(), _namespaces()
        hidden = [p for p in _real(self.hidden) if not any(map(Path(p).is_relative_to, allowed))]
        plan = {
            "folder": str(folder.resolve()),
            "writable": _real([*self.writable, *allowed]),
            "hidden": hidden,
            "readable": [path for path in _real(self.readable) if path not in hidden],
            "layers": self.layers and str(self.layers),
            "project": self.project and str(self.project.resolve()),
            "has_namespaces": bool(namespaces),
            "landlock": _landlock(),
        }
        launcher = [sys.executable, "-I", "-S", str(_LAUNCHER), json.dumps(plan)]
        return [*namespaces, *launcher, *map(str, command)]


def allowed_paths() -> list[Path]:
    """What the user lets any code under test read and change."""
    texts = filter(None, os.environ.get(ALLOW_PATHS, "").split(os.pathsep))
    return [Path(text).expanduser().resolve() for text in texts]


def forbids_writing() -> bool:
    """Whether this kernel can refuse a process's writes, with Landlock."""
    return _landlock() is not None


def has_namespaces() -> bool:
    return bool(_namespaces())


def _real(paths: Iterable[Path]) -> list[str]:
    return sorted({os.path.realpath(path) for path in paths if os.path.exists(path)})


@cache
def _landlock() -> str | None:
    """Where the library is, if the kernel has Landlock."""
    # It raises a ValueError while it words the error for some kernels' names.
    with suppress(ImportError, OSError, ValueError):
        import landlock

        if sys.platform == "linux" and landlock.landlock_abi_version() >= _LEAST_LANDLOCK:
            return str(Path(landlock.__file__).parents[1])
    return None


@cache
def _namespaces() -> tuple[str, ...]:
    """The start of a command that enters new ones, as root or else in a user namespace."""
    program = shutil.which("unshare") or shutil.which("unshare", path=os.defpath)
    for options in ((), ("--map-current-user", "--keep-caps")) if program else ():
        prefix = (str(program), *options, *_UNSHARE)
        if subprocess.run([*prefix, "/bin/true"], capture_output=True).returncode == 0:
            return prefix
    return ()
