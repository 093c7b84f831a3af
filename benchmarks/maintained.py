"""Does reading healthy code hold anything back? `python benchmarks/maintained.py [PROJECT...]`.

Each project's sdist is unpacked, and never built or run. Its declared dependencies are locked in
that folder, without and then with its code. A lower pin is a false hold, unless the line that the
reason names fails when it is run.
"""

import argparse
import io
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin

import requests
from locking import Lock, NoLock, lock, parse_options
from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from lockgen.system.pip_config import default_index_url

AS_OF = "2026-12-20"
PYTHON = "3.12"


@dataclass
class Project:
    name: str
    version: str
    extras: str = ""
    """Those for its ordinary use. None is for tests, documents or a GPU."""

    def download(self) -> bytes:
        page = requests.get(
            f"{default_index_url().rstrip('/')}/{self.name}/",
            headers={"Accept": "application/vnd.pypi.simple.v1+json"},
            timeout=60,
        )
        page.raise_for_status()
        ending = f"-{self.version}.tar.gz"
        url = next(
            each["url"] for each in page.json()["files"] if each["filename"].endswith(ending)
        )
        reply = requests.get(urljoin(page.url, url), timeout=300)
        reply.raise_for_status()
        return reply.content

    def unpacked(self, cache: Path) -> Path:
        folder = cache / "sdists-to-read" / f"{self.name}-{self.version}"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with (
                TemporaryDirectory(dir=folder.parent) as scratch,
                tarfile.open(fileobj=io.BytesIO(self.download())) as archive,
            ):
                archive.extractall(scratch, filter="data")
                next(Path(scratch).iterdir()).rename(folder)
        return folder

    def requirements(self, folder: Path) -> list[str]:
        metadata, _ = parse_email((folder / "PKG-INFO").read_bytes())
        machine = {"python_version": PYTHON, "python_full_version": f"{PYTHON}.99"}
        machines = [machine | {"extra": extra} for extra in ("", *self.extras.split())]
        wanted = []
        for requirement in map(Requirement, metadata["requires_dist"]):
            marker, requirement.marker = requirement.marker, None
            is_own = canonicalize_name(requirement.name) == self.name
            if not is_own and (marker is None or any(map(marker.evaluate, machines))):
                wanted.append(str(requirement))
        return wanted


PROJECTS = [
    Project("accelerate", "1.16.0", "rich"),
    Project("imbalanced-learn", "0.14.2", "optional"),
    Project("kornia", "0.9.2", "image onnx"),
    Project("librosa", "1.0.0", "display"),
    Project("lifelines", "0.30.3"),
    Project("numpyro", "0.22.0"),
    Project("optax", "0.2.9"),
    Project("optuna", "5.1.0", "optional"),
    Project("peft", "0.22.0"),
    Project("seaborn", "0.13.2", "stats"),
    Project("sentence-transformers", "6.3.0", "train"),
    Project("shap", "0.54.1"),
    Project("skorch", "1.4.0", "extended"),
    Project("timm", "1.0.32"),
    Project("xarray", "2026.12.0", "accel io viz"),
]
HELD_OUT = [
    Project("category-encoders", "2.13.0", "glmm"),
    Project("diffusers", "0.43.0", "torch training"),
    Project("flax", "0.12.12"),
    Project("gpytorch", "1.15.2", "pyro"),
    Project("mlxtend", "0.25.0"),
    Project("pingouin", "0.7.0", "extras"),
    Project("plotnine", "0.15.9", "extra"),
    Project("torchmetrics", "1.9.0", "detection image visual"),
    Project("trl", "1.20.0", "peft vlm"),
    Project("umap-learn", "0.6.1", "plot"),
]


def timed_lock(project: Project, cache: Path, *flags: str) -> tuple[Lock, float]:
    folder = project.unpacked(cache)
    common = ["--python", PYTHON, "--as-of", AS_OF, "--cache-dir", cache]
    started = time.monotonic()
    locked = lock(folder, project.requirements(folder), *common, *flags)
    return locked, time.monotonic() - started


def measure(project: Project, cache: Path) -> tuple[bool, list[str]]:
    """Whether nothing is held back, and the lines to print."""
    try:
        plain, plain_seconds = timed_lock(project, cache, "--no-code")
        read, read_seconds = timed_lock(project, cache)
    except NoLock as error:
        return False, [f"NO LOCK: {error}"]
    lower = [
        f"lower: {name} {plain.pins[name]} -> {version}: {read.held.get(name, 'no reason given')}"
        for name, version in read.pins.items()
        if Version(version) < Version(plain.pins.get(name, version))
    ]
    added = [f"{name}=={version}" for name, version in read.pins.items() if name not in plain.pins]
    summary = (
        f"{len(lower)} lower and {len(added)} added, of {len(plain.pins)} pins; "
        f"{plain_seconds:.1f} s without the code, then {read_seconds:.1f} s with it"
    )
    lines = [summary, *lower, *([f"added: {' '.join(added)}"] if added else [])]
    lines += [
        f"{each['rule']} ({each['strength']}): {each['text']}"
        for each in read.findings
        if each not in plain.findings
    ]
    return not lower, lines


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--held-out", action="store_true", help="take the second list")
    options = parse_options(parser, [each.name for each in PROJECTS + HELD_OUT])
    named = [each for each in PROJECTS + HELD_OUT if each.name in options.names]
    projects = named or (HELD_OUT if options.held_out else PROJECTS)
    passed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda each: measure(each, options.cache_dir), projects)
        for project, (is_ok, lines) in zip(projects, results, strict=True):
            print(f"{project.name} {project.version}: " + "\n  ".join(lines), flush=True)
            passed += is_ok
    print(f"{passed} of {len(projects)} have nothing held back by their code")


if __name__ == "__main__":
    main()
