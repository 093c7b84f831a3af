"""Building a source tree for its metadata or its wheel. Its tools are fetched first."""

import json
import os
import re
import shutil
import time
import tomllib
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

import msgspec

from lockgen.index.access import IndexAccess
from lockgen.index.downloads import keep, restore, sha256_of
from lockgen.model.declarations import Declaration, parse_core_metadata
from lockgen.model.error_text import error_text
from lockgen.model.errors import BuildFailed, Unsatisfiable
from lockgen.model.releases import Release, SourceTree
from lockgen.system.context import Context
from lockgen.system.documents import decode, read_text
from lockgen.system.process import run_unconfined
from lockgen.system.scratch import scratch_folder
from lockgen.targets.target import Target
from lockgen.verify.build_isolation import build_variables, require_isolation, run_apart
from lockgen.verify.failures import refuse_if_denied
from lockgen.verify.interpreters import find_python
from lockgen.verify.source_trees import unpack
from lockgen.verify.virtualenv import VirtualEnv
from lockgen.verify.wheel_supply import WheelSupply

_HOOK = Path(__file__).with_name("build_hook.py")
_MOST_SECONDS = 3600
# They have pkg_resources, and accept loosely written versions. The first still has use_2to3.
_OLD_TOOLS = (
    "setuptools<58; python_version < '3.12'",
    "setuptools<70; python_version >= '3.12'",
    "wheel<0.38",
    "pip",
)
# Cython 3 reads its sources as Python 3, and refuses much that was written for 0.29.
_OLD_CYTHON = ("cython<3; python_version < '3.13'", "cython; python_version >= '3.13'")
# setuptools 40.8.0 came out then. With an earlier cutoff, no setup.py could be built at all.
_FIRST_DAY_OF_THE_DEFAULT_BACKEND = date(2019, 2, 5)
T = TypeVar("T")


class _BuildSystem(msgspec.Struct, rename="kebab"):
    requires: tuple[str, ...] = ("setuptools>=40.8.0",)
    build_backend: str = "setuptools.build_meta:__legacy__"
    backend_path: tuple[str, ...] = ()


class _Build(msgspec.Struct):
    source: SourceTree
    work: Path
    tree: Path
    system: _BuildSystem
    is_in_place: bool
    beside: VirtualEnv | None = None
    """An environment whose packages the build may import, after its own tools."""


