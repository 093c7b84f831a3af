"""Where an installer finds the packages that lockgen found."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class IndexAccess:
    indexes: Sequence[str]
    find_links: Sequence[str]
    offline: bool
