"""Where a lock's packages come from, as far as another machine cares."""

import re

from lockgen.lockfile.record import Lock
from lockgen.system.locations import local_path

VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")


def from_image(lock: Lock) -> list[str]:
    return [name for name, pin in lock.pins.items() if pin.origin == "image"]


def index_urls(lock: Lock) -> list[str]:
    named = (lock.indexes.index_url, *lock.indexes.further_urls)
    return [] if lock.indexes.no_index else [url for url in named if url]


def locations(lock: Lock) -> list[str]:
    """Every index, find-links and URL that installing the lock may reach."""
    urls = [pin.url for pin in lock.pins.values() if pin.url]
    return [*index_urls(lock), *lock.indexes.find_links, *urls]


def is_local(location: str) -> bool:
    return local_path(location) is not None or "+file:" in location.partition("/")[0]


def local_locations(lock: Lock) -> list[str]:
    return [location for location in locations(lock) if is_local(location)]


def variables(lock: Lock) -> list[str]:
    """The names of the `${VARIABLES}` that must be set to install the lock."""
    return sorted({name for location in locations(lock) for name in VARIABLE.findall(location)})
