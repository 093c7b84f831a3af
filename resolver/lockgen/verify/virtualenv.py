"""A virtual environment that uv fills from wheels on disk, with no index and no shared cache."""

from collections.abc import Collection, Mapping
from pathlib import Path

from uv import find_uv_bin

from lockgen.model.errors import Inconclusive
from lockgen.system.process import Outcome
from lockgen.system.scratch import remove_tree
from lockgen.verify.build_isolation import run_apart

_SECONDS = 3600


class VirtualEnv:
    def __init__(self, folder: Path, base_python: Path) -> None:
        """It lives in `folder`, beside the unpacked wheels that it links to."""
        self.folder = folder
        self.prefix = folder / "env"
        self.python = self.prefix / "bin" / "python"
        self._base_python = base_python.resolve()
        self.needs = [folder, self._base_python.parents[1]]
        """What has to be readable for its Python to run."""
        self.renew()

    def renew(self) -> None:
        remove_tree(self.prefix)
        self.folder.mkdir(parents=True, exist_ok=True)
        made = self._uv("venv", "--no-project", "--python", self._base_python, self.prefix)
        if made.trouble:
            raise Inconclusive(
                f"cannot make an environment with {self._base_python}:\n{made.output}"
            )

    def sync(self, wheels: Mapping[str, Path], again: Collection[str] = ()) -> Outcome:
        """Afterwards it holds these and nothing else. Those in `again` are installed anew."""
        listing = self.folder / "requirements.txt"
        listing.write_text("".join(f"{path.as_uri()}\n" for path in wheels.values()), "utf-8")
        options = [f"--reinstall-package={name}" for name in again if name in wheels]
        options += ["--python", str(self.python), "--no-index", "--allow-empty-requirements"]
        return self._uv("pip", "sync", listing, *options, wheels=wheels.values())

    def install_with_its_pip(self, wheels: Collection[Path]) -> Outcome:
        options = ["--isolated", "--disable-pip-version-check", "--no-deps", "--no-index"]
        return self._run([self.python, "-m", "pip", "install", *options, *wheels], wheels)

    def _uv(self, *arguments: str | Path, wheels: Collection[Path] = ()) -> Outcome:
        options = ["--no-config", "--no-progress", "--offline", "--no-python-downloads"]
        options += ["--cache-dir", str(self.folder / "unpacked")]
        return self._run([find_uv_bin(), *options, *arguments], wheels)

    def _run(self, command: list[str | Path], wheels: Collection[Path]) -> Outcome:
        # uv starts the environment's Python, which runs the packages' .pth files.
        readable = [*self.needs, Path(find_uv_bin()), *{path.parents[1] for path in wheels}]
        return run_apart(command, self.folder, [self.folder], readable, _SECONDS)
