"""Running other people's code: confined, with few variables, a time limit and no survivors."""

import logging
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from click import unstyle

from lockgen.model.errors import Inconclusive
from lockgen.model.secrets import redacted
from lockgen.model.text import one_line
from lockgen.system.launcher import CANNOT_CONFINE
from lockgen.system.sandbox import Confinement, has_namespaces
from lockgen.system.scratch import scratch_folder

_KEPT_OUTPUT_BYTES = 2**20
_SECONDS_FOR_STACKS = 2
_SECONDS_BETWEEN_POLLS = 0.01
_THE_MACHINES_FAULTS = ("No space left on device", "Disk quota exceeded")
_HARMLESS = re.compile(
    r"PATH|LANG|LC_\w+|TZ|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
    r"|CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER)|NVIDIA_(VISIBLE_DEVICES|DRIVER_CAPABILITIES)"
    r"|(OMP|MKL|OPENBLAS)_NUM_THREADS|OPENBLAS_(CORETYPE|L2_SIZE)|GLIBC_TUNABLES"
)
_NO_CALLING_HOME = {
    "ANONYMIZED_TELEMETRY": "False",
    "AWS_EC2_METADATA_DISABLED": "true",
    "COMET_MODE": "disabled",
    "DO_NOT_TRACK": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "NO_GCE_CHECK": "true",
    "RAY_USAGE_STATS_ENABLED": "0",
    "TRANSFORMERS_OFFLINE": "1",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_MODE": "disabled",
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    timed_out_after: float | None = None

    @property
    def trouble(self) -> str | None:
        if self.timed_out_after is not None:
            return f"hung: it was stopped after {self.timed_out_after:g} s"
        if self.code < 0:
            return (
                f"crashed with {signal.Signals(-self.code).name} ({signal.strsignal(-self.code)})"
            )
        return f"exited with code {self.code}" if self.code else None


def scrubbed_environment(also: str = "") -> dict[str, str]:
    """An allow-list, since no pattern knows every name for a secret. `also` is a regex."""
    passed = os.environ.get("LOCKGEN_PASS_ENV", "").replace(",", " ").split()
    kept = {
        name: value
        for name, value in os.environ.items()
        if _HARMLESS.fullmatch(name) or name in passed or (also and re.fullmatch(also, name))
    }
    output = {"PYTHONFAULTHANDLER": "1", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
    return {"LANG": "C.UTF-8", "NO_COLOR": "1", **output, **_NO_CALLING_HOME, **kept}


def run(
    command: Sequence[str | Path],
    cwd: Path,
    environment: Mapping[str, str],
    seconds: float,
    confinement: Confinement,
    cancelled: threading.Event | None = None,
) -> Outcome:
    """Another thread can end it early by setting `cancelled`."""
    _log.debug("running %s", one_line(" ".join(map(str, command))))
    # A file, not a pipe, which would fill. The command may open it again, as /dev/stdout.
    with tempfile.TemporaryFile(dir=confinement.writable[0]) as log:
        launcher = subprocess.Popen(
            confinement.launch(command, cwd),
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            bufsize=0,
            start_new_session=True,
        )
        assert launcher.stdin
        timed_out_after = None
        try:
            _wait(launcher, seconds, cancelled or threading.Event())
        except subprocess.TimeoutExpired:
            timed_out_after = seconds
            with suppress(subprocess.TimeoutExpired, BrokenPipeError):
                launcher.stdin.write(b"!")
                launcher.wait(_SECONDS_FOR_STACKS)
        finally:
            launcher.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                launcher.wait(_SECONDS_FOR_STACKS)
            with suppress(ProcessLookupError):
                os.killpg(launcher.pid, signal.SIGKILL)
            code = launcher.wait()
        log.seek(max(log.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES, 0))
        output = unstyle(log.read().decode(errors="replace"))
    if output.startswith(CANNOT_CONFINE):
        raise Inconclusive(output.strip().removeprefix("lockgen: "))
    for fault in _THE_MACHINES_FAULTS if code else ():
        if fault in output[-4000:]:
            raise Inconclusive(f"this machine is at fault, and not the lock: {fault.lower()}")
    # The launcher reports a signal as a shell does.
    is_signal = code - 128 in set(signal.Signals)
    return Outcome(128 - code if is_signal else code, redacted(output), timed_out_after)


def run_unconfined(
    command: Sequence[str | Path], cwd: Path, environment: Mapping[str, str]
) -> Outcome:
    """For code that the user is about to run anyway."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return Outcome(done.returncode, redacted(unstyle(done.stdout.decode(errors="replace"))))


def can_overlay(scratch: Path, project: Path | None = None) -> bool:
    """Whether an overlay works here, with its layers in `scratch`, and covers `project`."""
    if not has_namespaces():
        return False
    with suppress(Inconclusive), scratch_folder(scratch) as layers:
        covered = Confinement([layers], layers=layers, project=project or scratch)
        return not run(["/bin/true"], layers, {}, 60, covered).trouble
    return False


def _wait(child: subprocess.Popen[bytes], seconds: float, cancelled: threading.Event) -> None:
    end = time.monotonic() + seconds
    while child.poll() is None and not cancelled.wait(_SECONDS_BETWEEN_POLLS):
        if time.monotonic() > end:
            raise subprocess.TimeoutExpired(child.args, seconds)
