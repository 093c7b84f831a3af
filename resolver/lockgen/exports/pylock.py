"""A `pylock.toml`, the standard lock file of PEP 751."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import tomli_w
from packaging.pylock import is_valid_pylock_path

from lockgen.exports.export import Choices, Export
from lockgen.exports.origins import VARIABLE, from_image, locations
from lockgen.inputs.wishes import local_path
from lockgen.lockfile.directory import project_of
from lockgen.lockfile.record import Lock, Pin
from lockgen.values.errors import BadInput
from lockgen.values.releases import Artifact
from lockgen.values.text import listed

_SIGNATURE = re.compile(r"sig|token|credential|key|auth|secret|password", re.IGNORECASE)
_VCS = re.compile(r"(git|hg|bzr|svn)\+(.+)")


def pylock(lock: Lock, choices: Choices, files: Mapping[str, Sequence[Artifact]]) -> Export:
    """`files` are those of each pin from an index, with their addresses."""
    writer = _Writer(lock, choices)
    target = lock.target
    document = {
        "lock-version": "1.0",
        "environments": [
            f"sys_platform == 'linux' and platform_machine == '{target.architecture}'"
        ],
        "requires-python": f"=={target.python_minor}.*",
        "created-by": "lockgen",
        "packages": [
            writer.from_url(name, pin) if pin.url else writer.from_index(name, pin, files[name])
            for name, pin in lock.pins.items()
            if pin.origin != "image"
        ],
    }
    notes = []
    if fixed := from_image(lock):
        notes.append(f"left out {listed(fixed)}, which the image provides: install, do not sync")
    if writer.stripped:
        notes.append("logins and signatures were removed from URLs: the installer needs its own")
    if choices.output and not is_valid_pylock_path(choices.output):
        notes.append("installers only take a file named pylock.toml or pylock.NAME.toml")
    return Export(tomli_w.dumps(document), tuple(notes))


class _Writer:
    def __init__(self, lock: Lock, choices: Choices) -> None:
        self._project = project_of(choices.lock_dir, lock)
        self._folder = (choices.output.parent if choices.output else Path()).resolve()
        self._variables_in_paths = {
            name
            for location in locations(lock)
            for name in VARIABLE.findall(re.sub(r"^[\w+]+://[^/]*", "", location))
        }
        self.stripped = False

    def from_index(self, name: str, pin: Pin, files: Sequence[Artifact]) -> dict[str, Any]:
        package: dict[str, Any] = {"name": name, "version": pin.version}
        for file in files:
            hashes = {"sha256": pin.files[file.filename]}
            entry = {"name": file.filename, **self._place(name, file.url), "hashes": hashes}
            if file.is_wheel:
                package.setdefault("wheels", []).append(entry)
            elif "sdist" not in package or file.filename.endswith(".tar.gz"):
                package["sdist"] = entry
        return package

    def from_url(self, name: str, pin: Pin) -> dict[str, Any]:
        url, _, fragment = (pin.url or "").partition("#")
        options = dict(parse_qsl(fragment))
        within = {"subdirectory": options["subdirectory"]} if "subdirectory" in options else {}
        # The standard forbids a version for a source tree.
        if vcs := _VCS.fullmatch(url):
            repository, at, commit = vcs[2].rpartition("@")
            if not at or not re.fullmatch(r"\d+" if vcs[1] == "svn" else r"[0-9a-f]{40,}", commit):
                raise BadInput(f"{name} is locked to no commit, which pylock needs")
            place = self._place(name, repository)
            return {"name": name, "vcs": {"type": vcs[1], **place, "commit-id": commit, **within}}
        path = local_path(url)
        digest = next(iter(pin.files.values()), options.get("sha256"))
        if path and not digest and not (self._project / path).is_file():
            return {"name": name, "directory": self._place(name, url) | within}
        if not digest:
            raise BadInput(f"{name} is locked with no hash, which pylock needs")
        archive = {**self._place(name, url), "hashes": {"sha256": digest}, **within}
        return {
            "name": name,
            **({"version": pin.version} if pin.version else {}),
            "archive": archive,
        }

    def _place(self, name: str, location: str) -> dict[str, str]:
        if path := local_path(location):
            return {"path": Path(os.path.relpath(self._project / path, self._folder)).as_posix()}
        parts = urlsplit(location)
        is_ssh_user = "ssh" in parts.scheme and parts.password is None
        host = parts.netloc if is_ssh_user else parts.netloc.rpartition("@")[2]
        signed = any(_SIGNATURE.search(key) for key, _ in parse_qsl(parts.query))
        url = urlunsplit((parts.scheme, host, parts.path, "" if signed else parts.query, ""))
        self.stripped |= signed or host != parts.netloc
        filled_in = [
            variable
            for variable in sorted(self._variables_in_paths)
            if os.environ.get(variable) and os.environ[variable] in parts.path
        ]
        if needed := VARIABLE.findall(url) or filled_in:
            raise BadInput(
                f"the address of {name} holds the value of {listed(needed)}, which may be a secret",
                "pylock has no variables: install from requirements.txt",
            )
        return {"url": url}
