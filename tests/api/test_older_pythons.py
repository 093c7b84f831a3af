"""Code that claims a Python which is too old for it gets an earlier release, or a later Python."""

import subprocess

import pytest

from lockgen.model.progress import Progress
from lockgen.targets.target import Target
from lockgen.verify.interpreters import find_python

LAZY = "from __future__ import annotations\n"
# Each with the first of Python 3.7 to 3.10 that can import it.
SOURCES = [
    ("from typing import Literal", 8),
    ("import importlib.metadata", 8),
    ("from importlib import metadata", 8),
    ("import functools\nclass A:\n    @functools.cached_property\n    def b(self): pass", 8),
    ("import math\nSIZE = math.prod([2, 3])", 8),
    ("import zoneinfo", 9),
    ("from typing import TypeAlias", 10),
    ("def f(x):\n    if (n := len(x)): pass", 8),
    ("def f(x, /): pass", 8),
    ("def f(x):\n    return f'{x=}'", 8),
    ("def f(x):\n    match x:\n        case 1: pass", 10),
    ("def f(x: list[int]): pass", 9),
    ("class A:\n    def f(self) -> dict[str, int]: pass", 9),
    ("class A:\n    b: tuple[int]", 9),
    ("class A(dict[str, int]): pass", 9),
    ("from collections.abc import Sequence\ndef f(x: Sequence[int]): pass", 9),
    ("def f(x: int | None = None): pass", 10),
    (LAZY + "Shape = tuple[int, int]", 9),
    (LAZY + "Size = int | float", 10),
    (LAZY + "def f(x: list[int] | None): pass", 7),
    ("from __future__ import annotations as _a\nimport typing\ndef f(x: typing.Final): 1", 7),
    ("from __future__ import annotations as _a\nx: set[int]", 7),
    ("def f(x: 'list[int]'):\n    y: dict[str, int] = {}", 7),
    ("def f():\n    def g(x: list[int]): pass", 7),
    ("'''x := list[int] | None'''\nFLAGS = 1 | 2", 7),
    ("list = [1]\nFIRST = list[0]", 7),
    ("from typing import List as list\ndef f(x: list[int]): pass", 7),
    ("from typing import Sequence\nimport collections\ndef f(x: Sequence[int]): pass", 7),
    ("KEY = lambda: list[int]", 7),
    ("def f(x):\n    with (x):\n        return ':='", 7),
    ("import sys\nif sys.version_info >= (3, 9):\n    Shape = tuple[int]", 7),
    ("import sys\nif sys.version_info[:2] > (3, 7):\n    from typing import Literal", 7),
    ("import typing\nif typing.TYPE_CHECKING:\n    from typing import Literal", 7),
    ("try:\n    from typing import Literal\nexcept ImportError:\n    Literal = None", 7),
    ("import math\ndef unused():\n    return math.prod([])", 7),
]
MINORS = range(7, 11)


def locked(project, requirements, *flags, code=0):
    project.write("requirements.txt", requirements)
    return project.run("--target", "linux", *flags, code=code).text


@pytest.mark.slow
@pytest.mark.parametrize("minor", MINORS)
def test_the_table_is_what_real_pythons_do(tmp_path, minor):
    python = find_python(Target(name="t", python=f"3.{minor}"), tmp_path, Progress(), offline=False)
    for source, first in SOURCES:
        done = subprocess.run([python, "-c", source], capture_output=True)
        assert (done.returncode == 0) == (minor >= first), source


@pytest.mark.parametrize("minor", MINORS)
def test_a_package_goes_back_only_on_a_python_that_cannot_import_it(index, project, minor):
    for number, (source, _) in enumerate(SOURCES):
        index.add(f"p{number} 1.0")
        index.add(f"p{number} 2.0", code=source)
    locked(project, "\n".join(f"p{n}" for n in range(len(SOURCES))), "--python", f"3.{minor}")
    pins = project.pins()
    for number, (source, first) in enumerate(SOURCES):
        assert pins[f"p{number}"] == ("2.0" if minor >= first else "1.0"), source
    project.run("--check")


def test_it_goes_back_as_far_as_it_must_and_says_why(index, project):
    index.add("lib 1.0", day="2018-01-01")
    for minor in range(70):
        index.add(f"lib 2.{minor}", code="def f(x: list[int]): pass", day="2024-01-01")
    said = locked(project, "lib", "--python", "3.8")
    assert project.pins() == {"lib": "1.0"}
    assert "lib 2.69 uses the type list[...], which needs Python 3.9" in said


def test_a_module_that_is_imported_only_on_later_pythons_holds_nothing(index, project):
    code = "import sys\nif sys.version_info >= (3, 8):\n    from lib import new"
    index.add("lib 1.0")
    index.add("lib 2.0", files={"lib/__init__.py": code, "lib/new.py": "(x := 1)"}, module=False)
    locked(project, "lib", "--python", "3.7")
    assert project.pins() == {"lib": "2.0"}


def test_a_dependency_that_is_loaded_by_its_name_counts_too(index, project):
    index.add("plugin 1.0")
    index.add("plugin 2.0", code="class Flags:\n    values: dict[str, int]")
    index.add("app 1.0", "plugin", code="def load(name):\n    return __import__(name)")
    locked(project, "app", "--python", "3.8")
    assert project.pins() == {"app": "1.0", "plugin": "1.0"}


def test_a_backport_stands_in_for_a_module(index, project):
    index.add("graphlib-backport 1.0", module=False, files={"graphlib.py": ""})
    index.add("lib 1.0")
    index.add("lib 2.0", "graphlib-backport", code="import graphlib")
    locked(project, "lib", "--python", "3.8")
    assert project.pins()["lib"] == "2.0"


@pytest.mark.parametrize(("python", "added"), [("3.7", {"typing-extensions": "4.0"}), ("3.8", {})])
def test_an_undeclared_fallback_is_added_where_it_is_needed(index, project, python, added):
    index.add("typing-extensions 4.0", code="Literal = 1")
    code = "try:\n    from typing import Literal\nexcept ImportError:\n"
    index.add("lib 1.0", code=code + "    from typing_extensions import Literal")
    locked(project, "lib", "--python", python)
    assert project.pins() == {"lib": "1.0", **added}


def test_a_pinned_package_is_refused_with_the_python_that_works(index, project):
    index.add("lib 1.0", code="def f(x: list[int]): pass")
    said = locked(project, "lib==1.0", "--python", "3.7", code=1)
    assert "lockgen --target linux --python 3.9" in said


@pytest.mark.parametrize("source", ["from typing import Annotated", "def f(x: list[int]): pass"])
def test_the_projects_own_use_is_named_or_else_moves_the_python(index, project, source):
    index.add("lib 1.0", day="2019-01-01")
    project.write("train.py", f"import lib\n{source}")
    locked(project, "lib", "--prefer-date", "2019-06-01")
    assert project.record()["target"]["python"] == "3.9"
    said = locked(project, "lib", "--python", "3.7")
    assert "train.py:2 " in said
    assert "which needs Python 3.9" in said
