"""What verification and builds need from the indexes. They get files, and never a login."""

from collections.abc import Mapping

import msgspec

from lockgen.index.finder import Finder
from lockgen.index.metadata_reader import MetadataReader
from lockgen.index.transport import Transport


class IndexAccess(msgspec.Struct, frozen=True):
    finder: Finder
    reader: MetadataReader
    transport: Transport
    full_urls: Mapping[str, str]
    """For a direct requirement as the lock records it, the URL with its credentials."""
