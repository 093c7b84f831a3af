"""Verification, with real environments and real subprocesses."""

import runpy

import pytest

from support.distributions import core_metadata, wheel

LOCK = "lockfiles/linux"


@pytest.fixture
def app(index):
    index.add("app 1.0", "lib")
    index.add("lib 1.0")
    return index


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
