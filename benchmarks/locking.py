"""What the benchmarks that only lock have in common."""

import argparse
import json
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lockgen.system.cache import default_cache_dir

API_FINDINGS = ("wheel-code-", "wheel-names-", "wheel-functions-", "wheel-imports-")


class NoLock(Exception):
    """Its text is lockgen's error, on one line."""


@dataclass
class Lock:
    pins: dict[str, str]
    held: dict[str, str]
    """Why a package is below its newest release."""
    findings: list[dict[str, Any]]
    """Only those about APIs."""


def lock(folder: Path, requirements: Sequence[str], *flags: str | Path) -> Lock:
    """A first lock for `linux`, of a project whose code is in the folder."""
    with TemporaryDirectory(dir=folder) as scratch:
        wanted = Path(scratch, "requirements.in")
        wanted.write_text("\n".join(requirements), encoding="utf-8")
        command = [sys.executable, "-m", "lockgen", wanted, "--target", "linux", "--json"]
        command += ["-o", Path(scratch, "lock"), *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        start = done.stderr.find("error:")
        raise NoLock(" ".join(done.stderr[start if start >= 0 else -300 :].split())[:600])
    report = json.loads(done.stdout)
    return Lock(
        report["pins"],
        {each["name"]: each["reason"] for each in report["held"]},
        [each for each in report["findings"] if each.get("rule", "").startswith(API_FINDINGS)],
    )


def parse_options(parser: argparse.ArgumentParser, known: Collection[str]) -> argparse.Namespace:
    """Adds the cases to run, the cache, and how many to run at once."""
    parser.add_argument("names", nargs="*", metavar="CASE")
    parser.add_argument(
        "--cache-dir", type=lambda text: Path(text).resolve(), default=default_cache_dir()
    )
    parser.add_argument("--jobs", type=int, choices=(1, 2), default=2)
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no such case: {', '.join(unknown)}")
    return options
