"""Packs that are named by a git URL."""

import base64
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.packs import fresh_clone

PASSWORD = "hunter2-of-the-pack"


def test_the_lock_keeps_its_commit_until_it_is_upgraded(pack, project):
    first = pack.forbid("three", "app", "lib>=3")
    assert f"Pack: {pack.url} at {first[:12]}" in project.lock("app", "--rules", pack.url).stdout
    assert project.record()["packs"] == [{"location": pack.url, "commit": first}]
    before = project.files()

    second = pack.forbid("two", "app", "lib==2.0")
    project.run()
    assert project.files() == before
    fresh_clone(project).run("--check")
    assert "\ntwo " not in project.run("rules", "list").stdout
    assert "three" in project.run("why", "lib").stdout

    assert f"at {second[:12]}, from {first[:12]}" in project.run("-U").stdout
    assert project.pins()["lib"] == "1.0"


def test_the_rules_can_be_upgraded_alone(index, pack, project):
    project.lock("app\nhelper", "--rules", pack.url)
    index.add("helper 2.0")
    pack.forbid("three", "app", "lib>=3")
    project.run("--upgrade-rules")
    assert project.pins() == {"app": "1.0", "helper": "1.0", "lib": "2.0"}


def test_a_changed_setting_makes_the_lock_stale(pack, project):
    project.lock("app")
    assert "packs" not in project.record()
    project.write("pyproject.toml", f'[tool.lockgen]\nrules = ["{pack.url}"]')
    assert "the packs have changed" in project.run("--check", code=1).stdout
    project.run()
    project.write("pyproject.toml", "")
    assert "is no longer used" in project.run().stdout
    assert "packs" not in project.record()


def test_a_branch_a_tag_a_commit_and_a_folder(pack, project):
    pack.git("checkout", "-qb", "team/next")
    commit = pack.forbid("three", "app", "lib>=3", within="ml")
    pack.git("tag", "-am", "One", "v1")
    pack.forbid("two", "app", "lib==2.0", within="ml")
    pack.git("checkout", "-q", "main")
    for reference, version in {"v1": "2.0", "team/next": "1.0", commit[:8]: "2.0"}.items():
        project.lock("app", "-U", "--rules", f"git+{pack.url}@{reference}#subdirectory=ml")
        assert project.pins()["lib"] == version
    assert project.record()["packs"][0]["commit"] == commit
    assert "holds no rules" in project.run("--rules", f"{pack.url}@v1").stderr


@pytest.mark.parametrize(
    ("location", "complaint"),
    [
        ("{url}@nowhere", "has no branch, tag or commit nowhere"),
        ("{url}#subdirectory=nowhere", "has no folder nowhere"),
        ("{url}#subdirectory=../up", "only a folder within the repository"),
        ("{url}@--upload-pack=false", "is not a branch, tag or commit"),
        ("{url}@main:other", "is not a branch, tag or commit"),
        ("--upload-pack=false", "not a folder of rules"),
        ("ssh://-v/rules", "is not an https, ssh, git or file URL"),
        ("-v@localhost:rules", "is not an https, ssh, git or file URL"),
        ("ftp://localhost/rules", "is not an https, ssh, git or file URL"),
    ],
)
def test_a_bad_location(pack, project, location, complaint):
    flag = f"--rules={location.format(url=pack.url)}"
    assert complaint in project.lock("app", flag, code=2).stderr
    assert not (project.folder / "lockfiles").exists()


