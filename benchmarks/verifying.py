"""How long does it take to verify 15 packages? `python benchmarks/verifying.py`.

The first verification fills the caches. The peer is the least that one could do by hand: uv
installs the lock, and one Python imports the packages. Run it on an idle machine.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from exercises import environment

from lockgen.system.process import scrubbed_environment
from lockgen.verify.exercise_folder import without_network
from lockgen.verify.site_packages import SitePackages

PYTHON = "3.12"
PACKAGES = (
    *("torch", "torchvision", "transformers", "datasets", "accelerate", "peft", "tensorboard"),
    *("numpy", "pandas", "scikit-learn", "matplotlib", "pillow", "wandb", "pyyaml", "tqdm"),
)


def verify(folder: Path) -> float:
    started = time.monotonic()
    command = [sys.executable, "-m", "lockgen", "--target", "linux", "--python", PYTHON]
    command += ["--as-of", "2026-12-20", "--verify"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


def install_and_import(folder: Path) -> float:
    started = time.monotonic()
    with environment(PYTHON) as (python, install), without_network() as proxies:
        if install("--no-deps", "-r", folder / "lockfiles/linux/requirements.txt").trouble:
            sys.exit("uv could not install the lock")
        modules = ", ".join(map(str, map(SitePackages(python).module_of, PACKAGES)))
        variables = scrubbed_environment() | proxies | {"HOME": str(folder)}
        subprocess.run([python, "-c", f"import {modules}"], env=variables, check=True)
    return time.monotonic() - started


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "requirements.in").write_text("\n".join(PACKAGES), encoding="utf-8")
        first, second = verify(folder), verify(folder)
        install_and_import(folder)
        peer = install_and_import(folder)
    print(f"first {first:.0f} s, warm {second:.0f} s, peer {peer:.0f} s ({second / peer:.1f}x)")


if __name__ == "__main__":
    main()
