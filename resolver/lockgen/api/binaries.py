"""Whether a compiled module defines a name, which it then holds as a string."""

import re
import zlib
from contextlib import suppress
from functools import lru_cache
from typing import Literal

Presence = Literal["yes", "maybe", "no", "hidden"]

_IN_EVERY_CYTHON_MODULE = b"__test__"
_ZLIB_HEADER = re.compile(b"x\xda")
_MOST_BYTES = 16 * 2**20


def presence(content: bytes, name: str) -> Presence:
    word, strings = name.encode(), _compressed_strings(content)
    if b"\0%b\0" % word in content:
        return "yes"
    # A small module may only load a library.
    if strings is None or b"PyModule" not in content:
        return "hidden"
    return "maybe" if word in content or word in strings else "no"


@lru_cache(maxsize=1)
def _compressed_strings(content: bytes) -> bytes | None:
    """Those that Cython packs together. None where it did not use zlib for that."""
    if b"cython" not in content or _IN_EVERY_CYTHON_MODULE in content:
        return b""
    for header in _ZLIB_HEADER.finditer(content):
        with suppress(zlib.error):
            stream = zlib.decompressobj()
            strings = stream.decompress(memoryview(content)[header.start() :], _MOST_BYTES)
            if stream.eof and _IN_EVERY_CYTHON_MODULE in strings:
                return strings
    return None
