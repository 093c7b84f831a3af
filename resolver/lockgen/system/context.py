"""What every operation is given besides its options."""

import msgspec

from lockgen.model.progress import Progress
from lockgen.system.cache import Cache


class Context(msgspec.Struct, frozen=True):
    """What a command is given that never affects a lock's bytes."""

    cache: Cache
    progress: Progress
    offline: bool = False
