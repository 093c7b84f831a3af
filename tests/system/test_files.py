"""A bad disk, a damaged cache, and runs that overlap or are killed."""

import errno
import fcntl
import json
import resource
import subprocess
import sys

import pytest

from lockgen.system.files import replace_files
from support.upgrades import RIGHT, lock_then_release


@pytest.fixture
def locked(index, project):
    return lock_then_release(index, project)


def test_a_corrupt_cache(project, locked, tmp_path):
    for number, path in enumerate(p for p in (tmp_path / "cache").rglob("*") if p.is_file()):
        stored = path.read_bytes()
        path.write_bytes(stored[:-3] if number % 2 else stored.replace(b"1.0", b"9.0"))
    assert "not in the cache" in project.run("--offline", code=3).stderr
    project.run("-U")
    assert project.pins() == RIGHT


@pytest.mark.parametrize("room", [0, 2000])
def test_a_full_disk(project, locked, room):
    done = subprocess.run(
        [sys.executable, "-m", "lockgen", "-U"],
        cwd=project.folder,
        # A cut-off .pyc would break every later run.
        env=project.environment | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "cannot write to lockfiles/linux" in done.stderr) == (3, True)
    assert project.files() == locked


def test_a_file_system_with_no_locks(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)
    replace_files(tmp_path / "lock", {"a.txt": "a", "b.txt": "b"})
    assert [path.read_text() for path in sorted(tmp_path.glob("*/*"))] == ["a", "b"]


@pytest.mark.slow
def test_runs_at_once(project, locked):
    for running in [project.start("-U") for _ in range(4)]:
        output = running.communicate()[0]
        assert running.returncode == 0, output
    assert project.pins() == RIGHT
    project.run("--check")


KILLED_AT = """
import os, sys
from lockgen.cli.main import main
countdown = int(sys.argv.pop())
def kill_in_time(event, arguments):
    global countdown
    if event in ("open", "os.rename", "os.remove", "os.link", "os.rmdir", "ctypes.call_function"):
        countdown -= "lockfiles" in str(arguments) or event == "ctypes.call_function"
        if countdown == 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(kill_in_time)
main()
"""


@pytest.mark.slow
def test_a_kill_at_any_point_leaves_one_whole_lock(project, locked):
    project.write("lockfiles/linux/NOTES", "mine")
    old = project.files()
    project.run("-U")
    new, seen = project.files(), []
    for step in range(1, 60):
        for name, content in old.items():
            project.write(f"lockfiles/linux/{name}", content)
        code = project.call(sys.executable, "-c", KILLED_AT, "-U", step, code=None).code
        seen.append(project.files())
        assert seen[-1] in (old, new), f"killed at step {step}"
        if code == 0:
            break
    assert (seen[0], seen[-1]) == (old, new)
    assert [path.name for path in (project.folder / "lockfiles").iterdir()] == ["linux"]


def test_a_damaged_or_newer_record_is_refused_by_line(project, locked):
    record = project.read("lockfiles/linux/lockgen.json")
    project.write("lockfiles/linux/lockgen.json", record.replace("\n", "\n<<<<<<< HEAD\n", 1))
    assert "lockgen.json:2: not valid JSON" in project.run(code=2).stderr
    project.write("lockfiles/linux/lockgen.json", json.dumps({"format": 2}))
    assert "from a newer lockgen" in project.run(code=2).stderr
