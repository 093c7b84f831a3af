"""What every part shares: the lock, and the shape of a failure."""

import contextlib
import os
import sys
from typing import Any, Dict, List

MARKER = "LOCKGEN_RESULT "
Json = Dict[str, Any]
Failures = List[Dict[str, str]]
LOCK: Json = {}  # lockgen fills this in


class SmokeFailure(Exception):
    """Something went wrong that no package raised an error for."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def failure(kind: str, message: str) -> Dict[str, str]:
    return {"kind": kind, "message": message}


def say(text: str) -> None:
    print(f"smoke_train: {text}", file=sys.stderr, flush=True)


def write_whole(path: str, text: str) -> None:
    """A reader sees the old text or the new, never a part."""
    if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/null.
        with open(path, "w") as file:
            file.write(text)
        return
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "w") as file:
            file.write(text)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
