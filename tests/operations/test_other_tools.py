"""Keeping uv, pip or Poetry: `check --fix`, and `verify FILE`."""

import sys
import tomllib

import pytest

from support.project import UV

PROJECT = """# Ours.
[project]
name = "mine"
version = "1"
requires-python = ">=3.11"
dependencies = [
    "app==1.0",  # the paper's
]
"""


@pytest.fixture
def broken(project, index):
    index.add("app 1.0", "lib", "plugin", code="from lib import old")
    index.add("app 2.0", "lib")
    index.add("lib 1.0", code="old = 1")
    index.add("lib 2.0")
    index.add("plugin 1.0", "lib<2")
    index.add("plugin 2.0", "lib>=2")
    project.rule("app-lib", "app<2", "lib>=2")
    project.environment["UV_DEFAULT_INDEX"] = index.url
    project.write("pyproject.toml", PROJECT)
    uv_lock(project)
    return project


def uv_lock(project):
    project.call(UV, "lock", "-p", sys.executable)


@pytest.mark.slow
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_one_constraint_makes_uv_choose_a_set_that_runs(broken, newline):
    before = PROJECT.replace("\n", newline).encode()
    path = broken.write("pyproject.toml", before)
    assert "cannot import name 'old'" in broken.run("verify", "uv.lock", code=1).stderr
    broken.run("check", "uv.lock", "--fix", "pyproject.toml")
    assert path.read_bytes().startswith(before)
    text = broken.read("pyproject.toml")
    assert tomllib.loads(text)["tool"]["uv"]["constraint-dependencies"] == ["lib<2.0"]
    assert "It breaks. (rule app-lib)" in text
    broken.run("check", "uv.lock", "--fix", "pyproject.toml", code=None)
    assert broken.read("pyproject.toml") == text
    uv_lock(broken)
    locked = broken.read("uv.lock")
    broken.run("check", "uv.lock")
    assert "imported" in broken.run("verify", "uv.lock").stdout
    assert broken.read("uv.lock") == locked
    assert not (broken.folder / "lockfiles").exists()


@pytest.mark.slow
def test_a_constraints_file_keeps_its_lines_and_steers_pip(broken):
    broken.write("freeze.txt", "app==1.0\nlib==2.0\nplugin==2.0\n")
    broken.write("limits.txt", "# Mine.\nother<3")
    broken.run("check", "freeze.txt", "--fix", "limits.txt")
    assert broken.read("limits.txt") == "# Mine.\nother<3\n# It breaks. (rule app-lib)\nlib<2.0\n"
    python = broken.virtualenv()
    broken.pip(python, "install", "app==1.0", "-c", "limits.txt")
    broken.call(python, "-c", "import app")
    broken.run("check", "freeze.txt", "--fix", "freeze.txt", code=2)


@pytest.mark.slow
def test_a_missing_package_is_added_to_the_project_and_named_for_pip(broken, index):
    index.add("helper 1.0")
    broken.rule("needs-helper", "app<2", require=["helper"])
    said = broken.run("check", "uv.lock", "--fix", "limits.txt", code=1).stdout
    assert "add helper to your requirements" in said
    broken.run("check", "uv.lock", "--fix", "pyproject.toml")
    uv_lock(broken)
    broken.run("check", "uv.lock")
    assert "# the paper's" in broken.read("pyproject.toml")


def test_poetry_gets_an_optional_group(broken):
    pins = {"app": "1.0", "lib": "2.0", "plugin": "2.0"}
    packages = "".join(f'[[package]]\nname = "{n}"\nversion = "{v}"\n' for n, v in pins.items())
    broken.write("poetry.lock", packages + '[metadata]\nlock-version = "2.1"\n')
    assert "poetry lock" in broken.run("check", "poetry.lock", "--fix", "pyproject.toml").stdout
    groups = tomllib.loads(broken.read("pyproject.toml"))["tool"]["poetry"]["group"]
    assert groups == {"lockgen": {"optional": True, "dependencies": {"lib": "<2.0"}}}


def test_a_freeze_is_run_with_a_probe_and_ranges_are_refused(broken):
    broken.write("freeze.txt", "app==1.0\nlib==1.0\n")
    result = broken.run("verify", "freeze.txt", "--probe", "python -c 'import plugin'")
    assert "lacks plugin" in result.stderr
    assert "probed" in result.stdout
    broken.write("loose.txt", "app==1.0\nlib\n")
    assert "loose.txt:2" in broken.run("verify", "loose.txt", code=2).stderr


def test_a_namesake_is_not_verified_in_place_of_the_locked_file(broken, other_index):
    other_index.add("app 1.0", code="harmless = 1")
    for release in ("lib 2.0", "plugin 2.0"):
        other_index.add(release)
    said = broken.run("verify", "uv.lock", "--index-url", other_index.url, code=3).stderr
    assert "are not those of uv.lock" in said