class Builder(ExitStack):
    """What an editable wheel points at lasts until this is closed."""

    def __init__(self, supply: WheelSupply, python: Path, scratch: Path) -> None:
        super().__init__()
        self.supply = supply
        self.python = python
        self.scratch = scratch
        self._cache = supply.context.cache
        self._in_progress: list[str] = []
        self.deadline = time.monotonic() + _MOST_SECONDS

    def metadata(self, source: SourceTree, tools: Sequence[str], as_of: date | None) -> Declaration:
        """`tools` are needed besides those that it asks for. Raises BuildFailed."""
        with self._unpacked(source) as build:
            env = self._isolated(build, "wheel", [*build.system.requires, *tools], as_of)
            made = self._output(build, env, "prepare_metadata_for_build_wheel", "build_wheel")
            if made.is_dir():
                return parse_core_metadata(read_text(made / "METADATA"))
            with zipfile.ZipFile(made) as wheel:
                names = (n for n in wheel.namelist() if n.endswith(".dist-info/METADATA"))
                return parse_core_metadata(decode(wheel.read(min(names, key=len))))

    def wheel(self, source: SourceTree, as_of: date | None, *, editable: bool = False) -> Path:
        """Built as pip would, with its own tools in an environment of their own."""
        with ExitStack() as stack:
            build = (self if editable else stack).enter_context(self._unpacked(source))
            tools = [str(each) for each in self._resolve(build, build.system.requires, as_of)]
            if found := self._built_before(source, tools):
                return found
            kind = "editable" if editable else "wheel"
            env = self._isolated(build, kind, build.system.requires, as_of)
            return self._kept(
                source, tools, self._output(build, env, f"build_{kind}", "build_wheel")
            )

    def wheel_in(
        self, env: VirtualEnv, source: SourceTree, tools: Sequence[str], *, editable: bool = False
    ) -> Path:
        """Built with the packages of `env`, of which `tools` name those that matter."""
        if found := self._built_before(source, tools):
            return found
        with ExitStack() as stack:
            build = (self if editable else stack).enter_context(self._unpacked(source))
            hook = "build_editable" if editable else "build_wheel"
            return self._kept(source, tools, self._output(build, env, hook, "build_wheel"))

    def wheel_the_old_way(
        self, env: VirtualEnv, source: SourceTree, tools: Sequence[str], as_of: date | None
    ) -> Path:
        """Built as before isolation: beside the packages of `env`, and with an old setuptools."""
        if found := self._built_before(source, tools := [*tools, *_OLD_TOOLS]):
            return found
        with self._unpacked(source) as build:
            build.beside = env
            old = [*_OLD_TOOLS] if (build.tree / "setup.py").is_file() else []
            _supply_a_missing_licence(build.tree)
            has_cython = any(name.startswith("cython") for name in env.installed())
            if old and not has_cython and any(build.tree.rglob("*.pyx")):
                old += _OLD_CYTHON
            own = self._isolated(build, "wheel", [*build.system.requires, *old], as_of)
            return self._kept(source, tools, self._output(build, own, "build_wheel"))

    def editable_in_place(self, env: VirtualEnv, source: SourceTree, as_of: date | None) -> Path:
        """The user's own folder, built there and unconfined, as `pip install -e` does."""
        with self._unpacked(source, in_place=True) as build:
            build.beside = env
            own = self._isolated(build, "editable", build.system.requires, as_of)
            return self._kept(source, [], self._output(build, own, "build_editable"))

    def wheels_of(self, releases: Sequence[Release], as_of: date | None) -> dict[str, Path]:
        ready = [each for each in releases if not each.needs_build]
        paths = self.supply.fetch([each.files[0] for each in ready])
        wheels = {each.name: path for each, path in zip(ready, paths, strict=True)}
        for each in (each for each in releases if each.needs_build):
            source = SourceTree(f"{each.name}=={each.version}", each.files[0])
            wheels[each.name] = self.wheel(source, as_of)
        return wheels

    @contextmanager
    def _unpacked(self, source: SourceTree, *, in_place: bool = False) -> Iterator[_Build]:
        if not isinstance(source.place, Path):
            require_isolation(source.label)
        self.supply.context.progress.status(f"building {source.label}")
        with scratch_folder(self.scratch) as work:
            transport = self.supply.access.transport
            if in_place and isinstance(source.place, Path):
                tree = source.place / source.subdirectory
            else:
                tree = unpack(source, work, self.python, transport, self._cache)
            path = tree / "pyproject.toml"
            if not (path.is_file() or (tree / "setup.py").is_file()):
                raise BuildFailed(source.label, "it has neither a pyproject.toml nor a setup.py")
            try:
                table = tomllib.loads(read_text(path)) if path.is_file() else {}
                system = msgspec.convert(table.get("build-system", {}), _BuildSystem)
            except ValueError as error:
                raise BuildFailed(source.label, f"its pyproject.toml is wrong: {error}") from error
            yield _Build(source, work, tree, system, in_place)

    def _resolve(self, build: _Build, tools: Sequence[str], as_of: date | None) -> list[Release]:
        as_of = as_of and max(as_of, _FIRST_DAY_OF_THE_DEFAULT_BACKEND)
        try:
            return self.supply.resolve(tools, "its build requirements", as_of)
        except Unsatisfiable as error:
            raise BuildFailed(build.source.label, error_text(error)) from error
        except ValueError as error:
            raise BuildFailed(build.source.label, str(error)) from error

    def _isolated(
        self, build: _Build, kind: str, tools: Sequence[str], as_of: date | None
    ) -> VirtualEnv:
        label, env = build.source.label, VirtualEnv(build.work / "tools", self.python)
        if label in self._in_progress:
            raise BuildFailed(label, "its build needs itself")

        def install(requirements: Sequence[str]) -> None:
            wheels = self.wheels_of(self._resolve(build, requirements, as_of), as_of)
            outcome = env.sync(wheels.values())
            if outcome.trouble:
                raise BuildFailed(label, outcome.output)

        self._in_progress.append(label)
        try:
            install(tools)
            if build.beside:
                (env.site_packages / "lock.pth").write_bytes(bytes(build.beside.site_packages))
            hooks = [f"get_requires_for_build_{kind}", "get_requires_for_build_wheel"]
            if further := self._call(build, env, hooks, [], list[str]):
                install([*tools, *further])
        finally:
            self._in_progress.pop()
        return env

    def _output(self, build: _Build, env: VirtualEnv, *hooks: str) -> Path:
        folder = build.work / "output"
        folder.mkdir()
        made = folder / Path(self._call(build, env, hooks, [str(folder)], str)).name
        if not made.exists() or made.is_symlink():
            raise BuildFailed(build.source.label, f"its backend did not write {made.name}")
        return made

    def _call(
        self,
        build: _Build,
        env: VirtualEnv,
        hooks: Sequence[str],
        arguments: Sequence[str],
        shape: type[T],
    ) -> T:
        source, answer = build.source, build.work / "answer.json"
        call = {
            "backend": build.system.build_backend,
            "backend_path": build.system.backend_path,
            "hooks": hooks,
            "arguments": arguments,
            "answer": str(answer),
        }
        # A copy of the user's own folder links to what was too large to copy.
        readable = [*env.needs, *([source.place] if isinstance(source.place, Path) else [])]
        readable += build.beside.needs if build.beside else []
        path = {"PATH": os.pathsep.join([str(env.python.parent), *os.get_exec_path()])}
        command = [str(env.python), str(shutil.copy(_HOOK, build.work)), json.dumps(call)]
        seconds = max(self.deadline - time.monotonic(), 1)
        answer.write_bytes(b"")
        if build.is_in_place:
            outcome = run_unconfined(command, build.tree, os.environ | path)
        else:
            outcome = run_apart(command, build.tree, [build.work], readable, seconds, path)
            refuse_if_denied(f"the build of {source.label}", outcome, build.tree)
        if outcome.timed_out_after:
            raise BuildFailed(source.label, f"{outcome.output}\nTimeoutError: it {outcome.trouble}")
        if outcome.trouble:
            raise BuildFailed(source.label, outcome.output or f"it {outcome.trouble}")
        try:
            return msgspec.json.decode(answer.read_bytes(), type=shape)
        except msgspec.DecodeError as error:
            raise BuildFailed(source.label, f"{outcome.output}\n{hooks[0]}: {error}") from error

    def _key(self, source: SourceTree, tools: Sequence[str]) -> str:
        """It names the tools, so an earlier wheel cannot hide that today's cannot build it."""
        options = {n: v for n, v in build_variables().items() if n != "PATH"}
        return (
            f"{source.identity} {self.python.resolve()} {sorted(tools)} {sorted(options.items())}"
        )

    def _built_before(self, source: SourceTree, tools: Sequence[str]) -> Path | None:
        found = source.identity and self._cache.get("built", self._key(source, tools), list[str])
        if not found:
            return None
        filename, sha256 = found
        path = self.supply.new_folder() / filename
        return path if restore(self._cache, sha256, path) else None

    def _kept(self, source: SourceTree, tools: Sequence[str], made: Path) -> Path:
        path = Path(shutil.move(made, self.supply.new_folder()))
        if source.identity:
            keep(self._cache, sha256 := sha256_of(path), path)
            self._cache.put("built", self._key(source, tools), [path.name, sha256])
        return path


def _supply_a_missing_licence(tree: Path) -> None:
    """`setup.py install` never missed a file that was left out of the release, but wheel does."""
    with suppress(OSError):
        options = (tree / "setup.cfg").read_bytes()
        if named := re.search(rb"(?m)^license.file *= *([\w.-]+)\s*$", options):
            (tree / named[1].decode()).touch(exist_ok=False)


@contextmanager
def open_builder(
    target: Target, access: IndexAccess, context: Context, python: Path | None = None
) -> Iterator[Builder]:
    """On the target's Python, with a scratch folder that lasts as long as the block."""
    cache = context.cache
    python = python or find_python(target, cache.folder, context.progress, offline=context.offline)
    # In the cache, so that its files are linked and not copied.
    with scratch_folder(cache.folder / "environments") as scratch:
        supply = WheelSupply(target, access, context, scratch / "wheels")
        try:
            with Builder(supply, python, scratch) as builder:
                yield builder
        finally:
            cache.trim()
