"""Lock real dependency files beside uv: `python benchmarks/corpus.py FOLDER`.

FOLDER holds the files, named OWNER__REPO.txt or .toml, and a SOURCES.md whose table gives each
repository's Python and date in its last two columns. Each file is locked as it is, and then with
--no-rules and without the lines that need another host than the index: URLs and +cuNNN pins.
Other hosts are never contacted: every proxy variable points at a closed port.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from pip._internal.models.index import PyPI
from uv import find_uv_bin

from lockgen.system.pip_config import default_index_url

CLOSED = "http://127.0.0.1:9"
ONLY_THE_INDEX = {
    "https_proxy": CLOSED,
    "http_proxy": CLOSED,
    "no_proxy": f"{urlsplit(default_index_url()).hostname},{PyPI.file_storage_domain}",
    "CARGO_NET_OFFLINE": "true",
}


def run(*command: str | Path, cwd: Path) -> tuple[subprocess.CompletedProcess[str], float]:
    started = time.monotonic()
    variables = os.environ | ONLY_THE_INDEX
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    return done, time.monotonic() - started


def lock(file: Path, python: str, day: str, *flags: str) -> dict[str, str]:
    shutil.rmtree(file.parent / "lockfiles", ignore_errors=True)
    options = ["--target", "linux", "--python", python, "--as-of", day, "--json", *flags]
    done, seconds = run(sys.executable, "-m", "lockgen", *options, file.name, cwd=file.parent)
    pins: dict[str, str] = json.loads(done.stdout)["pins"] if done.returncode == 0 else {}
    print(f"  {' '.join(flags) or 'as it is'}: exit {done.returncode} in {seconds:.0f} s")
    for line in done.stderr.partition("error: ")[2].splitlines()[:24]:
        print(f"      {line[:200]}")
    return pins


def compare_with_uv(file: Path, python: str, day: str, pins: dict[str, str]) -> None:
    """uv builds source releases for their metadata, and gets a minute for that."""
    machine = ["--python-version", f"{python}.99", "--python-platform", "x86_64-manylinux_2_28"]
    options = ["--exclude-newer", day, "--no-header", "--no-annotate", "--no-sources"]
    done, _ = run(
        "timeout",
        "60",
        find_uv_bin(),
        "pip",
        "compile",
        file.name,
        *machine,
        *options,
        cwd=file.parent,
    )
    theirs = dict(line.split("==") for line in done.stdout.split() if "==" in line)
    names = sorted(
        name for name in pins.keys() | theirs.keys() if pins.get(name) != theirs.get(name)
    )
    differences = [f"{name} {pins.get(name)} (uv {theirs.get(name)})" for name in names]
    print(f"  uv: {'does not lock it' if done.returncode else ', '.join(differences) or 'equal'}")


def main() -> None:
    corpus = Path(sys.argv[1])
    table = re.findall(
        r"^\| (\S+)/(\S+) \|.*\| (3\.\d+) \| ([\d-]+) \|$",
        (corpus / "SOURCES.md").read_text(),
        re.M,
    )
    for owner, repository, python, day in table:
        (original,) = corpus.glob(f"{owner}__{repository}.*")
        if sys.argv[2:] and repository not in sys.argv[2:]:
            continue
        print(original.name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(
                corpus / "requirements",
                Path(scratch, "requirements"),
                copy_function=shutil.copyfile,
            )
            file = Path(
                scratch, "pyproject.toml" if original.suffix == ".toml" else "requirements.in"
            )
            file.write_bytes(original.read_bytes())
            lock(file, python, day)
            if file.suffix != ".toml":
                file.write_text(re.sub(r"(?m)^[^#\n]*(https?://|\+cu\d).*", "", file.read_text()))
            if pins := lock(file, python, day, "--no-rules"):
                compare_with_uv(file, python, day, pins)


if __name__ == "__main__":
    main()
