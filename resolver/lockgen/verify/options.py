"""How a lock is to be run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VerifyOptions:
    require_gpu: bool = False
    ddp: bool = False
    time_limit: float = 900
    """In seconds, for each import, the smoke train and the probe."""
