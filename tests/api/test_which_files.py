"""Which of the project's files are read, however they were saved."""

import json
import sys

import pytest

from support.apis import NEW, OLD, Batch, Case, each_of

USE = "import lib\nlib.old()\n"
GIT = ("git", "-c", "user.name=A person", "-c", "user.email=person@example.invalid")


def notebook(*cells, kind="code", **top):
    listed = [{"cell_type": kind, "source": each.splitlines(keepends=True)} for each in cells]
    return json.dumps({"cells": listed, "nbformat": 4, **top})


def at(path, content=USE, **beside):
    return Case({path: content, **beside})


def in_a_notebook(*cells, **options):
    return at("lib.ipynb", notebook(*cells, **options))


READ = {
    "package": Case({"own_lib/__init__.py": "", "own_lib/deep/model.py": USE}),
    "src": at("src/own_lib/__init__.py"),
    "test": at("tests/test_lib.py"),
    "script with spaces and dots": at("my jobs/lib v1.2 (copy).py"),
    "script in another alphabet": at("\u5b9f\u9a13/\xe9_lib.py"),
    "script that starts with a dash": at("-lib.py"),
    "folder with a dot": at("run.2024/use_lib.py"),
    "folder with a colon": at("12:30/use_lib.py"),
    "script beside a folder of its name": Case({"job_lib.py": USE, "job_lib/__init__.py": ""}),
    "script named as the library": Case({"examples/lib/demo.py": USE}),
    "vendored copy that is imported": Case(
        {"vendor/copy_lib.py": USE, "use_lib.py": "from vendor import copy_lib"}
    ),
    "CRLF": Case(USE.replace("\n", "\r\n")),
    "CR": Case(USE.replace("\n", "\r")),
    "no last newline": Case(USE.strip()),
    "tabs and form feeds": Case("import lib\n\f\ndef f():\n\tlib.old()\n"),
    "UTF-8 with a mark": Case(f"\ufeff{USE}"),
    "declared Latin-1": Case(f"# coding: latin-1\nx = 'caf\xe9'\n{USE}", encoding="latin-1"),
    "undeclared Windows text": Case(f"# caf\xe9\n{USE}", encoding="cp1252"),
    "UTF-16": Case(USE, encoding="utf-16"),
    "bad escapes": Case(f"x = '\\d'\n{USE}"),
    "type parameters": Case(f"type A[T] = list[T]\ndef f[T](x: T): pass\n{USE}"),
    "quotes nested in an f-string": Case(f'x = f"{{row["a"]}}"\n{USE}'),
    "except without brackets": Case(f"try:\n    pass\nexcept KeyError, OSError:\n    pass\n{USE}"),
    "notebook": in_a_notebook("import lib", "lib.old()"),
    "notebook with magics": in_a_notebook(
        "%matplotlib inline\n!ls\nimport lib\nfiles = !ls\nlib?", "lib.old()"
    ),
    "timed cell": in_a_notebook("import lib", "%%time\nlib.old()"),
    "timed line": in_a_notebook("import lib", "%time lib.old()"),
    "shell line in a block": in_a_notebook("import lib\nif x:\n    !ls\nlib.old()"),
    "top-level await": in_a_notebook("import lib\nawait lib.old()"),
    "after a broken cell": in_a_notebook("import lib", "def (", "lib.old()"),
    "indented cell": in_a_notebook("import lib", "  lib.old()"),
    "notebook with a mark": at("lib.ipynb", "\ufeff" + notebook(USE)),
}
UNREAD = {
    "virtualenv": Case({"lib-env/pyvenv.cfg": "", "lib-env/bin/tool.py": USE}),
    "conda environment": Case({"lib-env/conda-meta/history": "", "lib-env/tool.py": USE}),
    "site-packages": at("deps/site-packages/use_lib.py"),
    "hidden folder": at(".tox/use_lib.py"),
    "checkpoint": at(".ipynb_checkpoints/lib-checkpoint.ipynb", notebook(USE)),
    "vendored": at("third_party/use_lib.py"),
    "sub-project": Case({"demo_lib/requirements.txt": "", "demo_lib/run.py": USE}),
    "Sphinx settings": at("docs/conf.py"),
    "markdown cell": in_a_notebook(USE, kind="markdown"),
    "shell cell": in_a_notebook("import lib", "%%bash\nlib.old()"),
    "cell that writes a file": in_a_notebook("import lib", "%%writefile x.txt\nlib.old()"),
    "Python 2": Case(f"{USE}print 'done'"),
    "binary": Case(f"{USE}\0\0"),
    "empty notebook": at("lib.ipynb", ""),
    "notebook that is a list": at("lib.ipynb", "[1]"),
    "notebook with a null cell": at(
        "lib.ipynb", '{"cells": [{"cell_type": "code", "source": null}]}'
    ),
}
MISSED = {}
for name, since in (("quotes nested in an f-string", 12), ("except without brackets", 14)):
    if sys.version_info < (3, since):
        MISSED[name] = "syntax that is newer than lockgen's own Python is a gap"


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return Batch(tmp_path_factory.mktemp("files"), READ | UNREAD)


