"""A virtual environment that uv brings in line with one lock after another."""

import math
import os
import re
from collections.abc import Collection
from datetime import date, timedelta
from pathlib import Path

import msgspec
import tomli_w
from packaging.version import Version
from uv import find_uv_bin

from lockgen.index.access import IndexAccess
from lockgen.lockfile.pip_files import built_last, format_options, requirement_line
from lockgen.lockfile.record import Lock, Pin
from lockgen.model.errors import BadInput, Inconclusive
from lockgen.system.locations import expand_variables
from lockgen.system.process import Outcome, run, scrubbed_environment
from lockgen.targets.interpreter import Interpreter

_INSTALL_SECONDS = 3600
_BUILD_TOOLS = ("cython", "numpy", "setuptools", "torch", "wheel")
_FOR_INSTALLING = (
    r"HOME|NETRC|XDG_CACHE_HOME|(?i:(https?|all|no)_proxy)|GIT_SSL_CAINFO"
    r"|UV_(CACHE_DIR|LINK_MODE|HTTP_TIMEOUT|NATIVE_TLS|SYSTEM_CERTS)"
    r"|CC|CXX|C(XX|PP)?FLAGS|LDFLAGS|MAX_JOBS|TORCH_CUDA_ARCH_LIST|FORCE_CUDA|"
    r"(CARGO|RUSTUP)_HOME|CARGO_NET_OFFLINE"
)
_NOT_THE_LOCKS_FAULT = re.compile(
    r"Failed to fetch|error sending request|Request failed after|connectivity is disabled"
    r"|network was disabled|No space left on device|401 Unauthorized|403 Forbidden|timed out"
    r"|HTTP status (server|client) error|error decoding response body|package registry"
)


def stand_ins(lock: Lock) -> dict[str, str]:
    """For each of the image's own builds, the index's release that runs in its place."""
    held = {name: Version(pin.label) for name, pin in lock.pins.items() if pin.origin == "image"}
    return {name: v.base_version if v.local else v.public for name, v in held.items()}


def needs_its_own_pip(lock: Lock) -> bool:
    """uv refuses malformed metadata, as pip does from 24.1, so a lock may carry an older pip."""
    pip = lock.versions().get("pip")
    return bool(pip and pip < Version("24.1") and built_last(lock))


