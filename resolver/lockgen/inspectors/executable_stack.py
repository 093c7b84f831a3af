"""Whether a wheel's libraries ask for an executable stack.

One file of assembly without a `.note.GNU-stack` section is enough for that, so it is the large
libraries that do. Their program headers come first, and only those are fetched.
"""

import struct

from lockgen.inspectors.archive import Archive
from lockgen.inspectors.contents import libraries_in
from lockgen.model.wheel_facts import Stack

_MOST_LIBRARIES = 3
_PACKED_BYTES = 4096
_ELF_64 = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<18xH12xQ14xHH")
_SEGMENT = struct.Struct("<II")
_PT_GNU_STACK, _PF_X, _EM_X86_64 = 0x6474E551, 1, 62


def inspect_stack(archive: Archive) -> Stack:
    sizes, is_known = libraries_in(archive), True
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_LIBRARIES]:
        try:
            if _asks_for_it(b"".join(archive.stream(path, _PACKED_BYTES))):
                return Stack(path)
        except (struct.error, OverflowError):  # patchelf can move the headers to the file's end
            is_known = False
    return Stack(None, is_known)


def _asks_for_it(start: bytes) -> bool:
    if not start.startswith(_ELF_64):
        return False
    machine, offset, size, count = _HEADER.unpack_from(start)
    flags = dict(_SEGMENT.unpack_from(start, offset + n * size) for n in range(count))
    if _PT_GNU_STACK in flags:
        return bool(flags[_PT_GNU_STACK] & _PF_X)
    # With no such header, the loader takes the processor's default.
    return bool(flags) and bool(machine == _EM_X86_64)
