"""Projects on the real index, and environments that several live tests share."""

import os
import shutil
from contextlib import contextmanager

from support.project import Project

DAY = "2026-12-20"
AS_OF = ("--as-of", DAY)
_KEEP = "import subprocess, sys\nsubprocess.check_call(['cp', '-a', sys.prefix, {!r}])\n"


def real_project(folder, **variables):
    """It uses this machine's own lockgen cache, so torch is fetched and compiled only once."""
    quiet = {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    return Project(folder, {**os.environ, "UV_PYTHON_DOWNLOADS": "never", **quiet, **variables})


@contextmanager
def verified(project, *arguments, **variables):
    """Runs `lockgen --verify`, and gives its result and a Python that has the lock installed.

    A probe copies the environment before lockgen removes it, which saves a second install.
    """
    kept = project.outbox() / "env"
    project.write("keep.py", _KEEP.format(str(kept)))
    try:
        result = project.run(*arguments, "--verify", "--probe", "keep.py", **variables)
        yield result, kept / "bin" / "python"
    finally:
        shutil.rmtree(kept, ignore_errors=True)
