"""What a job runs inside its container. It must work on Python 3.6 with nothing installed."""

import base64
import json
import os
import re
import site
import subprocess
import sys
import tempfile
import time
from typing import List

DRIVER_LIBRARIES = "/usr/local/nvidia/lib64"
DRIVER_VERSION = "/proc/driver/nvidia/version"


def main(description: str) -> None:
    job = json.loads(description)
    deadline = time.monotonic() + job["time_limit"]
    running = f"{sys.version_info[0]}.{sys.version_info[1]}"
    if running != job["python"]:
        sys.exit(f"lockgen: the lock is for Python {job['python']}, but the image has {running}")
    prepare_environment()
    if job["cuda_compat"]:
        use_cuda_compat(job["cuda_compat"])

    def run(step: str, command: List[str], folder: str) -> None:
        print(f"lockgen: starting the {step}", flush=True)
        try:
            code = subprocess.call(command, cwd=folder, timeout=deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            sys.exit(f"lockgen: the time limit of {job['time_limit']} s ended the {step}")
        if code:
            sys.exit(f"lockgen: the {step} failed with exit code {code}")

    # A virtual environment has no user site.
    user = ["--user"] if job["user_site"] and site.ENABLE_USER_SITE else []
    with tempfile.TemporaryDirectory(prefix="lockgen-") as folder:
        for name, text in job["files"].items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(text)
        for arguments in job["install"]:
            run("install", [sys.executable, *arguments, *user], job["uploaded_to"] or folder)
        run("smoke train", [sys.executable, *job["train"]], job["uploaded_to"] or folder)
        if "probe" in job:
            for name, content in job["probe"]["scripts"].items():
                os.makedirs(os.path.dirname(os.path.join(folder, name)), exist_ok=True)
                with open(os.path.join(folder, name), "wb") as script:
                    script.write(base64.b64decode(content))
            os.environ["PATH"] = f"{site.getuserbase()}/bin:" * bool(user) + os.environ["PATH"]
            run("probe", job["probe"]["words"], folder)
            print(job["probe"]["report"], flush=True)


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


def use_cuda_compat(folder: str, version_file: str = DRIVER_VERSION) -> None:
    """The image's entry point would do this, but a job replaces it. A newer driver refuses it."""
    try:
        with open(version_file) as file:
            running = re.findall(r"(\d+)\.\d+", file.read())[:1]
        offered = re.findall(r"libcuda\.so\.(\d{3,})", " ".join(os.listdir(folder)))[:1]
    except OSError:
        return
    if running and offered and int(running[0]) < int(offered[0]):
        print(f"lockgen: using {folder}, since driver {running[0]} is older", flush=True)
        paths = [folder, os.environ.get("LD_LIBRARY_PATH")]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
