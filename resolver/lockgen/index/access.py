"""Where an installer finds the packages that lockgen found."""

from collections.abc import Callable, Mapping, Sequence

import msgspec
from packaging.version import Version

from lockgen.system.network import NetworkSettings


class IndexAccess(msgspec.Struct, frozen=True):
    indexes: Sequence[str]
    """In order, with their logins."""
    find_links: Sequence[str]
    offline: bool
    network: NetworkSettings
    full_urls: Mapping[str, str]
    """For a direct requirement as the lock records it, the URL with its credentials."""
    locked_url: Callable[[str, Version, str, str], str] | None
    """From a name, version, file name and hash. None where there is only one place to look."""
