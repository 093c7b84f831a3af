"""The rules, for people who lock with something else."""

import sys

import pytest

from support.distributions import torch_files
from support.project import UV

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
    assert "fix: use trainer==1.0" in report
    offline = project.run("check", "--rules-only", "freeze.txt", code=1).stdout
    assert "fix: use trainer<2 or engine>=2" in offline
    assert "note: x could not be checked" in report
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


def test_check_follows_includes(clash, project):
    project.write("deps/base.txt", "engine==1.0\ntrainer\n-c pins.txt")
    project.write("deps/pins.txt", "trainer==2.0\nunrelated==1")
    report = project.run("check", project.write("all.txt", "-r deps/base.txt").name, code=1).stdout
    assert "deps/pins.txt:1: rule clash" in report
    assert (
        "includes itself"
        in project.run("check", project.write("loop.txt", "-r loop.txt"), code=2).stderr
    )


def test_check_reads_what_the_releases_declare(index, project):
    for torch, vision in (("2.4.0", "0.19.0"), ("2.5.0", "0.20.0")):
        index.add(f"torch {torch}")
        index.add(f"vision {vision}", f"torch=={torch}")
    report = project.run(
        "check", project.write("pins.txt", "torch==2.4.0\nvision==0.20.0"), code=1
    ).stdout
    assert "pins.txt:2: vision 0.20.0 needs torch==2.5.0, but 2.4.0 is pinned" in report
    assert "fix: use vision==0.19.0" in report


def test_a_fix_leads_into_no_other_rule(index, project):
    for version in range(1, 5):
        index.add(f"trainer {version}")
    index.add("engine 1")
    project.rule("low", "trainer>=2,<3", "engine")
    project.rule("high", "trainer>=3", "engine")
    pins = project.write("pins.txt", "trainer==4\nengine==1")
    assert "fix: use trainer==1\n" in project.run("check", pins, code=1).stdout
    assert "fix: use trainer<2\n" in project.run("check", "--rules-only", pins, code=1).stdout


UNIVERSAL = """[project]
name = "mine"
version = "1"
requires-python = ">=3.11"
dependencies = ["docker"]
[project.optional-dependencies]
old = ["trainer==1.0"]
new = ["trainer==2.0", "engine"]
[tool.uv]
conflicts = [[{extra = "old"}, {extra = "new"}]]
"""


@pytest.fixture
def windows_only(index):
    index.add("docker 1.0", "pywin32; sys_platform == 'win32'")
    index.add("pywin32 300", "below-it", tag="py3-none-win_amd64")
    index.add("below-it 1.0", tag="py3-none-win_amd64")


def test_check_walks_a_real_uv_lock(clash, windows_only, index, project):
    project.write("pyproject.toml", UNIVERSAL)
    project.call(UV, "lock", "--default-index", index.url, "-p", sys.executable)
    assert "new and old conflict" in project.run("check", "uv.lock").stdout
    assert "rule clash" in project.run("check", "uv.lock", "--extra", "new", code=1).stdout
    project.call(
        UV,
        "export",
        "--frozen",
        "--format",
        "pylock.toml",
        "-o",
        "pylock.toml",
        "-p",
        sys.executable,
    )
    project.run("check", "pylock.toml")


OLD_POETRY_LOCK = """[[package]]
name = "docker"
version = "1.0"
[package.dependencies]
pywin32 = {version = ">=300", markers = "sys_platform == 'win32'"}
[[package]]
name = "pywin32"
version = "300"
[metadata]
lock-version = "2.0"
"""


def test_check_walks_a_poetry_lock_whose_markers_are_on_the_edges(windows_only, project):
    project.run("check", project.write("poetry.lock", OLD_POETRY_LOCK))
    project.write("poetry.lock", OLD_POETRY_LOCK.replace("'win32'", "'linux'"))
    assert "pywin32 300 has no wheel" in project.run("check", "poetry.lock", code=1).stdout
