"""A real Gitea on loopback."""

import base64
import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import requests

from support.programs import program

_SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = {page_size}
[actions]
ENABLED = false
"""
_PATIENCE_SECONDS = 300


class GiteaServer:
    user = "bot"
    page_size = 3

    def __init__(self):
        # Not under pytest's folder, which only its owner may enter.
        self._folder = Path(tempfile.mkdtemp(prefix="lockgen-gitea-"))
        self._process = None
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def api(self, method, path, json=None):
        reply = requests.request(
            method, self.api_url + path, json=json, auth=(self.user, self.token), timeout=120
        )
        assert reply.ok, f"{reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def new_repository(self, name):
        """The clone URL of an empty private repository, `bot/NAME`."""
        fields = {"name": name, "default_branch": "main", "private": True}
        return self.api("POST", "/user/repos", fields)["clone_url"]

    def wait_until(self, path, is_ready):
        """Gitea digests a push, and works out whether it can merge, in the background."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_ready(self.api("GET", path)):
            assert time.monotonic() < deadline, f"{path} never became ready"
            time.sleep(0.2)

    def wait_for_first_push(self, repo):
        """Until then, the list of pull requests is a 404."""
        self.wait_until(f"/repos/{repo}", lambda found: not found["empty"])

    @property
    def git_environment(self):
        """The variables with which a person's git can push."""
        login = base64.b64encode(f"{self.user}:{self.token}".encode()).decode()
        return {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{self.root}/.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
        }

    def _start(self):
        with socket.socket() as spare:
            spare.bind(("127.0.0.1", 0))
            port = spare.getsockname()[1]
        self.root = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.root}/api/v1"
        settings = self._folder / "app.ini"
        settings.write_text(_SETTINGS.format(port=port, page_size=self.page_size))
        binary, home = program("gitea", "1.25.*"), str(self._folder)
        variables = {"HOME": home, "GITEA_WORK_DIR": home, "PATH": os.environ["PATH"]}
        options = {"cwd": home, "env": variables}
        if os.geteuid() == 0:
            # Gitea refuses root, and nobody else can reach a binary under root's home.
            nobody = pwd.getpwnam("nobody")
            binary = shutil.copy(binary, self._folder)
            for path in (self._folder, settings):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        gitea = [binary, "-c", settings]

        def run(words):
            done = subprocess.run(
                [*gitea, *words.split()], capture_output=True, text=True, **options
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        run("migrate")
        run(
            f"admin user create --admin --username {self.user} --password {secrets.token_hex()} "
            "--email bot@example.invalid --must-change-password=false"
        )
        self.token = run(
            f"admin user generate-access-token -u {self.user} --raw "
            "--scopes write:repository,write:issue,write:user,write:organization"
        ).split()[-1]
        # The least that the manual asks for.
        self.narrow_token = run(
            f"admin user generate-access-token -u {self.user} --raw "
            "--token-name narrow --scopes write:repository"
        ).split()[-1]
        log = self._folder / "web.log"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [*gitea, "web"], stdout=output, stderr=output, **options
            )
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if requests.get(f"{self.root}/api/healthz", timeout=10).ok:
                    return
            time.sleep(0.2)
        raise AssertionError(f"Gitea did not start:\n{log.read_text()}")
