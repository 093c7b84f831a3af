"""How long a repair may search."""

import msgspec


class Budget(msgspec.Struct, frozen=True):
    trials: int = 40
    minutes: float = 30
