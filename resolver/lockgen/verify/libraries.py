"""The shared libraries of an environment, and of the machine around it."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from lockgen.verify.elf import Dynamic, InvalidElf, read_dynamic, read_symbols
from lockgen.verify.library_names import file_name, is_shared_library, is_torch_symbol, stem
from lockgen.verify.site_packages import SitePackages

_NOTHING = Dynamic(soname=None, needed=(), runpath=())


class Libraries:
    """Any installed library counts as found: torch and others load theirs by path beforehand."""

    def __init__(self, installed: SitePackages) -> None:
        self._installed = installed
        self.dynamic = cache(_dynamic)
        self._exports = cache(_torch_exports)

    def files(self, package: str) -> list[str]:
        return list(filter(is_shared_library, self._installed.files(package)))

    @cached_property
    def of_torch(self) -> list[Path]:
        """From its folder, since an image's torch may have no RECORD."""
        if "torch" not in self._installed.versions:
            return []
        return sorted(self._installed.locate("torch", "torch/lib").glob("*.so*"))

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for package in self._installed.versions:
            for file in self.files(package):
                found[stem(file)].append(self._installed.locate(package, file))
        for path in self.of_torch:
            found[stem(path.name)].append(path)
        return found

    def find(self, soname: str) -> Path | None:
        """torch 1.11 bundles libcudart under another file name, which only its soname reveals."""
        alike = self._by_stem.get(stem(soname), [])
        named = next((path for path in alike if path.name == soname), None)
        return named or next((path for path in alike if self.dynamic(path).soname == soname), None)

    def has_another_version(self, soname: str) -> bool:
        """A copy that some package bundles under a name of its own does not count."""
        alike = self._by_stem.get(stem(soname), [])
        return any(path.name.startswith(f"{stem(soname)}.so") for path in alike)

    def on_this_machine(self, soname: str, needed_by: Path) -> bool:
        folders = [
            re.sub(r"\$\{?ORIGIN\}?", lambda _: str(needed_by.parent), folder)
            for folder in self.dynamic(needed_by).runpath
        ]
        folders += filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
        found = any(os.path.exists(os.path.join(folder, soname)) for folder in folders)
        return found or soname in self._loader_cache

    @cached_property
    def _loader_cache(self) -> set[str]:
        ldconfig = shutil.which("ldconfig") or shutil.which("ldconfig", path="/sbin:/usr/sbin")
        if ldconfig is None:
            return set()
        listing = subprocess.run([ldconfig, "-p"], capture_output=True, errors="replace").stdout
        return set(map(file_name, listing.split()))

    def undefined_torch_symbols(self, path: Path, siblings: Iterable[Path]) -> list[str]:
        """Raises InvalidElf where it cannot tell."""
        missing = set(filter(is_torch_symbol, read_symbols(path).undefined))
        # Packages also define names of their own in torch's namespaces.
        for provider in (*self.of_torch, *self._dependencies(path), *siblings):
            if missing and self.dynamic(provider) is not _NOTHING:
                missing -= self._exports(provider)
        return sorted(missing)

    def _dependencies(self, path: Path) -> list[Path]:
        found = [path]
        for each in found:
            needed = filter(None, map(self.find, self.dynamic(each).needed))
            found += [library for library in dict.fromkeys(needed) if library not in found]
        return found[1:]


def _dynamic(path: Path) -> Dynamic:
    """Wheels also ship linker scripts and other platforms' libraries, which nothing loads."""
    try:
        return read_dynamic(path)
    except InvalidElf:
        return _NOTHING


def _torch_exports(path: Path) -> frozenset[str]:
    return frozenset(filter(is_torch_symbol, read_symbols(path).exported))
