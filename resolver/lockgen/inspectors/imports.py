"""The other packages' modules that a wheel imports as soon as it is imported itself."""

import re

from lockgen.inspectors.archive import Archive
from lockgen.system.documents import decode

_MOST_MODULES = 400
_MOST_MODULE_BYTES = 2**20
_LONG_STRING = re.compile(r"(?s)(\"\"\"|''').*?\1")
# With no indentation, so that no `if`, `try` or function can make it optional.
_IMPORT = re.compile(r"^(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|[^\n#;]*)", re.MULTILINE)


def inspect_imports(archive: Archive, name: str) -> list[str]:
    """Follows the modules of the distribution `name`, and gives the top-level names of the rest."""
    files = {
        path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path
        for path, member in archive.members().items()
        if path.endswith(".py") and member.size <= _MOST_MODULE_BYTES
    }
    own = {path.partition("/")[0].partition(".")[0] for path in archive.members()}
    tops = [top for top in sorted(own) if top in files and not top.startswith(("test", "_"))]
    named = [top for top in tops if top.lower() == name.replace("-", "_")]
    reached, foreign = named or (tops if len(tops) == 1 else []), set()
    for module in reached:
        source = _LONG_STRING.sub("", decode(archive.member(files[module]) or b""))
        here = files[module].split("/")[:-1]
        for base, names in _IMPORT.findall(source):
            if dots := len(base) - len(base.lstrip(".")):
                base = ".".join([*here[: len(here) - dots + 1], base[dots:]]).rstrip(".")
            for taken in re.findall(r"(?:^|[,(])\s*([\w.*]+)", re.sub(r"#.*", "", names)):
                parts = f"{base}.{taken}".lstrip(".").split(".")
                parents = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
                fresh = [each for each in parents if each in files and each not in reached]
                reached += fresh if len(reached) < _MOST_MODULES else []
                foreign.add(parts[0])
    return sorted(foreign - own)
