"""How long a repair may search."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    trials: int = 40
    minutes: float = 30
