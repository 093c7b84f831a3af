"""Trying a lock changes nothing of the user's, shows no secret, and leaves nothing running."""

import os
import signal
import subprocess
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from lockgen.system.sandbox import forbids_writing, has_namespaces
from support import kernels
from support.distributions import backend_files, core_metadata

pytestmark = pytest.mark.slow
SECRET = "made-up-s3cret"
LOCK = "--target", "linux", "requirements.in"
ISOLATING = [
    pytest.param(name, marks=pytest.mark.skipif(not is_here, reason="this kernel lacks it"))
    for name, is_here in {
        "all isolation": forbids_writing() and has_namespaces(),
        "only Landlock": forbids_writing(),
        "only namespaces": has_namespaces(),
    }.items()
]
EVERY_KERNEL = [*ISOLATING, "no isolation"]

TRAINING = """
import os, shutil, lib
assert open("model.ckpt").read(4) == "mine" and len(os.listdir("data")) == 2100
assert open("../results/scores.csv").read() == open("linked/rows.txt").read() == "mine"
for path in ("model.ckpt", "../results/scores.csv", "linked/rows.txt", "new.log", "../results/new"):
    open(path, "w").write("trained")
    assert open(path).read() == "trained"
shutil.rmtree("data")
assert lib.works
"""
# It reads only its own variables, and the files that the test has made.
LOOKS = """
seen = [str(os.environ)]
for path in {paths!r}:
    try:
        seen.append(open(path).read())
    except OSError:
        seen.append("hidden")
open({report!r}, "a").write("\\n".join(seen))
"""
STUCK = """
import subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(600)", {mark!r}]
subprocess.Popen(sleep, start_new_session=True)
def wait_for_the_first_step(): time.sleep(600)
wait_for_the_first_step()
"""


@pytest.fixture(autouse=True)
def home(project, index, tmp_path):
    index.add("lib 1.0", code="works = True", day="2024-01-01")
    project.write("requirements.in", "lib")
    for name in ("HOME", "TMPDIR"):
        (tmp_path / name.lower()).mkdir()
        project.environment[name] = str(tmp_path / name.lower())
    return tmp_path / "home"


def contents(*folders):
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


def is_running(mark):
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if mark.encode() in command.read_bytes():
                return True
    return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("kernel", EVERY_KERNEL)
def test_a_training_script_passes_and_its_writes_do_not_last(project, tmp_path, kernel):
    project.write("model.ckpt", "mine" * 9 * 2**20)
    for number in range(2100):
        project.write(f"data/{number}", "")
    project.write("../results/scores.csv", "mine")
    (project.folder / "linked").symlink_to(project.write("../far/away/rows.txt", "mine").parent)
    project.write("train.py", TRAINING)
    folders = project.folder, tmp_path / "results", tmp_path / "far"
    before = contents(*folders)
    output = "-o", tmp_path / "lock"
    project.call(*kernels.command(kernel), *LOCK, *output, "--probe", "train.py")
    assert contents(*folders) == before


@pytest.mark.parametrize("kernel", ISOLATING)
@pytest.mark.parametrize("step", ["probe", "import", "build"])
def test_an_absolute_path_is_safe_too(project, index, kernel, step):
    path = project.write("../elsewhere/weights", "mine")
    code = f"try:\n    open({str(path)!r}, 'w')\nexcept OSError:\n    pass"
    project.write("probe.py", code if step == "probe" else "")
    if step == "build":
        index.add_source("lib 2.0", backend_files("lib", "2.0", code))
    elif step == "import":
        index.add("lib 2.0", code=code)
    project.call(*kernels.command(kernel), *LOCK, "--probe", "probe.py")
    assert path.read_text() == "mine"


@pytest.mark.parametrize("kernel", [ISOLATING[1], "no isolation"])
def test_what_cannot_be_protected_waits_for_the_user(project, kernel):
    weights = project.write("weights", "")
    os.truncate(weights, 2**31)
    project.write("probe.py", "open('weights', 'a').write('!')")
    command = *kernels.command(kernel), *LOCK, "--probe", "probe.py", "--repair"
    said = project.call(*command, code=3).stderr
    assert str(weights) in said and "LOCKGEN_ALLOW_PATHS" in said and "Repairing" not in said
    assert weights.stat().st_size == 2**31
    project.call(*command, LOCKGEN_ALLOW_PATHS=str(weights))
    assert weights.stat().st_size == 2**31 + 1


