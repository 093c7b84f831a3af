"""Making a target from a `pip freeze`, or from the machine lockgen runs on."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import tomli_w
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from lockgen.model.errors import BadInput, Inconclusive
from lockgen.targets.gpus import TORCH_COMPANIONS, find_gpu
from lockgen.targets.target import UNKNOWN_VERSION, Target

_MACHINE_FIELDS = ("python", "glibc", "driver", "image")
# Runs on Python 3.6, where only pkg_resources can list distributions.
_INSPECT = """
import json, platform
try:
    from importlib.metadata import distributions
    found = [(d.metadata["Name"], d.version) for d in distributions()]
except ImportError:
    try:
        from pkg_resources import working_set
    except ImportError:
        from pip._vendor.pkg_resources import working_set
    found = [(d.project_name, d.version) for d in working_set]
print(json.dumps({
    "python": platform.python_version(), "architecture": platform.machine(),
    "glibc": __import__("os").confstr("CS_GNU_LIBC_VERSION").split()[1],
    "packages": {name: version for name, version in reversed(found) if name},
}))
"""


class Machine(msgspec.Struct, frozen=True):
    python: str
    architecture: str
    glibc: str
    packages: dict[str, str]


def inspect_interpreter(python: str) -> Machine:
    """Ask an interpreter what it is and what it has installed."""
    try:
        reply = subprocess.run(
            [python, "-c", _INSPECT], capture_output=True, text=True, timeout=120, check=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise Inconclusive(f"cannot ask {python} for its packages") from error
    found = json.loads(reply.stdout.splitlines()[-1])
    found["packages"] = {canonicalize_name(n): v for n, v in found["packages"].items()}
    return msgspec.convert(found, Machine)


class InstalledGpu(NamedTuple):
    name: str
    """As the driver gives it."""
    model: str | None
    """As a target gives it. None where neither the name nor the capability is known."""
    driver: str | None


def installed_gpu() -> InstalledGpu | None:
    program = shutil.which("nvidia-smi")
    if program is None:
        return None

    def ask(field: str) -> str:
        query = [program, f"--query-gpu={field}", "--format=csv,noheader"]
        reply = subprocess.run(query, capture_output=True, text=True, timeout=60, check=False)
        return reply.stdout.partition("\n")[0].strip() if reply.returncode == 0 else ""

    if not (name := ask("name")):
        return None
    try:
        gpu: str | None = find_gpu(name).name
    except BadInput:
        # Driver 470's nvidia-smi does not know this field.
        capability = re.fullmatch(r"(\d+)\.(\d)", ask("compute_cap"))
        gpu = f"sm_{capability[1]}{capability[2]}" if capability else None
    return InstalledGpu(name, gpu, ask("driver_version") or None)


def with_packages(base: Target, packages: Mapping[str, str]) -> Target:
    """The base target, holding exactly these packages."""
    versions = {name: _valid(version) for name, version in sorted(packages.items())}
    fixed = {
        name: version
        for name, version in versions.items()
        if name in ("torch", *TORCH_COMPANIONS) and version != UNKNOWN_VERSION
    }
    preinstalled = {name: version for name, version in versions.items() if name not in fixed}
    build = re.search(r"\+cu(\d+)(\d)$", fixed.get("torch", ""))
    return msgspec.structs.replace(
        base,
        fixed=fixed,
        preinstalled=preinstalled,
        cuda=f"{build[1]}.{build[2]}" if build else base.cuda,
        unconfirmed=tuple(field for field in base.unconfirmed if field in _MACHINE_FIELDS),
    )


def as_toml(target: Target) -> str:
    return tomli_w.dumps({"format": target.format, **msgspec.to_builtins(target)})


def _valid(version: str) -> str:
    try:
        return str(Version(version))
    except InvalidVersion:
        return UNKNOWN_VERSION
