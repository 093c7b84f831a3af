"""Naming the rule behind a log."""

import json
import subprocess
import sys

import pytest

ERROR = "ImportError: Using the `Trainer` with `PyTorch` requires `accelerate>=0.20.1`: Please run"


@pytest.mark.parametrize(
    "log",
    [
        f"Traceback (most recent call last):\r\n{ERROR}\r\n",
        f"[1,0]<stderr>:#033[34m{ERROR.replace('`Trainer`', '#033[1m`Trainer`#033[0m')}#015",
        f"ERROR 2024-03-11 workerpool0-0 \x1b[31m{ERROR.replace(' with', chr(27) + '[0m with')}",
        json.dumps({"textPayload": f"Traceback\n{ERROR}"}),
    ],
)
def test_diagnose(project, log):
    report = project.run("diagnose", input=log).stdout
    assert report.startswith("transformers-trainer-needs-accelerate:")
    assert "add accelerate>=0.20.2" in report


def test_diagnose_explains_a_kind_of_gpu_error(project):
    log = "[1,0]<stderr>:CUDA error: no kernel image is available for execution on the device#015"
    report = project.run("diagnose", input=log).stdout
    assert report.startswith("gpu-no-kernel-image:")
    assert "fix: `lockgen check --target TARGET --gpu GPU --driver DRIVER FILE`" in report


def test_a_rule_comes_before_a_kind_of_gpu_error(project):
    log = "OSError: libtorchtext.so: undefined symbol: _ZN5torch3jit11parseSchemaERKSs"
    matches = json.loads(project.run("diagnose", "--json", input=log).stdout)["matches"]
    assert [each["id"] for each in matches] == ["torchtext-torch-abi", "gpu-torch-symbol-undefined"]
    assert [list(each) for each in matches] == [["id", "reason", "source", "fixes"]] * 2


def test_diagnose_says_when_nothing_matches(project):
    log = project.write("job.log", "KeyError: 'label'".encode("utf-16"))
    assert "No rule matches" in project.run("diagnose", log, code=1).stdout


def traceback(error, *files):
    frames = "".join(f'  File "/env/site-packages/{file}", line 1, in f\n' for file in files)
    return f'Traceback (most recent call last):\n  File "train.py", line 9\n{frames}{error}\n'


@pytest.mark.parametrize(
    ("error", "kind", "packages"),
    [
        ("AttributeError: module 'numpy' has no attribute 'float'.", "numpy-1-aliases", "numpy"),
        (
            "ModuleNotFoundError: No module named 'pkg_resources'",
            "pkg-resources-missing",
            "setuptools",
        ),
        (
            "ImportError: cannot import name 'soft_unicode' from 'markupsafe'",
            "markupsafe",
            "markupsafe",
        ),
        (
            "ImportError: cannot import name 'x' from 'sklearn.utils' (/a/b)",
            "missing-api",
            "scikit-learn",
        ),
        ("ImportError: cannot import name 'Mapping' from 'collections'", "missing-api", "python"),
    ],
)
def test_with_no_rule_it_names_the_kind_the_pair_and_the_next_command(
    project, error, kind, packages
):
    log = traceback(error, "outer/api.py", "some_package/core.py")
    report = project.run("diagnose", input=log, code=None).stdout
    assert kind in report
    assert f"likely packages: some-package with {packages}" in report
    assert "--verify --repair" in report


def test_a_fault_of_the_users_own_blames_no_package(project):
    log = traceback("ModuleNotFoundError: No module named 'my_trainer'")
    assert json.loads(project.run("diagnose", "--json", input=log, code=1).stdout)["guess"] is None


RUN_APP = "import app; app.run()"
IN_A_CHILD = f"import subprocess, sys; subprocess.check_call([sys.executable, '-c', {RUN_APP!r}])"
WRAPS_THE_ERROR = """import lib
def run():
    try: lib.work()
    except ValueError as error: raise OSError("cannot run") from error
"""


@pytest.mark.slow
@pytest.mark.parametrize("probe", [RUN_APP, IN_A_CHILD], ids=["directly", "in a child"])
def test_diagnose_and_repair_blame_the_same_package(index, project, probe):
    sources = {"app": WRAPS_THE_ERROR, "lib": "def work(): raise ValueError('bad shape')"}
    for name, code in sources.items():
        project.write(f"site-packages/{name}/__init__.py", code)
    folder = project.folder / "site-packages"
    job = subprocess.run([sys.executable, "-c", probe], cwd=folder, capture_output=True, text=True)
    guess = json.loads(project.run("diagnose", "--json", input=job.stderr, code=1).stdout)["guess"]
    assert guess["packages"] == ["app", "lib"]

    for version in ("1.0", "2.0"):
        index.add(f"app {version}", "lib", code=sources["app"])
    index.add("lib 1.0", code="def work(): pass")
    index.add("lib 2.0", code=sources["lib"])
    repair = project.lock("app", "--probe", project.write("probe.py", probe), "--repair")
    assert f"step: {guess['error']}" in repair.stderr
    assert project.pins() == {"app": "2.0", "lib": "1.0"}