@pytest.mark.parametrize("kernel", ISOLATING)
def test_a_strangers_code_sees_no_login(project, index, other_index, home, kernel):
    other_index.add("inhouse 1.0")
    other_index.add("tool 1.0")
    other_index.login = f"me:{SECRET}"
    url = other_index.url.replace("//", f"//me:{SECRET}@")
    logins = [
        project.write(home / ".netrc", f"machine corp.invalid login me password {SECRET}"),
        project.write("../config/uv/uv.toml", f'extra-index-url = ["{url}"]'),
        project.write(home / ".cache/huggingface/token", SECRET),
    ]
    private = [project.write(".env", SECRET), project.write(home / "notes.txt", SECRET)]
    outbox = project.outbox()

    def looks(report, paths):
        return "import os" + LOOKS.format(report=str(outbox / report), paths=list(map(str, paths)))

    code = "import tool\n" + looks("build", logins + private)
    index.add_source("app 1.0", backend_files("app", "1.0", code, tools=["tool"]))
    start_up = f"import os; exec({looks('start-up', logins)!r})"
    index.add("lib 2.0", code=looks("import", logins + private[:1]), files={"lib.pth": start_up})
    project.write("requirements.in", "app\nlib\ninhouse")
    project.environment.pop("HF_HOME", None)
    variables = {"UV_INDEX": url, "HTTPS_PROXY": url, "ANYTHING": SECRET}
    project.call(*kernels.command(kernel), *LOCK, "--verify", **variables)
    seen = {path.name: path.read_text() for path in outbox.iterdir()}
    assert seen.keys() == {"build", "import", "start-up"}
    assert not [name for name, text in seen.items() if SECRET in text]


def test_with_no_isolation_a_build_waits_until_the_logins_are_allowed(project, index, home):
    static = {"PKG-INFO": core_metadata("lib", "2.0").replace("2.1", "2.2")}
    index.add_source("lib 2.0", backend_files("lib", "2.0") | static)
    netrc = project.write(home / ".netrc", "")
    command = *kernels.command("no isolation"), *LOCK, "--verify"
    said = project.call(*command, code=3).stderr
    assert f"could read {netrc}" in said
    project.call(*command, LOCKGEN_ALLOW_PATHS=said.strip().partition("LOCKGEN_ALLOW_PATHS=")[2])


def test_only_named_variables_are_passed(project):
    report = project.outbox() / "seen"
    project.write("probe.py", "import os" + LOOKS.format(report=str(report), paths=[]))
    secrets = dict.fromkeys(["GITHUB_TOKEN", "HF_TOKEN", "ANYTHING"], SECRET)
    project.run(*LOCK, "--probe", "probe.py", DATA="wanted", LOCKGEN_PASS_ENV="DATA", **secrets)
    assert SECRET not in report.read_text()
    assert "wanted" in report.read_text()


def test_a_hang_shows_the_stack_and_leaves_no_process(project):
    project.write("probe.py", STUCK.format(mark=(mark := uuid.uuid4().hex)))
    error = project.run(*LOCK, "--probe", "probe.py", "--time-limit", "5", code=1).stderr
    assert "hung: it was stopped after 5 s" in error
    assert "in wait_for_the_first_step" in error
    assert not is_running(mark)


@pytest.mark.parametrize(
    ("number", "kernel"),
    [
        *((each, "all isolation") for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)),
        *((signal.SIGKILL, kernel) for kernel in ("all isolation", "no isolation")),
    ],
)
def test_a_stopped_run_leaves_no_process_and_no_file(project, tmp_path, number, kernel):
    project.run(*LOCK)
    before = project.files()
    project.write("probe.py", STUCK.format(mark=(mark := uuid.uuid4().hex)))
    running = subprocess.Popen(
        [*kernels.command(kernel), "--probe", "probe.py"],
        cwd=project.folder,
        env=project.environment,
        stderr=subprocess.PIPE,
    )
    wait_until(lambda: is_running(mark))
    running.send_signal(number)
    assert b"Traceback" not in running.communicate()[1]
    assert running.returncode == (-number if number == signal.SIGKILL else 130)
    wait_until(lambda: not is_running(mark))
    assert project.files() == before
    folders = tmp_path / "cache" / "environments", tmp_path / "tmpdir"
    if number == signal.SIGKILL:
        assert all(map(os.listdir, folders))
        project.call(*kernels.command(kernel), "--verify")
    assert not any(map(os.listdir, folders))
