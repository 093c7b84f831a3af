"""Exercises, and the imports of the user's code."""

import ast

import pytest

from lockgen.api.own_imports import own_imports
from lockgen.api.project import Project
from lockgen.inputs.code_files import CodeFiles
from lockgen.rules.exercises import exercises_for
from lockgen.system.cache import Cache
from support.project import REPOSITORY

OWN = "lockgen-exercises/app.py"
BUILT_IN = {each.name: each for each in exercises_for(REPOSITORY).values()}


def test_the_built_in_exercises_suit_old_pythons_and_assert_something():
    assert len(BUILT_IN) >= 120
    for name, exercise in BUILT_IN.items():
        tree = ast.parse(exercise.source, feature_version=(3, 7))
        assert ast.get_docstring(tree), name
        assert any(isinstance(node, ast.Assert) for node in ast.walk(tree)), name


@pytest.mark.slow
def test_a_built_in_exercise_fails_what_only_imports_and_can_be_skipped(index, project):
    index.add("pandas 2.0")
    index.add("numpy 1.26")
    error = project.lock("pandas\nnumpy", "--verify", "--skip-exercise", "NumPy", code=1).stderr
    assert "failed at the exercise step: the exercise for pandas" in error
    assert "--skip-exercise pandas" in error
    project.lock("pandas", "--verify", "--skip-exercise", "pandas")
    assert "exercised" not in project.record()["evidence"]
    project.run("verify", "lockfiles/linux")


def test_evidence_names_what_was_exercised_and_lapses_with_an_own_exercise(index, project):
    index.add("app 1.5", "lib", extras=["fast"])
    index.add("lib 2.0")
    index.add("other 1.0")
    source = """# exercise versions: >=1
import urllib.request
from exercise import extra, locked, requested, serve, version
assert (locked("lib"), requested("lib"), extra("fast")) == (True, False, True)
assert version("app") == (1, 5)
assert urllib.request.urlopen(serve(lambda *request: b"hello")).read() == b"hello"
open("litter", "w")
"""
    project.write(OWN, source)
    report = project.lock("app[fast]\nother", "--verify").stdout
    assert "Exercises passed for app. other was only imported." in report
    assert not (project.folder / "litter").exists()
    project.write(OWN, source.replace("\n", "\r\n").encode("utf-8-sig"))
    project.run("--check", "--require", "imported")
    project.write(OWN, "raise SystemExit(1)")
    assert "your exercise for app has changed" in project.run().stdout
    assert project.record()["evidence"]["level"] == "resolved"


@pytest.mark.parametrize(
    "header", ["versions: >=2", "needs: absent", "needs:\nimport exercise; exercise.skip()"]
)
def test_an_exercise_runs_only_where_it_suits(index, project, header):
    index.add("app 1.0")
    project.write(OWN, f"# exercise {header}\nraise SystemExit(1)")
    assert "Exercises" not in project.lock("app", "--verify").stdout


def test_an_exercise_is_given_a_proxy_that_refuses(index, project):
    index.add("app 1.0")
    opener = "import os, urllib.request as r\nos.environ['no_proxy'] = os.environ['NO_PROXY'] = ''"
    project.write(OWN, f"{opener}\nr.urlopen('{index.url}/app/')")
    assert "Connection refused" in project.lock("app", "--verify", code=1).stderr


@pytest.mark.parametrize("header", ["version: >=1", "versions: soon", "needs: a/b"])
def test_a_bad_header_is_named(index, project, header):
    index.add("app 1.0")
    project.write(OWN, f'"""Mine."""\n# exercise {header}')
    assert f"{OWN}:2: " in project.lock("app", "--verify", code=2).stderr


@pytest.mark.slow
def test_the_codes_own_imports_are_tried_and_repaired(index, project):
    index.add("app 1.0", files={"app/frames.py": "Frame = 1"})
    index.add("app 2.0", files={"app/frames.py": ""})
    project.write("train.py", "import os, absent\nfrom app.frames import Frame")
    flags = "--code", "train.py", "--no-wheel-facts"  # which would see it without running it
    error = project.lock("app", *flags, "--verify", code=1).stderr
    assert "`from app.frames import Frame` (train.py:2)" in error
    assert "your code imports absent (train.py:1), which no locked package provides" in error
    project.lock("app", *flags, "--repair")
    assert project.pins() == {"app": "1.0"}
    assert project.record()["evidence"]["code_imports"] == ["app.frames"]


CODE = '''"""import in_a_docstring"""
import a.b as c, d  # import in_a_comment
from e import (
    f,  # one (of two)
    g as h,
)
from i import j, \\
    k
from . import relative
from l import *
import datasets
try:
    import optional
except ImportError:
    import fallback
if TYPE_CHECKING:
    import typed
def main(
    argument,
):
    text = """
import in_a_string
"""
    import m
    if argument:
        import conditional
if __name__ == "__main__":
    import n
'''


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_imports_that_always_run_count(tmp_path, ending):
    (tmp_path / "train.py").write_bytes(CODE.replace("\n", ending).encode())
    (tmp_path / "datasets.py").touch()
    files = CodeFiles(roots=["train.py"], others=["datasets.py"])
    code = Project(tmp_path, files, {}, Cache(tmp_path / "cache"))
    found = sorted(own_imports(code, everywhere=True), key=lambda each: each.place.line)
    assert [(each.statement, each.place.line) for each in found] == [
        ("import a.b", 2),
        ("import d", 2),
        ("from e import f", 4),
        ("from e import g", 5),
        ("from i import j", 7),
        ("from i import k", 8),
        ("import l", 10),
        ("import m", 24),
        ("import n", 28),
    ]
