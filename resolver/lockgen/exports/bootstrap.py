"""What a job runs inside its container. It must work on Python 3.6 with nothing installed."""

import json
import os
import site
import subprocess
import sys
import tempfile
import time

DRIVER_LIBRARIES = "/usr/local/nvidia/lib64"


def main(description: str) -> None:
    job = json.loads(description)
    deadline = time.monotonic() + job["time_limit"]
    running = f"{sys.version_info[0]}.{sys.version_info[1]}"
    if running != job["python"]:
        sys.exit(f"lockgen: the lock is for Python {job['python']}, but the image has {running}")
    prepare_environment()
    # A virtual environment has no user site.
    user = ["--user"] if job["user_site"] and site.ENABLE_USER_SITE else []
    with tempfile.TemporaryDirectory(prefix="lockgen-") as folder:
        for name, text in job["files"].items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(text)
        for step, arguments in (("install", job["install"] + user), ("smoke train", job["train"])):
            print(f"lockgen: starting the {step}", flush=True)
            try:
                code = subprocess.call(
                    [sys.executable, *arguments],
                    cwd=job["uploaded_to"] or folder,
                    timeout=deadline - time.monotonic(),
                )
            except subprocess.TimeoutExpired:
                sys.exit(f"lockgen: the time limit of {job['time_limit']} s ended the {step}")
            if code:
                sys.exit(f"lockgen: the {step} failed with exit code {code}")


def prepare_environment() -> None:
    os.environ["PYTHONUNBUFFERED"] = "1"
    # The container is thrown away, so its system Python needs no protection.
    os.environ["PIP_BREAK_SYSTEM_PACKAGES"] = "1"
    # Some GPUs are only rented eight at a time, and throughput is judged for one.
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    # Google mounts the driver here, where a plain Python image does not look.
    if os.path.isdir(DRIVER_LIBRARIES):
        paths = [os.environ.get("LD_LIBRARY_PATH"), DRIVER_LIBRARIES]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
