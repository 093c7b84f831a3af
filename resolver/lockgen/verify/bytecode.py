"""Keeping compiled modules between environments.

Compiling takes most of the time of a first `import torch`, and every environment is a new one.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from lockgen.system.cache import Cache
from lockgen.verify.site_packages import SitePackages

# Python takes a compiled module only for a source with the size and time that it notes.
_SOURCE_TIME = 1_600_000_000


class BytecodeCache:
    """One checksummed entry for each package, under the contents of its sources."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._known: dict[str, tuple[str, int]] = {}
        """For each package, its key and how many modules its entry has."""

    def restore(self, installed: SitePackages) -> None:
        self._known = {}
        for name in installed.versions:
            site, digest = installed.locate(name, ""), hashlib.sha256()
            for file in filter(_is_module, installed.files(name)):
                with suppress(OSError):
                    digest.update(file.encode() + (site / file).read_bytes())
                    os.utime(site / file, (_SOURCE_TIME, _SOURCE_TIME))
            key = f"{installed.python_version} {name} {digest.hexdigest()}"
            compiled = self._cache.get("bytecode", key, dict[str, bytes]) or {}
            for file, content in compiled.items():
                with suppress(OSError):
                    (site / file).parent.mkdir(exist_ok=True)
                    (site / file).write_bytes(content)
            self._known[name] = key, len(compiled)

    def save(self, installed: SitePackages) -> None:
        tag = "cpython-" + "".join(installed.python_version.split(".")[:2])
        for name, (key, count) in self._known.items():
            site = str(installed.locate(name, ""))
            modules = filter(_is_module, installed.files(name))
            files = [_compiled_file(module, tag) for module in modules]
            found = [file for file in files if os.path.isfile(f"{site}/{file}")]
            if len(found) > count:
                self._cache.put("bytecode", key, {f: Path(site, f).read_bytes() for f in found})
                self._known[name] = key, len(found)


def _compiled_file(source: str, tag: str) -> str:
    folder, _, name = source.rpartition("/")
    return os.path.join(folder, "__pycache__", f"{name.removesuffix('.py')}.{tag}.pyc")


def _is_module(file: str) -> bool:
    return file.endswith(".py") and not file.startswith("/") and ".." not in file
