"""When a server stored a file, for an index that gives no upload times."""

from datetime import date
from email.utils import parsedate

from lockgen.index.transport import Transport
from lockgen.system.locations import local_path
from lockgen.system.replies import TooLarge

# Reproducible builds stamp their files with 1970 or 1980, which would pass any cooldown.
_FIRST_BELIEVED_YEAR = 2000


def last_modified(transport: Transport, url: str) -> date | None:
    """None for a file on disk, whose time changes with every checkout."""
    if local_path(url) or transport.offline:
        return None
    reply = transport.head(url)
    if reply.status != 200:
        # An address that is signed for GET refuses any other method.
        try:
            reply = transport.get(url, 1, {"Range": "bytes=0-0"})
        except TooLarge:
            return None
    stamp = parsedate(reply.headers.get("last-modified", ""))
    try:
        day = date(*stamp[:3]) if stamp and reply.status in (200, 206) else None
    except (ValueError, OverflowError):
        return None
    return day if day and day.year >= _FIRST_BELIEVED_YEAR else None
