"""An environment that uv fills from wheels on disk, with no index and no shared cache."""

import zlib
from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from lockgen.model.errors import Inconclusive
from lockgen.system.process import Outcome, run_unconfined
from lockgen.system.scratch import remove_tree
from lockgen.verify.build_isolation import build_variables, run_apart

_SECONDS = 3600


class Installed(msgspec.Struct, frozen=True):
    name: str
    version: str
    record: int
    """A checksum of its list of files, which tells two builds of one version apart."""


class VirtualEnv:
    """A temporary one, for code that nobody has asked to run unconfined."""

    is_lasting = False
    is_the_image = False
    """It has the image's packages already, and nothing is removed from it."""

    def __init__(self, folder: Path, base_python: Path) -> None:
        """It lives in `folder`, beside the unpacked wheels that it links to."""
        self.folder = folder
        self.prefix = folder / "env"
        self.python = self.prefix / "bin" / "python"
        self._base_python = base_python.resolve()
        self._unpacked: dict[str, str] = {}
        self.renew()

    @property
    def needs(self) -> list[Path]:
        """What has to be readable for its Python to run."""
        return [self.folder, self.prefix, self._base_python.parents[1]]

    @property
    def site_packages(self) -> Path:
        return min(self.prefix.glob("lib/python*/site-packages"))

    def renew(self) -> None:
        remove_tree(self.prefix)
        self._create()

    def installed(self) -> dict[str, Installed]:
        found: dict[str, Installed] = {}
        for record in self.site_packages.glob("*.dist-info/RECORD"):
            name, _, version = record.parent.stem.partition("-")
            name = canonicalize_name(name)
            found[name] = Installed(name, version, zlib.crc32(record.read_bytes()))
        return found

    def sync(self, wheels: Collection[Path], kept: Mapping[str, str] = {}) -> Outcome:
        """Afterwards it holds these wheels, the `kept` versions that it had, and nothing else."""
        return self._pip("sync", wheels, kept, "--allow-empty-requirements")

    def install_with_its_pip(self, wheels: Collection[Path]) -> Outcome:
        options = ["--isolated", "--disable-pip-version-check", "--no-deps", "--no-index"]
        return self._run([self.python, "-m", "pip", "install", *options, *wheels], wheels)

    def _create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        options = ["--no-project", "--allow-existing", "--python", str(self._base_python)]
        made = self._uv("venv", *options, self.prefix)
        if made.trouble:
            raise Inconclusive(
                f"cannot make an environment with {self._base_python}:\n{made.output}"
            )

    def _pip(
        self, command: str, wheels: Collection[Path], kept: Mapping[str, str], *options: str
    ) -> Outcome:
        # By name and not by path, or `pip freeze` would show a folder that is gone.
        fresh = dict(map(name_and_version, wheels))
        lines = [f"--find-links {path.parent.as_uri()}" for path in wheels]
        lines += [f"{name}=={version}" for name, version in {**kept, **fresh}.items()]
        self.folder.mkdir(parents=True, exist_ok=True)
        listing = self.folder / "requirements.txt"
        listing.write_text("\n".join(lines), "utf-8")
        self._drop_other_versions(fresh)
        again = [f"--reinstall-package={name}" for name in fresh]
        common = ["--python", str(self.python), "--no-index", *again]
        return self._uv("pip", command, *common, *options, listing, wheels=wheels)

    def _drop_other_versions(self, fresh: Mapping[str, str]) -> None:
        """A repair may try many releases of torch, each of which unpacks to gigabytes."""
        if others := [
            n for n, version in fresh.items() if self._unpacked.get(n, version) != version
        ]:
            self._uv("cache", "clean", *others)
        self._unpacked.update(fresh)

    def _uv(self, *arguments: str | Path, wheels: Collection[Path] = ()) -> Outcome:
        options = ["--no-config", "--no-progress", "--offline", "--no-python-downloads"]
        options += ["--cache-dir", str(self.folder / "unpacked")]
        return self._run([find_uv_bin(), *options, *arguments], wheels)

    def _run(self, command: list[str | Path], wheels: Collection[Path]) -> Outcome:
        # uv starts the environment's Python, which runs the packages' .pth files.
        readable = [*self.needs, Path(find_uv_bin()), *{path.parents[1] for path in wheels}]
        return run_apart(command, self.folder, [self.folder], readable, _SECONDS)


class LastingEnv(VirtualEnv):
    """One that the user runs. Confining its installer would protect nothing, and forbid links."""

    is_lasting = True

    def __init__(self, folder: Path, prefix: Path, python: Path, base_python: Path) -> None:
        """`folder` is for the installer's own files, and may go afterwards."""
        self.folder = folder
        self.prefix = prefix
        self.python = python
        self._base_python = base_python.resolve()
        self._unpacked = {}

    def _run(self, command: list[str | Path], wheels: Collection[Path]) -> Outcome:
        return run_unconfined(command, self.folder, build_variables())


def name_and_version(wheel: Path) -> tuple[str, str]:
    name, version, _ = wheel.name.split("-", 2)
    return canonicalize_name(name), version
