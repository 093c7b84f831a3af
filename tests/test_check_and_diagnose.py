"""The rules, for people who lock with something else."""

import json
import sys

import pytest

from support.distributions import torch_files

FORKED_LOCK = """version = 1
[[package]]
name = "trainer"
version = "1.0"
resolution-markers = ["python_full_version < '3.10'"]

[[package]]
name = "trainer"
version = "2.0"
resolution-markers = ["python_full_version >= '3.10'"]

[[package]]
name = "engine"
version = "1.0"
"""


@pytest.fixture
def clash(index, project):
    for release in ("trainer 1.0", "trainer 2.0", "engine 1.0"):
        index.add(release)
    project.rule("clash", "trainer>=2", "engine<2")


def test_check_names_line_rule_and_fix(clash, project):
    project.write(
        "freeze.txt", "-e .\nEngine==1.0\ntrainer==2.0 \\\n --hash=sha256:00\nx @ file:///y"
    )
    report = project.run("check", "--target", "linux", "freeze.txt", code=1).stdout
    assert "freeze.txt:3: rule clash" in report
    assert "fix: use trainer<2 or engine>=2" in report
    assert "not checked: x" in report
    project.run("check", project.write("fine.txt", "engine==1.0\ntrainer==1.0"))


def test_check_reads_a_universal_lock_for_the_targets_python(clash, project):
    project.write("uv.lock", FORKED_LOCK)
    project.run("check", "--python", "3.9", "uv.lock")
    project.run("check", "--python", "3.12", "--rules-only", "--offline", "uv.lock", code=1)


@pytest.mark.parametrize(
    ("pin", "flags", "complaint"),
    [
        ("torch==1.0", ["--gpu", "A100"], "no kernels for the A100"),
        ("torch==2.0+cu121", ["--driver", "470"], "needs driver 525"),
        ("torch==1.0", ["--target", "vertex-t4"], "would replace the image's torch"),
        ("rusty==2.0", [], "fix: use rusty==1.0"),
        ("modern==1.0", ["--python", "3.7"], "needs Python >=3.9"),
    ],
)
def test_check_finds_what_does_not_fit_the_machine(index, project, pin, flags, complaint):
    index.add("torch 1.0", files=torch_files("10.2", [70]))
    index.add("rusty 1.0")
    index.add("rusty 2.0", tag="cp27-none-win32")
    index.add_source("rusty 2.0")
    index.add("modern 1.0", python=">=3.9")
    assert complaint in project.run("check", *flags, project.write("pins.txt", pin), code=1).stdout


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


def test_diagnose_says_when_nothing_matches(project):
    log = project.write("job.log", "KeyError: 'label'".encode("utf-16"))
    assert "No rule matches" in project.run("diagnose", log, code=1).stdout


@pytest.mark.parametrize(
    ("bad", "good", "signature", "verdict"),
    [
        ("2.0", "1.0", "snapped", "ok"),
        ("2.0", "1.0", "other words", "not with the signature"),
        ("3.0", "1.0", "snapped", "the bad set passes"),
        ("2.0", "0.1", "snapped", "the good set fails"),
        ("1.0", "1.0", "snapped", "does not cover its own bad set"),
    ],
)
def test_rules_test(index, project, bad, good, signature, verdict):
    for version in ("0.1", "1.0", "2.0", "3.0"):
        index.add(f"app {version}", code="raise OSError('snapped')" * (version in ("0.1", "2.0")))
    python = "{}.{}".format(*sys.version_info)
    table = f'reproduce = {{python = "{python}", bad = ["app=={bad}"], good = ["app=={good}"]}}'
    project.rule("mine", "app>=2", extra=f'signature = ["{signature}"]\n{table}')
    project.write("lockgen-rules/mine/probe.py", "import app")
    assert verdict in project.run("rules", "test", "mine", code=int(verdict != "ok")).stdout