@pytest.mark.parametrize("address", ["git@localhost:{}", "ssh://git@localhost{}"])
def test_ssh(pack, project, address):
    pack.forbid("three", "app", "lib>=3")
    # In place of ssh, this runs the command that it was to run on the host.
    ssh = project.write("../ssh", '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o700)
    location = f"{address.format(pack.folder)}@main"
    project.lock("app", "--rules", location, GIT_SSH=str(ssh))
    assert (project.pins()["lib"], project.record()["packs"][0]["location"]) == ("2.0", location)


class _WithALogin(SimpleHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] == f"Basic {login}":
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def served(pack):
    """The pack's address on a web server that asks for a login, without the scheme."""
    pack.forbid("three", "app", "lib>=3")
    pack.git("update-server-info")
    pack.environment |= {"GIT_CONFIG_GLOBAL": "/dev/null", "no_proxy": "127.0.0.1"}
    handler = partial(_WithALogin, directory=pack.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/.git"
        server.shutdown()


def test_a_login_is_neither_stored_nor_shown(served, project, tmp_path):
    wrong = project.lock("app", "-v", "--rules", f"http://me:x{PASSWORD}@{served}", code=3)
    url = f"http://me:{PASSWORD}@{served}@main"
    assert PASSWORD not in wrong.text + project.lock("app", "-v", "--rules", url).text
    assert project.pins()["lib"] == "2.0"
    assert project.record()["packs"][0]["location"] == f"http://{served}@main"
    for path in (*project.folder.rglob("*"), *(tmp_path / "cache").rglob("*")):
        assert not (path.is_file() and PASSWORD.encode() in path.read_bytes()), path

    clone = fresh_clone(project)
    assert "cannot reach the pack" in clone.run("--check", code=3).stderr
    clone.run("--check", LOCKGEN_RULES=url)


def test_a_login_in_a_variable_is_needed_only_to_fetch(served, project):
    url = f"http://me:${{PACK_TOKEN}}@{served}"
    assert "PACK_TOKEN is not set" in project.lock("app", "--rules", url, code=3).stderr
    project.lock("app", "--rules", url, PACK_TOKEN=PASSWORD)
    assert project.record()["packs"][0]["location"] == url
    project.run("--check")


def test_an_unreachable_pack_is_read_from_the_cache(pack, project, tmp_path):
    pack.forbid("three", "app", "lib>=3")
    project.lock("app", "--rules", pack.url)
    before, clone = project.files(), fresh_clone(project)
    assert "is not in the cache" in clone.run("--check", "--offline", code=3).stderr
    shutil.rmtree(pack.folder)
    assert "cannot reach the pack" in clone.run(code=3).stderr
    project.run("--check", "--offline")
    project.run("-U", "--offline")
    assert "the lock keeps commit" in project.run("-U").stderr
    assert project.files() == clone.files() == before

    # Half a pack is no pack.
    next((tmp_path / "cache/v1/packs").rglob("rule.toml")).unlink()
    assert "is not in the cache" in project.run("-U", "--offline", code=3).stderr


def test_a_rewritten_history(pack, project):
    pack.forbid("three", "app", "lib>=3")
    project.lock("app", "--rules", pack.url)
    pack.commit("--amend", "-m", "Other work")
    pack.git("reflog", "expire", "--expire=now", "--all")
    pack.git("gc", "-q", "--prune=now")
    project.run("--check")
    clone = fresh_clone(project)
    assert "`lockgen --upgrade-rules`" in clone.run("--check", code=3).stderr
    clone.run("--upgrade-rules")
    assert clone.pins() == project.pins()


def test_several_processes_fetch_at_once(pack, project):
    pack.forbid("three", "app", "lib>=3")
    for running in [project.start("rules", "show", "three", "--rules", pack.url) for _ in range(3)]:
        assert "It breaks." in running.communicate()[0]
    assert (
        "It breaks." in project.run("rules", "show", "three", "--rules", pack.url, "--offline").text
    )


def test_a_further_lock_starts_from_the_same_commit(pack, project):
    project.write("pyproject.toml", f'[tool.lockgen]\nrules = ["{pack.url}"]')
    project.lock("app")
    pack.forbid("three", "app", "lib>=3")
    project.run("--target", "macos")
    assert project.record("macos")["packs"] == project.record()["packs"]


def test_commands_without_a_lock_see_the_projects_packs(pack, project):
    pack.forbid("three", "app", "lib>=3", extra='signature = ["it snapped"]')
    project.lock("app", "--rules", pack.url)
    shutil.rmtree(pack.folder)
    project.write("freeze.txt", "app==1.0\nlib==3.0")
    assert "It breaks." in project.run("check", "--rules-only", "freeze.txt", code=1).stdout
    assert project.run("diagnose", input="OSError: it snapped").stdout.startswith("three: ")
    assert "It breaks." in project.run("rules", "show", "three").stdout