@each_of(READ, MISSED)
def test_it_is_read(batch, name):
    assert batch.pin(name) == OLD


@each_of(UNREAD, {})
def test_it_is_not_read(batch, name):
    assert batch.pin(name) == NEW


def test_a_place_in_a_notebook_is_its_cell(batch):
    assert "lib.ipynb (code cell 3) uses lib.old" in batch.said("after a broken cell")


@pytest.fixture
def libraries(index):
    def add(*names):
        for name in names:
            index.add(f"{name} 1.0", code="old = 1")
            index.add(f"{name} 2.0")
        return "\n".join(names)

    return add


def held(project):
    return {name for name, version in project.pins().items() if version == OLD}


def test_files_are_listed_as_git_would(libraries, project):
    names = "tracked", "untracked", "ignored", "forced", "deleted"
    project.call(*GIT, "init", "-q")
    for name in names:
        project.write(f"use_{name}.py", f"from {name} import old")
    project.write(".gitignore", "use_ignored.py\nuse_forced.py\n")
    project.call(*GIT, "add", "-f", "use_tracked.py", "use_forced.py", "use_deleted.py")
    (project.folder / "use_deleted.py").unlink()
    assert "could not be checked" not in project.lock(libraries(*names)).stdout
    assert held(project) == {"tracked", "untracked", "forced"}


def test_a_repository_whose_only_code_is_ignored_has_none(libraries, project):
    project.call(*GIT, "init", "-q")
    project.write(".gitignore", "scratch/\n")
    project.write("scratch/try.py", "from lib import old")
    project.lock(libraries("lib"))
    assert held(project) == set()


def test_links_are_followed_to_files_and_never_in_circles(libraries, project, tmp_path):
    (tmp_path / "elsewhere.py").write_text("from lib import old")
    (project.folder / "linked.py").symlink_to(tmp_path / "elsewhere.py")
    (project.folder / "dangling.py").symlink_to("absent.py")
    (project.folder / "circle").symlink_to(".")
    (project.folder / "folder.py").mkdir()
    project.lock(libraries("lib"))
    assert held(project) == {"lib"}


def test_a_file_name_that_is_not_utf_8(libraries, project):
    project.write("caf\udce9.py", "from lib import old")
    project.lock(libraries("lib"))
    assert held(project) == {"lib"}


def test_code_narrows_to_a_script_and_what_it_calls(libraries, project):
    project.write("train.py", "from first import old\nimport helpers\nhelpers.load()")
    helpers = "import second, third\ndef load():\n    second.old\ndef plot():\n    third.old"
    project.write("helpers.py", helpers)
    project.write("other.py", "from fourth import old")
    project.lock(libraries("first", "second", "third", "fourth"), "--code", "train.py")
    assert held(project) == {"first", "second"}
    project.run("--check")


def test_what_does_not_parse_is_a_gap_with_its_place(libraries, project):
    project.write("legacy.py", "import lib\nprint 'done'")
    project.write("draft.ipynb", notebook("x = 1", "def ("))
    project.write("train.py", "from lib import old")
    report = project.lock(libraries("lib")).stdout
    (gap,) = (line for line in report.splitlines() if "did not parse" in line)
    assert "legacy.py:2" in gap
    assert "draft.ipynb (code cell 2)" in gap
    assert held(project) == {"lib"}
