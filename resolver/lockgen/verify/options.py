"""How a lock is to be run."""

import msgspec


class VerifyOptions(msgspec.Struct, frozen=True):
    require_gpu: bool = False
    ddp: bool = False
    time_limit: float = 900
    """In seconds, for each import, the smoke train and the probe."""
