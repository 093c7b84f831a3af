"""Finding the target's Python on this machine, or fetching one."""

import asyncio
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from lockgen.targets.target import Target
from lockgen.values.atomic import exclusive
from lockgen.values.errors import Inconclusive
from lockgen.values.progress import Progress
from lockgen.values.text import one_line

_WHO_ARE_YOU = (
    "import platform, sys; "
    "print(platform.python_implementation(), '%d.%d' % sys.version_info[:2], sys.executable)"
)


def find_python(target: Target, cache: Path, progress: Progress, *, offline: bool) -> Path:
    if sys.platform != "linux" or platform.machine() != target.architecture:
        raise Inconclusive(
            f"this machine cannot run wheels for Linux on {target.architecture}",
            "verify in CI or a Linux container, or run a job from `lockgen export`",
        )
    minor = target.python_minor
    for candidate in _candidates(minor):
        if found := _executable_of(candidate, minor):
            return found
    prefix = cache / "pythons" / minor
    prefix.parent.mkdir(parents=True, exist_ok=True)
    finished = prefix / ".complete"
    with exclusive(prefix.parent):
        if not finished.exists():
            if offline:
                raise Inconclusive(f"there is no Python {minor} here", "run once without --offline")
            progress.say(f"Fetching Python {minor} from conda-forge")
            shutil.rmtree(prefix, ignore_errors=True)
            _fetch(minor, prefix, cache / "conda")
            finished.touch()
    return prefix / "bin" / "python"


def _candidates(minor: str) -> Iterator[Path]:
    yield Path(sys.executable)
    for folder in os.get_exec_path():
        # A version manager's shim is slow, and usually only says that it is not selected.
        if Path(folder).name != "shims":
            yield Path(folder, f"python{minor}")
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
    uv = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or Path.home() / ".local/share/uv/python")
    yield from sorted(pyenv.glob(f"{minor}.*[0-9]/bin/python"), reverse=True)
    yield from sorted(uv.glob(f"cpython-{minor}.*/bin/python{minor}"), reverse=True)


def _executable_of(candidate: Path, minor: str) -> Path | None:
    try:
        reply = subprocess.run(
            [candidate, "-I", "-c", _WHO_ARE_YOU], capture_output=True, text=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    identity = f"CPython {minor} "
    matches = reply.stdout.startswith(identity)
    return Path(reply.stdout.removeprefix(identity).strip()) if matches else None


def _fetch(minor: str, prefix: Path, cache: Path) -> None:
    import rattler

    # The build names that are neither PyPy nor free-threaded.
    number = int(minor.partition(".")[2])
    build = f"*_cp3{number}" if number >= 13 else "*_cpython"

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"python {minor}.* {build}"],
            gateway=rattler.Gateway(cache_dir=cache),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise Inconclusive(
            f"there is no Python {minor} here, and fetching one failed: {one_line(str(error))}",
            f"put a python{minor} on PATH",
        ) from error
