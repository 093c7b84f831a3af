"""What every operation is given besides its options."""

from dataclasses import dataclass

from lockgen.model.progress import Progress
from lockgen.system.cache import Cache


@dataclass(frozen=True)
class Context:
    """What a command is given that never affects a lock's bytes."""

    cache: Cache
    progress: Progress
    offline: bool = False
