"""Which NumPy a wheel's extensions were compiled against.

NumPy's headers put the name of its core module into every extension that uses the C interface.
NumPy 2 renamed that module, and an extension that knows only the old name cannot load beside it.
"""

import re
from typing import Literal

from lockgen.inspectors.archive import Archive

NumpyAbi = Literal["1", "2", "unused", "unknown"]

_OLD = (b"numpy.core._multiarray_umath", b"numpy.core.multiarray failed to import")
_NEW = b"numpy._core"
_EXTENSION = r"(^|/)(?!lib(?!\w*python)\w*\.so$)\w+(\.[\w-]+)?\.so$"
_OVERLAP = 64
_MAX_PACKED_BYTES = 6 * 2**20
_MAX_EXTENSIONS = 24


def inspect_numpy_abi(archive: Archive) -> NumpyAbi:
    """The smallest extensions are read first, and the first that uses NumPy decides."""
    members = archive.members().values()
    extensions = [m for m in members if re.search(_EXTENSION, m.path)]
    budget = _MAX_PACKED_BYTES
    for count, extension in enumerate(sorted(extensions, key=lambda member: member.packed_size)):
        budget -= extension.packed_size
        if budget < 0 or count >= _MAX_EXTENSIONS:
            return "unknown"
        is_old, tail = False, b""
        for piece in archive.stream(extension.path, extension.packed_size):
            text, tail = tail + piece, piece[-_OVERLAP:]
            if _NEW in text:
                return "2"
            is_old = is_old or any(name in text for name in _OLD)
        if is_old:
            return "1"
    return "unused"
