"""Verification, with real environments and real subprocesses."""

import os
import runpy
import signal
import time
from pathlib import Path

import pytest

from support.distributions import core_metadata, wheel

LOCK = "lockfiles/linux"


@pytest.fixture
def app(index):
    index.add("app 1.0", "lib")
    index.add("lib 1.0")
    return index


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "State:\tZ" not in status.read_text()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_evidence_climbs_and_any_change_voids_it(app, project):
    assert "No GPU ran" in project.lock("app", "--verify").stdout
    assert project.record()["evidence"]["level"] == "imported"
    project.run("verify", "--probe", project.write("probe.py", "import lib"), LOCK)
    project.run()
    assert project.record()["evidence"]["level"] == "probed"
    assert project.record()["evidence"]["probe"] == "probe.py"
    app.add("lib 2.0")
    project.run("-U")
    assert project.record()["evidence"]["level"] == "resolved"


def test_a_failure_shows_step_error_and_rule_and_keeps_the_lock(app, project):
    project.lock("app")
    before = project.files()
    app.add("app 2.0", code="raise RuntimeError('ABI 7 expected')")
    project.rule("abi", "app>=2", extra="signature = ['ABI \\d expected']")
    error = project.run("-U", "--no-rules", "--verify", code=1).stderr
    assert "failed at the import step" in error
    assert "RuntimeError: ABI 7 expected" in error
    assert "rule abi matches" in error
    assert project.files() == before


def test_the_module_is_found_whatever_the_distribution_is_called(index, project):
    files = {"space/real/__init__.py": "raise ValueError('found')", "space/real/more.py": ""}
    index.add("dist-name 1.0", files=files, module="_private")
    assert "`import space.real`" in project.lock("dist-name", "--verify", code=1).stderr


def test_a_segfault(index, project):
    index.add("app 1.0", code="import ctypes; ctypes.string_at(0)")
    assert "crashed with SIGSEGV" in project.lock("app", "--verify", code=1).stderr


def test_a_wrong_hash(app, project):
    project.lock("app")
    name, swapped = wheel("lib", "1.0", core_metadata("lib", "1.0"), code="# other bytes")
    app.files[name] = swapped
    assert "does not have its locked hash" in project.run("verify", LOCK, code=1).stderr


def test_an_edited_file_is_not_what_the_evidence_would_be_about(app, project):
    project.lock("app")
    edited = project.read(f"{LOCK}/requirements.txt").replace("sha256:", "sha256:0", 1)
    project.write(f"{LOCK}/requirements.txt", edited)
    assert "does not match lockgen.json" in project.run("verify", LOCK, code=1).stderr


def test_an_inconsistent_environment(app, project):
    error = project.lock("app", "--declare", "app:", "--verify", code=1).stderr
    assert "app 1.0 needs lib, but it is not installed" in error


def test_a_lost_index_is_not_a_failed_lock(app, project):
    project.lock("app")
    app.interfere = lambda request: request.reply(401)
    project.run("verify", LOCK, code=3)


STUCK = """
import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
open("pids.tmp", "w").write(f"{os.getpid()} {child.pid}")
os.rename("pids.tmp", "pids")
def wait_for_the_first_step(): time.sleep(600)
wait_for_the_first_step()
"""


@pytest.mark.slow
def test_a_hang_shows_the_stack_and_leaves_no_process(app, project):
    probe = project.write("probe.py", STUCK)
    error = project.lock("app", "--probe", probe, "--time-limit", "5", code=1).stderr
    assert "hung: it was stopped after 5 s" in error
    assert "in wait_for_the_first_step" in error
    wait_until(lambda: not any(map(is_running, project.read("pids").split())))


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_no_process_and_no_file(app, project, tmp_path, number):
    project.lock("app")
    before = project.files()
    running = project.start("--probe", project.write("probe.py", STUCK))
    wait_until((project.folder / "pids").exists)
    running.send_signal(number)
    assert "Traceback" not in running.communicate()[0]
    assert running.returncode == 130
    wait_until(lambda: not any(map(is_running, project.read("pids").split())))
    assert project.files() == before
    assert os.listdir(tmp_path / "cache" / "environments") == []


def test_children_see_no_secrets(app, project):
    probe = project.write("probe.py", "import os; open('seen', 'w').write(str(os.environ))")
    secrets = {"GITHUB_TOKEN": "s3cret", "HF_TOKEN": "s3cret", "ANYTHING": "s3cret"}
    project.lock("app", "--probe", probe, DATA="wanted", LOCKGEN_PASS_ENV="DATA", **secrets)
    assert "s3cret" not in project.read("seen")
    assert "wanted" in project.read("seen")


@pytest.mark.slow
def test_here_reports_drift(app, project):
    project.lock("app")
    python = project.virtualenv()
    app.add("lib 2.0")
    project.pip(python, "install", "app")
    active = {"VIRTUAL_ENV": str(project.folder / "env")}
    error = project.run("verify", "--here", LOCK, code=1, **active).stderr
    assert "lib is 2.0; the lock has 1.0" in error
    project.pip(python, "install", "-r", f"{LOCK}/requirements.txt")
    project.run("verify", "--interpreter", python, LOCK)
    assert project.record()["evidence"]["where"] == "existing environment"


def test_the_index_build_stands_in_for_the_images(index, project):
    index.add("engine 1.0", "nvidia-blas", code="import nvidia_blas")
    index.add("nvidia-blas 1.0")
    project.write("image.toml", '[fixed]\nengine = "1.0+cu113"')
    result = project.lock("engine", "--verify", target="image.toml")
    assert "engine 1.0 stood in" in result.stdout
    assert project.pins("image") == {"engine": "1.0+cu113"}


def test_require_gpu(app, project):
    project.lock("app", "--gpu", "T4")
    assert "no GPU" in project.run("verify", "--require-gpu", LOCK, code=1, PATH="").stderr


@pytest.mark.parametrize(
    ("code", "advisory", "trainer", "resume"),
    [
        (None, False, True, True),
        (None, True, True, False),
        ("import transformers; Trainer().train(resume_from_checkpoint=True)", False, True, True),
        ("import transformers; Trainer().train()", False, True, False),
        ("import lightning; lightning.Trainer()", False, False, False),
    ],
)
def test_the_smoke_train_follows_the_users_code(app, project, code, advisory, trainer, resume):
    if advisory:
        project.rule("resuming", "app", extra='uses = ["resume_from_checkpoint"]')
    project.lock("app", *(["--code", project.write("train.py", code)] if code else []))
    facts = runpy.run_path(project.folder / LOCK / "smoke_train.py")["LOCK"]
    assert (facts["trainer"], facts["resume"]) == (trainer, resume)


def test_a_long_message_does_not_push_its_own_start_out_of_view(project, index):
    index.add("lib 1", code="raise ImportError('gone since 1.2' + '\\nadvice' * 40)")
    assert "ImportError: gone since 1.2" in project.lock("lib", "--verify", code=1).stderr
