"""Keeping compiled modules between environments.

Compiling takes most of the time of a first `import torch`, and every environment is a new one.
"""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from lockgen.verify.site_packages import SitePackages


class BytecodeCache:
    """Python checks each file against its source's size and time, as it does with any other."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def restore(self, installed: SitePackages) -> None:
        for name in installed.versions:
            kept, site = self._folder_of(installed, name), installed.locate(name, "")
            for folder, _, files in os.walk(kept):
                there = site / os.path.relpath(folder, kept) / "__pycache__"
                if files and not there.exists():
                    with suppress(OSError):
                        there.mkdir()
                        for file in files:
                            os.link(f"{folder}/{file}", f"{there}/{file}")

    def save(self, installed: SitePackages) -> None:
        for name in installed.versions:
            kept, site = self._folder_of(installed, name), installed.locate(name, "")
            for folder, modules in _modules_by_folder(installed.files(name)).items():
                with suppress(OSError), os.scandir(site / folder / "__pycache__") as entries:
                    for entry in entries:
                        # With one link, it was compiled here and not restored.
                        if _is_bytecode_of(entry.name, modules) and entry.stat().st_nlink == 1:
                            (kept / folder).mkdir(parents=True, exist_ok=True)
                            (kept / folder / entry.name).unlink(missing_ok=True)
                            os.link(entry, kept / folder / entry.name)

    def _folder_of(self, installed: SitePackages, name: str) -> Path:
        # Scripts are left out, since each names its own environment.
        sources = [f"{f},{h}" for f, h in installed.hashes(name).items() if _is_module(f)]
        digest = hashlib.sha256(
            "\n".join([installed.versions[name], *sources]).encode()
        ).hexdigest()
        return Path(self._folder, installed.python_version, f"{name}-{digest[:16]}")


def _is_module(file: str) -> bool:
    return file.endswith(".py") and not file.startswith("/") and ".." not in file


def _is_bytecode_of(file: str, modules: set[str]) -> bool:
    return file.endswith(".pyc") and file.partition(".")[0] in modules


def _modules_by_folder(files: list[str]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for file in filter(_is_module, files):
        folder, _, module = file.removesuffix(".py").rpartition("/")
        found[folder].add(module)
    return found
