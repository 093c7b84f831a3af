"""Running other people's code: a scrubbed environment, a time limit, and no survivors."""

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

from lockgen.model.secrets import redacted

_KEPT_OUTPUT_BYTES = 2**20
_SECONDS_FOR_STACKS = 2
_SECONDS_BETWEEN_POLLS = 0.01
_HARMLESS = re.compile(
    r"PATH|LANG|LC_\w+|TZ|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
    r"|CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER)|NVIDIA_(VISIBLE_DEVICES|DRIVER_CAPABILITIES)"
    r"|(OMP|MKL|OPENBLAS)_NUM_THREADS|OPENBLAS_(CORETYPE|L2_SIZE)"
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
    cancelled: threading.Event | None = None,
) -> Outcome:
    """Another thread can end it early by setting `cancelled`."""
    # A file, not a pipe: a forgotten grandchild would hold a pipe open for ever.
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        timed_out_after = None
        try:
            _wait(child, seconds, cancelled or threading.Event())
        except subprocess.TimeoutExpired:
            timed_out_after = seconds
            # Python's fault handler answers this signal with every thread's stack.
            child.send_signal(signal.SIGABRT)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_FOR_STACKS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        log.seek(max(log.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES, 0))
        output = log.read().decode(errors="replace")
    return Outcome(child.returncode, redacted(output), timed_out_after)


def _wait(child: subprocess.Popen[bytes], seconds: float, cancelled: threading.Event) -> None:
    end = time.monotonic() + seconds
    while child.poll() is None and not cancelled.wait(_SECONDS_BETWEEN_POLLS):
        if time.monotonic() > end:
            raise subprocess.TimeoutExpired(child.args, seconds)
