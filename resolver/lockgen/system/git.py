"""Running git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from lockgen.model.errors import Inconclusive
from lockgen.model.secrets import redacted
from lockgen.model.text import one_line


def git(
    *arguments: str,
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
    text: str = "",
    seconds: float = 600,
) -> str:
    """Its output, stripped. It never prompts, since nobody may be there to answer."""
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=cwd,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", **(variables or {})},
            input=text.encode(),
            capture_output=True,
            timeout=seconds,
        )
    except FileNotFoundError as error:
        raise Inconclusive("git is not installed") from error
    except subprocess.TimeoutExpired as error:
        raise Inconclusive(f"git gave no answer in {seconds:g} s") from error
    if done.returncode:
        complaint = redacted(done.stderr.decode(errors="replace"))
        raise Inconclusive(f"git failed: {one_line(complaint)}")
    return done.stdout.decode(errors="replace").strip()
