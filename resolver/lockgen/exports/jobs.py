"""What the three job formats share: a lock packed into a command line."""

import base64
import json
import posixpath
import re
import zlib
from pathlib import Path

from lockgen.exports.export import ExportOptions
from lockgen.exports.origins import local_locations, variables
from lockgen.lockfile.directory import SMOKE_TRAIN, render
from lockgen.lockfile.pip_files import built_against_torch, install_phases
from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput
from lockgen.model.text import listed

PAYLOAD_VARIABLE = "LOCKGEN_JOB_"
# SageMaker allows 256 characters here. Vertex and Kubernetes would expand a `$(NAME)`.
LAUNCHER = (
    "python3",
    "-c",
    "import base64,os,sys,zlib;"
    f"parts=[v for k,v in sorted(os.environ.items()) if k.startswith('{PAYLOAD_VARIABLE}')];"
    "exec(zlib.decompress(base64.b64decode(''.join(parts+sys.argv[1:]))))",
)
# Linux refuses a single argument of 128 KiB.
ARGUMENT_LENGTH = 32_000


def payload(
    lock: Lock, options: ExportOptions, *, user_site: bool = False, uploaded_to: str | None = None
) -> str:
    """The bootstrap and the lock's files as text, for `LAUNCHER` to put together and run."""
    refuse_local_sources(lock)
    texts = render(lock)
    job: dict[str, object] = {
        "python": lock.target.python_minor,
        "time_limit": options.time_limit,
        "install": install_arguments(lock),
        "cuda_compat": lock.target.cuda_compat,
        "train": [SMOKE_TRAIN, *(["--gpu", lock.target.gpu] if lock.target.gpu else [])],
        "user_site": user_site,
        "uploaded_to": uploaded_to,
        "files": {} if uploaded_to else {name: texts[name] for name in files_of(lock)},
    }
    if probe := options.probe:
        scripts = {name: base64.b64encode(each).decode() for name, each in probe.scripts.items()}
        job["probe"] = {"words": probe.words, "scripts": scripts, "report": probe.report}
    bootstrap = Path(__file__).with_name("bootstrap.py").read_text(encoding="utf-8")
    program = f"{bootstrap}\nmain({json.dumps(job)!r})\n"
    return base64.b64encode(zlib.compress(program.encode(), 9)).decode()


def refuse_local_sources(lock: Lock) -> None:
    if local := local_locations(lock):
        raise BadInput(
            f"a cloud job cannot reach the local sources of this lock: {listed(local)}",
            "serve them from an index and lock again, or use --format dockerfile",
        )


def files_of(lock: Lock) -> list[str]:
    return [*(file for _, file in install_phases(lock)), SMOKE_TRAIN]


def install_arguments(lock: Lock, folder: str = "") -> list[list[str]]:
    """Python's arguments for each `pip install` in turn."""
    return [
        ["-m", "pip", "install", "--no-cache-dir", *flags, "-r", posixpath.join(folder, file)]
        for flags, file in install_phases(lock)
    ]


def build_notes(lock: Lock) -> list[str]:
    later = built_against_torch(lock)
    needs = "so the image needs a compiler, and an nvcc of torch's CUDA version"
    return [f"{listed(later)} is built while installing, {needs}"] if later else []


def pieces(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]


def job_name(lock: Lock) -> str:
    """Valid on all three platforms, and different for each set of pins."""
    words = re.findall(r"[a-z0-9]+", lock.target.name.lower()[:30])
    return "-".join(["lockgen", *words, lock.digest.removeprefix("sha256:")[:8]])


def job_notes(lock: Lock) -> list[str]:
    notes = build_notes(lock)
    if not lock.target.gpu:
        notes.append("the lock names no GPU, so the job trains on the CPU")
    if names := variables(lock):
        notes.append(f"the lock's URLs need {listed(names)}: add that to the job's environment")
    return notes


def named_machine(lock: Lock, options: ExportOptions, platform: str) -> str | None:
    """The user's or the target's choice of machine, which comes before the GPU table's."""
    target = lock.target
    machine = options.machine or (target.machine if target.platform == platform else None)
    if machine is None and target.architecture != "x86_64":
        raise BadInput(
            f"lockgen knows no {target.architecture} machine on {platform}",
            "name one with --machine",
        )
    return machine


def record_command(options: ExportOptions, log: str = "JOB_LOG") -> tuple[str, ...]:
    return "lockgen", "verify", "--record", log, str(options.lock_dir)
