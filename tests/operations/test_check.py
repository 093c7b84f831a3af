"""The rules, for people who lock with something else."""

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
