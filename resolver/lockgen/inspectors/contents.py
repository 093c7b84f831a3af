"""What a wheel's directory and its build-info files show."""

import re

from lockgen.inspectors.archive import Archive
from lockgen.model.wheel_facts import Contents
from lockgen.system.documents import decode

_LIBRARY = re.compile(r"\.so(\.\d+)*$")
_BUILD_INFO = re.compile(
    r"[^/]+/(version\.py|cpp_lib\.json|capi/build_and_package_info\.py|(\w+/){0,2}build_info\.py)"
)
_MAX_BUILD_INFO_BYTES = 2**16
_CUDA = [
    re.compile(r"""\bcuda(?:_version)?['"]?(?:: [\w\[\] |]+)?\s*[=:,]\s*['"](\d+)\.(\d)"""),
    re.compile(r"""\+cu(\d\d)(\d)['"]"""),
    # As CUDA's own header counts, such as 12080, and as 1208.
    re.compile(r"""\bcuda['"]?\s*[=:]\s*(1\d)0(\d)0?\b"""),
]
_TORCH = re.compile(r"""['"]torch['"]\s*:\s*['"](\d+\.\d+)""")
_CUDA_FOLDER = re.compile(r"nvidia/cu(\d\d)/")
_NOT_CODE = re.compile(
    r"\.(dist-info|data)/|^(tests?|docs?|examples?|benchmarks?|scripts|tools)/"
    r"|^(setup|conftest|build\w*)\.py$"
)


def libraries_in(archive: Archive) -> dict[str, int]:
    """The packed size of each shared library."""
    return {path: m.packed_size for path, m in archive.members().items() if _LIBRARY.search(path)}


def inspect_contents(archive: Archive) -> Contents:
    members, libraries = archive.members(), libraries_in(archive)
    cuda = next((found[1] for path in libraries if (found := _CUDA_FOLDER.match(path))), None)
    torch = None
    infos = (
        p for p, m in members.items() if _BUILD_INFO.fullmatch(p) and m.size < _MAX_BUILD_INFO_BYTES
    )
    for path in sorted(infos)[:4] if libraries else ():
        text = decode(archive.member(path) or b"")
        if found := next(filter(None, (pattern.search(text) for pattern in _CUDA)), None):
            cuda = cuda or f"{found[1]}.{found[2]}"
        if found := _TORCH.search(text):
            torch = found[1]
    return Contents(libraries, cuda, torch)


def inspect_code_files(archive: Archive) -> dict[str, int]:
    """The checksum of each module and library, but for the empty ones that namespaces share."""
    return {
        path: member.crc
        for path, member in archive.members().items()
        if member.size and (path.endswith(".py") or _LIBRARY.search(path))
        if not _NOT_CODE.search(path)
    }
