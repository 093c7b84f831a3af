"""lockgen, uv and pip-compile in turn, on one index and date: `python benchmarks/speed.py`.

Times are medians of whole commands. Requests and bytes come from one further cold run through a
counting relay on loopback, which the timed runs do not use. Run it on an idle machine.

The case `user-code` is the CPU time that 2,000 files of maintained.py's projects add to a lock.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import requests
from maintained import PROJECTS
from uv import find_uv_bin

from lockgen.system.cache import default_cache_dir
from lockgen.system.pip_config import default_index_url

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.index import Index

AS_OF = "2026-12-20"
PIP_COMPILE_SECONDS = 60
USER_FILES = 2000


@dataclass
class Case:
    requirements: str
    python: str = "3.11"
    as_of: str = AS_OF
    target: str = "linux"
    packages: int = 0
    """The size of a synthetic index, in place of the real one."""
    code: Path | None = None
    flags: tuple[str, ...] = ()


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    ok: bool


FINE_TUNING = Case(
    "torch==2.2.2 transformers datasets accelerate peft trl wandb scikit-learn",
    code=Path(__file__).resolve().parents[1] / "examples/lora/train.py",
)
CASES = {
    "vertex-t4": Case(
        "torch==1.11.0 transformers datasets tqdm cloudml-hypertune", "3.7", target="vertex-t4"
    ),
    "fine-tuning": FINE_TUNING,
    "fine-tuning-no-code": replace(FINE_TUNING, flags=("--no-code",)),
    "large": Case(
        "torch transformers datasets lightning mlflow ray[tune] jupyterlab gradio dvc xgboost"
    ),
    "boto": Case("boto3 botocore urllib3<1.25.4"),
    "backtracking": Case("boto3 aiobotocore s3fs urllib3<1.25.4 numpy numba", "3.9"),
    "synthetic-100": Case("package0", packages=100),
    "synthetic-1000": Case("package0", packages=1000),
}


def synthetic_index(size: int) -> Index:
    """A shallow tree with cross links, five releases of each package, and some caps."""
    index, chance = Index(), random.Random(size)
    index.metadata_files = True
    for number in range(size):
        children = range(4 * number + 1, min(4 * number + 5, size))
        others = chance.sample(range(number + 1, size), min(2, size - number - 1))
        needs = [
            f"package{n}{chance.choice(['', '>=2', '>=1', '<5'])}" for n in {*children, *others}
        ]
        for version in range(1, 6):
            index.add(f"package{number} {version}", *needs)
    return index


def counting_relay(upstream: str) -> Index:
    relay, session = Index(), requests.Session()
    session.mount("https://", requests.adapters.HTTPAdapter(pool_maxsize=64))

    def forward(request: Any) -> bool:
        if request.path.startswith("/simple/"):
            url = upstream.rstrip("/") + request.path.removeprefix("/simple")
        else:
            url = "https://" + request.path.removeprefix("/to/")
        passed = {
            key: request.headers[key] for key in ("Accept", "Range") if key in request.headers
        }
        reply = session.request(request.command, url, headers=passed, timeout=300)
        kept = {
            k: reply.headers[k]
            for k in ("Content-Type", "Content-Range", "Accept-Ranges")
            if k in reply.headers
        }
        if request.command == "HEAD":
            kept["Content-Length"] = reply.headers.get("Content-Length", "0")
        body = reply.content
        if request.path.startswith("/simple/"):
            body = body.replace(b'"https://', f'"{relay.root}/to/'.encode())
        return request.reply(reply.status_code, body, kept)

    relay.interfere = forward
    return relay


def commands(case: Case, folder: Path, index_url: str) -> Iterator[tuple[str, list[str | Path]]]:
    common = ["requirements.in", "--index-url", index_url, "--cache-dir", str(folder / "cache")]
    lockgen = [sys.executable, "-m", "lockgen", "--target", case.target, "--python", case.python]
    yield "lockgen", [*lockgen, "--as-of", case.as_of, "-o", "out", *common, *case.flags]
    machine = [
        "--python-version",
        f"{case.python}.99",
        "--python-platform",
        "x86_64-manylinux_2_28",
    ]
    uv = [find_uv_bin(), "--no-config", "pip", "compile", *machine]
    # Spares uv a search for that Python, which would count against it.
    uv += ["--python", sys.executable]
    yield "uv", [*uv, "--exclude-newer", case.as_of, "-o", "out/requirements.txt", *common]
    # pip-compile locks only for the Python it runs on.
    if case.python == "{}.{}".format(*sys.version_info):
        compiler = [
            "timeout",
            str(PIP_COMPILE_SECONDS),
            sys.executable,
            "-m",
            "piptools",
            "compile",
        ]
        until = ["--uploaded-prior-to", f"{case.as_of}T23:59:59Z"]
        yield "pip-compile", [*compiler, *until, "-o", "out/requirements.txt", *common]


def measure(command: list[str | Path], folder: Path, *, cold: bool) -> Run:
    for name in ("project/out", "cache") if cold else ("project/out",):
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "project/out").mkdir()
    variables = {
        k: v
        for k, v in os.environ.items()
        if k not in ("PYTHONDONTWRITEBYTECODE", "PIP_FIND_LINKS")
    }
    variables |= {"PIP_CONFIG_FILE": os.devnull, "PIP_CACHE_DIR": str(folder / "cache" / "pip")}
    variables |= {"CARGO_NET_OFFLINE": "true"}
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(command, cwd=folder / "project", env=variables, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, status == 0)


def write_project(case: Case, folder: Path) -> Path:
    """Beside the cache, whose unpacked packages would otherwise count as the project's code."""
    project = folder / "project"
    project.mkdir()
    (project / "requirements.in").write_text(
        case.requirements if "\n" in case.requirements else case.requirements.replace(" ", "\n")
    )
    if case.code:
        shutil.copy(case.code, project)
    return project


