"""The login for an address, from the places where pip, uv and Poetry keep theirs."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import msgspec
from requests.utils import get_netrc_auth

from lockgen.model.secrets import without_login
from lockgen.system.documents import Document
from lockgen.system.locations import origin, user_folder
from lockgen.system.once import Once

_KEYRING_SECONDS = 60


class Login(NamedTuple):
    username: str
    password: str
    """Empty where the user name is a token, or the password is in a keyring."""


class _Stored(msgspec.Struct):
    service: str = ""
    username: str = ""
    password: str = ""


class Logins:
    def __init__(
        self, urls: Sequence[str], names: Mapping[str, str], added: Collection[str]
    ) -> None:
        """`names` gives an index's URL by its name. `added` are all but the default index."""
        self._urls = urls
        self._names = names
        self._added = added
        self._netrc: Once[object, tuple[str, str] | None] = Once()
        self._keyring: Once[str, Login | None] = Once()
        self._from_keyring: dict[str, Login] = {}

    def find(self, url: str) -> Login | None:
        """A login goes only to its own host, and there to the index whose path is nearest."""
        known = self._known | self._from_keyring
        nearest = _nearest(url, known)
        if nearest and known[nearest].password:
            return known[nearest]
        if netrc := self._netrc.get(origin(url), lambda: get_netrc_auth(url)):
            return Login(*netrc)
        return known[nearest] if nearest else None

    def find_after(self, status: int, url: str) -> Login | None:
        """Another login to try. A keyring is slow and may prompt, so it is asked last and once."""
        index = _nearest(url, map(without_login, self._urls))
        # Some private indexes say 404 to a guest.
        is_refused = status in (401, 403) or (status == 404 and index in self._added)
        if index is None or not is_refused:
            return None
        login = self._keyring.get(index, lambda: self._ask_keyring(index))
        if login:
            self._from_keyring[index] = login
        return login

    @cached_property
    def _known(self) -> dict[str, Login]:
        """By the address that each is for. Later sources win."""
        known = dict(_in_uvs_store())
        for name, url in self._names.items():
            if login := _by_name(name):
                known[url] = login
        for url in self._urls:
            parts, index = urlsplit(url), without_login(url)
            if parts.password or (parts.username and index not in known):
                known[index] = Login(unquote(parts.username or ""), unquote(parts.password or ""))
        return known

    def _ask_keyring(self, index: str) -> Login | None:
        login = self._known.get(index)
        if login and login.password:
            return None
        poetry = [f"poetry-repository-{n}" for n, url in self._names.items() if url == index]
        for service in (index, urlsplit(index).netloc, *poetry):
            if login and (password := _keyring("get", service, login.username)):
                return Login(login.username, password[0])
            if not login and len(both := _keyring("get", service, "--mode", "creds")) == 2:
                return Login(*both)
        return None


def _nearest(url: str, candidates: Iterable[str]) -> str | None:
    def shared_folders(candidate: str) -> tuple[int, bool]:
        own, theirs = (urlsplit(each).path.rstrip("/").split("/") for each in (url, candidate))
        shared = len(list(takewhile(bool, map(str.__eq__, own, theirs))))
        return shared, shared == len(theirs)

    at_the_host = [each for each in candidates if origin(each) == origin(url)]
    return max(at_the_host, key=shared_folders, default=None)


def _by_name(name: str) -> Login | None:
    key = re.sub(r"[^A-Z0-9]", "_", name.upper())
    stored = _in_poetrys_store(name)
    for prefix in (f"UV_INDEX_{key}", f"POETRY_HTTP_BASIC_{key}"):
        username = os.environ.get(f"{prefix}_USERNAME")
        password = os.environ.get(f"{prefix}_PASSWORD")
        if username or password:
            return Login(username or stored.username, password or stored.password)
    return Login(stored.username, stored.password) if stored.username or stored.password else None


def _in_poetrys_store(name: str) -> _Stored:
    folders = [
        os.environ.get("POETRY_CONFIG_DIR"),
        user_folder("XDG_CONFIG_HOME") / "pypoetry",
        Path.home() / "Library/Application Support/pypoetry",
    ]
    for path in (Path(folder, "auth.toml") for folder in folders if folder):
        if path.is_file():
            document = Document(path)
            logins = document.convert(document.data.get("http-basic", {}), dict[str, _Stored])
            return logins.get(name, _Stored())
    return _Stored()


def _in_uvs_store() -> Iterator[tuple[str, Login]]:
    folder = os.environ.get("UV_CREDENTIALS_DIR") or user_folder("XDG_DATA_HOME") / "uv/credentials"
    if (path := Path(folder, "credentials.toml")).is_file():
        document = Document(path)
        for each in document.convert(document.data.get("credential", []), list[_Stored]):
            if each.password:
                yield each.service, Login(each.username, each.password)


def _keyring(*arguments: str) -> list[str]:
    """The user's own command comes first, since a cloud's backend is installed beside it."""
    program = shutil.which("keyring")
    command = [program] if program else [sys.executable, "-P", "-m", "keyring"]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [*command, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_KEYRING_SECONDS,
            check=True,
        ).stdout.splitlines()
    return []
