"""What an environment really holds, read from its files."""

import json
import re
import subprocess
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from lockgen.index.wheels import read_torch_build
from lockgen.lockfile.record import Lock
from lockgen.model.declarations import parse_dependency
from lockgen.model.errors import Inconclusive
from lockgen.model.releases import TorchBuild
from lockgen.model.requirements import parse_requirement, requirement_name, without_marker
from lockgen.smoke.imports import main_module
from lockgen.targets.gpus import is_cuda_library
from lockgen.targets.interpreter import Interpreter

_DESCRIBE = "import json, platform, sys; print(json.dumps([platform.python_version(), sys.path]))"


class SitePackages:
    def __init__(self, python: Path, prefix: Path | None = None) -> None:
        """With the `prefix` of a fresh environment, none of its .pth files is run."""
        command = [str(python), *(["-I", "-S"] if prefix else []), "-c", _DESCRIBE]
        try:
            reply = subprocess.check_output(command, cwd="/", timeout=60)
        except (OSError, subprocess.SubprocessError) as error:
            raise Inconclusive(f"cannot run {python}") from error
        self.python_version, search_path = json.loads(reply.splitlines()[-1])
        if prefix:
            search_path = [str(folder) for folder in prefix.glob("lib/python*/site-packages")]
        self._distributions: dict[str, Distribution] = {}
        self._records: dict[str, dict[str, str]] = {}
        for distribution in distributions(path=[folder for folder in search_path if folder]):
            for name in distribution.metadata.get_all("Name") or ():
                self._distributions.setdefault(canonicalize_name(name), distribution)

    @cached_property
    def versions(self) -> dict[str, str]:
        return {name: each.version for name, each in self._distributions.items()}

    def files(self, name: str) -> list[str]:
        return list(self.hashes(name))

    def hashes(self, name: str) -> dict[str, str]:
        """Each file's hash as RECORD states it, which may be empty."""
        if name not in self._records:
            record = self._distributions[name].read_text("RECORD") or ""
            rows = ([*line.rsplit(",", 2), ""] for line in record.splitlines())
            self._records[name] = {row[0]: row[1] for row in rows}
        return self._records[name]

    def locate(self, name: str, file: str) -> Path:
        return Path(str(self._distributions[name].locate_file(file)))

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {file: name for name in self._distributions for file in self.files(name)}

    def owner_of(self, path: str) -> str | None:
        """The package that installed a file."""
        return self._owners.get(path.rpartition("site-packages/")[2])

    def distribution_of(self, module: str) -> str | None:
        """The package that holds a module, or else its nearest parent."""
        parts = module.split(".")
        stems = ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
        files = (stem + ending for stem in stems for ending in ("/__init__.py", ".py"))
        return next(filter(None, map(self._owners.get, files)), None)

    def has_top_level(self, module: str) -> bool:
        return any(file.startswith((f"{module}/", f"{module}.")) for file in self._owners)

    def sharing_files_with(self, names: Collection[str]) -> set[str]:
        """Uninstalling one of `names` would take files from these."""
        files = {file for name in names if name in self._distributions for file in self.files(name)}
        others = (name for name in self._distributions if name not in names)
        return {name for name in others if not files.isdisjoint(self.hashes(name))}

    def dependencies(self, name: str) -> set[str]:
        """Those that are installed, under any extra or marker."""
        texts = self._distributions[name].requires or ()
        return set(map(requirement_name, texts)) & self._distributions.keys()

    def defines(self, name: str, symbol: str) -> bool:
        """Whether it has a top-level function or class of that name."""
        definition = re.compile(rf"\n(?:def|class) {re.escape(symbol)}\b".encode())
        code = (file for file in self.files(name) if file.endswith(".py") and "test" not in file)
        paths = (self.locate(name, file) for file in code)
        return any(path.is_file() and definition.search(path.read_bytes()) for path in paths)

    def module_of(self, name: str) -> str | None:
        if name not in self._distributions:
            return None
        read = self._distributions[name].read_text
        return main_module(name, read("RECORD") or "", read("top_level.txt") or "")

    def torch_build(self) -> TorchBuild | None:
        if "torch" not in self._distributions:
            return None

        def read(member: str) -> bytes | None:
            path = self.locate("torch", member)
            return path.read_bytes() if path.is_file() else None

        return read_torch_build(read)

    def inconsistencies(self, lock: Lock) -> Iterator[str]:
        """A source release, once built, can need more than its files let on."""
        interpreter = Interpreter(lock.target)
        overridden = {parse_requirement(text).name for text in lock.overrides}
        for name, pin in lock.pins.items():
            if name not in self._distributions:
                if not pin.name_is_guess:
                    yield f"{name} is not installed"
                continue
            if pin.dependencies_replaced:
                continue
            for text in self._distributions[name].requires or ():
                try:
                    dependency = parse_dependency(text)
                except ValueError:
                    continue
                own_build = pin.origin == "image" and (
                    is_cuda_library(dependency.name) or dependency.name in lock.target.fixed
                )
                wanted = any(interpreter.applies(dependency, extra) for extra in ("", *pin.extras))
                if own_build or not wanted or dependency.name in overridden:
                    continue
                found = self.versions.get(dependency.name)
                if found is None or not dependency.specifier.contains(found, prereleases=True):
                    state = f"{found} is installed" if found else "it is not installed"
                    wants = f"{name} {self.versions[name]} needs {without_marker(dependency)}"
                    yield f"{wants}, but {state}"

    def drift(self, lock: Lock) -> list[str]:
        return drift(lock, self.python_version, self.versions)


def drift(lock: Lock, python: str, versions: Mapping[str, str | None]) -> list[str]:
    """How an environment differs from the lock."""
    lines = []
    if not f"{python}.".startswith(f"{lock.target.python_minor}."):
        lines.append(f"Python is {python}, but the lock is for {lock.target.python}")
    for name, pin in lock.pins.items():
        found = versions.get(name)
        if found is None and pin.name_is_guess:
            continue
        if found is None:
            lines.append(f"{name} is missing; the lock has {pin.label}")
        elif pin.version and not SpecifierSet(f"=={pin.version}").contains(found, True):
            lines.append(f"{name} is {found}; the lock has {pin.version}")
    return lines