class Environment:
    def __init__(self, root: Path, scratch: Path, base_python: Path, access: IndexAccess) -> None:
        self.python = scratch / "env" / "bin" / "python"
        self._root = root
        self._scratch = scratch
        self._access = access
        self._network = access.network.uv_variables(scratch)
        self._stand_in_lines: dict[str, list[str]] = {}
        self._base_python = base_python
        self._seconds: float = _INSTALL_SECONDS
        self._settings = scratch / "uv.toml"
        self._settings.touch()
        self.renew()

    def renew(self) -> None:
        folder, self._seconds = self._scratch / "env", _INSTALL_SECONDS
        made = self._uv("venv", "--clear", "--no-project", "--python", self._base_python, folder)
        if made.trouble:
            raise Inconclusive(
                f"cannot make an environment with {self._base_python}:\n{made.output}"
            )

    def install(
        self, lock: Lock, again: Collection[str] = (), seconds: float = math.inf
    ) -> Outcome:
        """Afterwards it holds the lock and nothing else. uv checks every hash.

        `again` names packages to install anew even if they stay.
        """
        self._seconds = min(seconds, _INSTALL_SECONDS)
        options = [f"--reinstall-package={name}" for name in again if name in lock.pins]
        self._settings.write_text(_build_settings(lock), encoding="utf-8")
        if not (later := built_last(lock)):
            return self._sync(lock, *options)
        first = self._sync(lock, *options, without=later)
        if first.trouble:
            return first
        if needs_its_own_pip(lock):
            return self._install_with_pip(lock, later)
        return self._sync(lock, "--no-build-isolation")

    def _install_with_pip(self, lock: Lock, names: Collection[str]) -> Outcome:
        pins = {name: self._located(name, lock.pins[name], lock) for name in names}
        listing = self._listing([requirement_line(n, pin, hashed=True) for n, pin in pins.items()])
        access, variables = self._access, scrubbed_environment(_FOR_INSTALLING)
        variables |= {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": " ".join(access.indexes[-1:]),
            "PIP_FIND_LINKS": " ".join(access.find_links),
            "PIP_NO_INDEX": str(access.offline or not access.indexes),
            "PIP_CERT": access.network.bundle or "",
        }
        options = ["--no-deps", "--no-build-isolation", "--no-cache-dir", "-r", str(listing)]
        pip = [str(self.python), "-m", "pip", "--disable-pip-version-check"]
        return run(
            [*pip, "install", *options], self._root, variables | self._network, self._seconds
        )

    def _listing(self, lines: list[str]) -> Path:
        listing = self._scratch / "requirements.txt"
        try:
            listing.write_text(expand_variables("\n".join([*lines, ""])), encoding="utf-8")
        except ValueError as error:
            raise BadInput(f"a URL in the lock cannot be filled in: {error}") from error
        return listing

    def _sync(self, lock: Lock, *options: str, without: Collection[str] = ()) -> Outcome:
        lines = format_options(lock.indexes)
        for name, pin in lock.pins.items():
            if pin.origin != "image" and name not in without:
                lines.append(requirement_line(name, self._located(name, pin, lock), hashed=True))
        lines += self._stand_ins_with_libraries(lock)
        listing = self._listing(lines)
        outcome = self._pip(
            "sync", listing, "--allow-empty-requirements", *options, *self._date_limit(lock)
        )
        build_failed = re.search(
            r"build backend returned an error|Call to `.*` failed", outcome.output
        )
        if outcome.trouble and not build_failed and _NOT_THE_LOCKS_FAULT.search(outcome.output):
            raise Inconclusive(f"could not get the packages:\n{outcome.output.strip()[-1500:]}")
        return outcome

    def _located(self, name: str, pin: Pin, lock: Lock) -> Pin:
        """uv chooses between indexes in its own way, so it is told the very file."""
        if pin.url:
            address, mark, fragment = pin.url.partition("#")
            url = self._access.full_urls.get(address, address) + mark + fragment
        elif self._access.locked_url and pin.files:
            rank = Interpreter(lock.target).wheel_rank
            wheels = [each for each in pin.files if each.endswith(".whl")]
            best = min(wheels, key=lambda each: rank(each) or 0) if wheels else min(pin.files)
            url = self._access.locked_url(name, Version(pin.label), best, pin.files[best])
            # uv refuses a URL that comes with the hashes of other files.
            pin = msgspec.structs.replace(pin, files={best: pin.files[best]})
        else:
            return pin
        return msgspec.structs.replace(pin, url=url)

    def _stand_ins_with_libraries(self, lock: Lock) -> list[str]:
        """The index's torch needs the CUDA wheels that the image's torch does without."""
        wanted = "".join(f"{name}=={version}\n" for name, version in stand_ins(lock).items())
        if wanted and wanted not in self._stand_in_lines:
            asked, answer = self._scratch / "stand-ins.in", self._scratch / "stand-ins.txt"
            asked.write_text(wanted, encoding="utf-8")
            outcome = self._pip("compile", asked, "-o", answer, "--no-header", "--no-annotate")
            if outcome.trouble:
                raise Inconclusive(
                    f"the index has no stand-in for the image's own builds:\n{outcome.output}",
                    "verify inside the image, with --here or a job from `lockgen export`",
                )
            self._stand_in_lines[wanted] = answer.read_text(encoding="utf-8").splitlines()
        locked = {name for name, pin in lock.pins.items() if pin.origin != "image"}
        lines = self._stand_in_lines.get(wanted, [])
        return [line for line in lines if line.partition("==")[0] not in locked]

    def _date_limit(self, lock: Lock) -> list[str]:
        """A lock as of some day also gets that day's build tools, where the index has dates."""
        as_of, access = lock.settings.as_of, self._access
        dated = len(access.indexes) == 1 and not access.find_links and not stand_ins(lock)
        if as_of and dated and any(pin.built_from_source for pin in lock.pins.values()):
            return ["--exclude-newer", f"{as_of + timedelta(days=1)}T00:00:00Z"]
        return []

    def _pip(self, *arguments: str | Path) -> Outcome:
        options = ["--python", str(self.python), "--index-strategy", "unsafe-best-match"]
        options += [] if self._access.indexes else ["--no-index"]
        return self._uv("pip", *arguments, *options)

    def _uv(self, *arguments: str | Path) -> Outcome:
        access = self._access
        variables = scrubbed_environment(_FOR_INSTALLING) | {"UV_PYTHON_DOWNLOADS": "never"}
        # Addresses can hold passwords, which an argument list would show to every user.
        addresses = {
            "UV_INDEX": " ".join(access.indexes[:-1]),
            "UV_DEFAULT_INDEX": " ".join(access.indexes[-1:]),
            "UV_FIND_LINKS": ",".join(access.find_links),
            "UV_OFFLINE": "1" if access.offline else "",
            **self._network,
        }
        variables |= {name: value for name, value in addresses.items() if value}
        command = [find_uv_bin(), "--config-file", self._settings, "--no-progress", *arguments]
        return run(command, self._root, variables, self._seconds)


def _build_settings(lock: Lock) -> str:
    """uv keeps a wheel that it has built, which would hide that today's tools cannot build it.

    Its cache tells builds apart by their variables, so one names the tools.
    """
    week = "{}-{}".format(*date.today().isocalendar())
    tools = [f"{n}=={pin.version}" for n, pin in lock.pins.items() if n in _BUILD_TOOLS]
    variables = {
        name: {
            "LOCKGEN_BUILD": " ".join(tools)
            if pin.no_build_isolation
            else str(lock.settings.as_of or week)
        }
        for name, pin in lock.pins.items()
        if pin.built_from_source
    }
    return tomli_w.dumps({"extra-build-variables": variables} if variables else {})