def report_user_code(rounds: int, sdists: Path, folder: Path) -> None:
    """The project locks one small package, so that little but reading its own files is timed."""
    case = Case("tqdm")
    project = write_project(case, folder)
    roots = [each.unpacked(sdists) for each in PROJECTS]
    files = [(root, path) for root in roots for path in sorted(root.rglob("*.py"))]
    files = random.Random(0).sample(files, USER_FILES)
    command = dict(commands(case, folder, default_index_url()))["lockgen"]
    added: dict[str, list[float]] = {"the first time": [], "the next": []}
    runs = []
    for _ in range(rounds):
        runs.append(measure(command, folder, cold=True))
        runs.append(without := measure(command, folder, cold=False))
        for root, path in files:
            # As examples, their imports add no package, whose wheels would be timed too.
            copy = project / "examples" / path.relative_to(root.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            # With its date, since a cache cannot trust the date of a file that was just written.
            shutil.copy2(path, copy)
        for seconds in added.values():
            runs.append(measure(command, folder, cold=False))
            seconds.append(runs[-1].cpu_seconds - without.cpu_seconds)
        shutil.rmtree(project / "examples")
    size = sum(path.stat().st_size for _, path in files)
    cells = [f"{statistics.median(seconds):.2f} s {when}" for when, seconds in added.items()]
    print(
        f"user-code\n  {len(files)} files of {size / 1e6:.1f} MB "
        f"add CPU time of {', '.join(cells)}, peak {max(run.megabytes for run in runs):.0f} MB"
        + ("" if all(run.ok for run in runs) else " FAILED"),
        flush=True,
    )


def report(name: str, case: Case, rounds: int, tools: list[str], folder: Path) -> None:
    write_project(case, folder)
    counter = (
        synthetic_index(case.packages) if case.packages else counting_relay(default_index_url())
    )
    index_url = counter.url if case.packages else default_index_url()
    timed = {tool: command for tool, command in commands(case, folder, index_url) if tool in tools}
    cold: dict[str, list[Run]] = {tool: [] for tool in timed}
    warm: dict[str, list[Run]] = {tool: [] for tool in timed}
    traffic = dict.fromkeys(timed, "")
    for number in range(rounds):
        for tool, command in timed.items():
            if tool != "pip-compile":
                cold[tool].append(measure(command, folder, cold=True))
                warm[tool] += [
                    measure([*command, "--offline"], folder, cold=False) for _ in range(2)
                ]
            elif number == 0:
                cold[tool].append(measure(command, folder, cold=True))
    for tool, command in commands(case, folder, counter.url):
        # The relay holds each reply in memory, and pip-compile downloads gigabytes of wheels.
        if tool in timed and (case.packages or tool != "pip-compile"):
            counter.requests.clear()
            counter.bytes_sent = 0
            measure(command, folder, cold=True)
            traffic[tool] = f"{len(counter.requests)} requests, {counter.bytes_sent / 1e6:.1f} MB"
    counter.close()
    print(name)
    for tool in timed:
        cells = []
        for label, runs, field in (
            ("cold", cold, "seconds"),
            ("cold CPU", cold, "cpu_seconds"),
            ("offline", warm, "seconds"),
        ):
            if runs[tool]:
                seconds, ours = (
                    statistics.median(getattr(run, field) for run in runs[each])
                    for each in (tool, "lockgen")
                )
                failed = "" if all(run.ok for run in runs[tool]) else " FAILED"
                ratio = "" if tool == "lockgen" else f" (lockgen takes {ours / seconds:.2f}x)"
                cells.append(f"{label} {seconds:.2f} s{failed}{ratio}")
        cells += [f"peak {max(run.megabytes for run in cold[tool]):.0f} MB", traffic[tool]]
        print(f"  {tool}: {', '.join(filter(None, cells))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="CASE", help=f"{', '.join(CASES)}, user-code, file"
    )
    parser.add_argument(
        "--file", nargs=3, metavar=("PATH", "PYTHON", "DATE"), help="a further case"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--without-pip-compile", action="store_true")
    parser.add_argument(
        "--cache-dir", type=Path, default=default_cache_dir(), help="only for user-code's sdists"
    )
    options = parser.parse_args()
    cases = dict(CASES)
    if options.file:
        lines = Path(options.file[0]).read_text(encoding="utf-8").splitlines()
        cases["file"] = Case("\n".join(x for x in lines if "://" not in x), *options.file[1:])
    tools = ["lockgen", "uv", *([] if options.without_pip_compile else ["pip-compile"])]
    for name in options.names or [*cases, "user-code"]:
        # A child's peak memory starts at its parent's, which an earlier case's relay would raise.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as fresh:
            if name == "user-code":
                work = (report_user_code, options.rounds, options.cache_dir)
            else:
                work = (report, name, cases[name], options.rounds, tools)
            fresh.submit(*work, Path(folder)).result()


if __name__ == "__main__":
    main()
