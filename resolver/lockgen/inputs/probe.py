"""The user's own check: a script, or a command that is split as a shell would, but gets none."""

import hashlib
import os
import shlex
from pathlib import Path

from lockgen.model.errors import BadInput, Place
from lockgen.system.documents import read_text

JOB_STARTS_IT = "lockgen: starting the probe"
JOB_PASSED_IT = "lockgen: the probe passed, with digest "
_RUNNER = '''"""Runs the command that showed this fault, in the project's folder."""

import subprocess
import sys
from pathlib import Path

words = {words!r}
command = [sys.executable, *words] if words[0].endswith(".py") else words
sys.exit(subprocess.call(command, cwd=str(Path(__file__).resolve().parents[2])))
'''


def is_script(probe: str, root: Path) -> bool:
    return os.path.isfile(root / probe)


def probe_words(probe: str, root: Path) -> list[str]:
    """The probe as a command line. A script's path is one word, even with spaces in it."""
    try:
        words = [probe] if is_script(probe, root) else shlex.split(probe)
    except ValueError as error:
        raise BadInput(f"cannot split {probe!r}: {error}", place=Place("--probe")) from error
    return words or [probe]


def probe_scripts(probe: str, root: Path) -> list[str]:
    """The project's scripts that it names."""
    if is_script(probe, root):
        return [probe]
    words = probe_words(probe, root)
    return [w for w in words if w.endswith((".py", ".sh")) and is_script(w, root)]


def lacks_its_script(probe: str, root: Path) -> bool:
    """Whether the probe starts with a path at which there is no file."""
    first = probe_words(probe, root)[0]
    return (first.endswith(".py") or "/" in first) and not is_script(first, root)


def probe_digest(probe: str, root: Path) -> str | None:
    """By its scripts' lines, which a checkout on another system leaves the same."""
    if lacks_its_script(probe, root):
        return None
    texts = ["\n".join(read_text(root / each).splitlines()) for each in probe_scripts(probe, root)]
    parts = texts if is_script(probe, root) else [probe, *texts]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def command_as_a_script(probe: str) -> str:
    """For the folder of a learned rule, whose replay runs a `probe.py`."""
    return _RUNNER.format(words=shlex.split(probe))
