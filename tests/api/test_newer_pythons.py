"""Code that a newer Python breaks gets a later release, or an earlier Python."""

import subprocess
import sys

import pytest

SETTINGS = "from dataclasses import dataclass, field\n\n@dataclass{}\nclass Part:\n    x: int = 0\n"
WHOLE = "\n@dataclass\nclass Whole:\n    part: {}\n"
MUTABLE = SETTINGS.format("") + WHOLE.format("Part = Part()")


def locked(project, requirements, *flags, code=0):
    project.write("requirements.txt", requirements)
    return project.run("--target", "linux", *flags, code=code).text


def python_of(project):
    return project.record()["target"]["python"]


@pytest.mark.parametrize(
    ("source", "python"),
    [
        ("from collections import Mapping", "3.9"),
        ("import collections\nclass Table(collections.MutableMapping): pass", "3.9"),
        ("import collections as c\nKINDS = (c.Set, list)", "3.9"),
        ("import imp", "3.11"),
        ("from typing.io import TextIO", "3.12"),
        ("from inspect import getargspec\nfrom fractions import gcd", "3.8"),
        (MUTABLE, "3.10"),
        ("from collections.abc import Mapping", "3.13"),
        ("try:\n    from collections import Mapping\nexcept ImportError:\n    pass", "3.13"),
        (
            "try:\n    from collections.abc import Set\n"
            "except ImportError:\n    from collections import Set",
            "3.13",
        ),
        ("import sys\nif sys.version_info < (3, 4):\n    import imp", "3.13"),
        ("import inspect\ndef unused():\n    inspect.getargspec(len)", "3.13"),
        ("import collections.abc\ncollections.Set = set\nKINDS = [collections.Set]", "3.13"),
    ],
)
def test_a_package_gets_a_python_that_imports_it(index, project, source, python):
    index.add("old 1.0", code=source)
    locked(project, "old")
    assert python_of(project) == python
    project.run("--check")


@pytest.mark.parametrize(
    "source",
    [
        MUTABLE,
        SETTINGS.format("(order=True)") + WHOLE.format("Part = Part(1)"),
        SETTINGS.format("") + "class Sub(Part): pass\n" + WHOLE.format("Part = Sub()"),
        SETTINGS.format("") + "class E:\n    def __eq__(a, b): 1\n" + WHOLE.format("E = E()"),
        SETTINGS.format("(frozen=True)") + WHOLE.format("Part = Part()"),
        SETTINGS.format("(eq=False)") + WHOLE.format("Part = Part()"),
        SETTINGS.format("") + "    def __hash__(self): 1\n" + WHOLE.format("Part = Part()"),
        SETTINGS.format("") + WHOLE.format("Part = field(default_factory=Part)"),
        SETTINGS.format("") + "class Plain: pass\n" + WHOLE.format("Plain = Plain()"),
        SETTINGS.format("") + "import typing\n" + WHOLE.format("typing.ClassVar[Part] = Part()"),
        SETTINGS.format("") + "class Whole:\n    part: Part = Part()\n",
    ],
)
@pytest.mark.parametrize("place", ["package", "project"])
def test_dataclasses_are_judged_as_python_judges_them(index, project, source, place):
    fails = subprocess.run([sys.executable, "-c", source], capture_output=True).returncode
    index.add("old 1.0", code=source if place == "package" else "")
    project.write("train.py", "import old\n" + (source if place == "project" else ""))
    locked(project, "old")
    assert python_of(project) == ("3.10" if fails else "3.13")


def test_a_function_counts_once_it_is_called(index, project):
    index.add("old 1.0", code="import inspect\ndef fit():\n    inspect.getargspec(len)")
    project.write("train.py", "import old\nold.fit()")
    said = locked(project, "old")
    assert "Python: 3.10, since old 1.0 uses inspect.getargspec, which Python 3.11 removed" in said


def test_a_package_that_is_free_to_move_does_so_in_place_of_python(index, project):
    for version, day in (("1.0", "2018"), ("1.1", "2019"), ("2.0", "2022"), ("3.0", "2023")):
        source = "from collections import Mapping" if version < "2" else ""
        index.add(f"old {version}", code=source, day=f"{day}-01-01")
    locked(project, "old", "--prefer-date", "2018-06-01", "--python", "3.11")
    assert project.pins() == {"old": "2.0"}


def test_a_python_that_was_named_is_refused_with_the_one_that_works(index, project):
    index.add("old 1.0", code=MUTABLE)
    said = locked(project, "old", "--python", "3.12", code=1)
    assert "gives the dataclass field Whole.part a mutable default" in said
    assert "lockgen --target linux --python 3.10" in said


def test_so_is_it_for_a_package_that_has_an_exercise(index, project):
    index.add("joblib 1.4", code="import imp")
    assert "Python 3.12 removed" in locked(project, "joblib", "--python", "3.12", code=1)


def test_so_is_a_range_that_leaves_no_other(index, project):
    index.add("old 1.0", code="import imp")
    table = '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.12"\n'
    project.write("pyproject.toml", table + 'dependencies = ["old"]\n')
    assert "which Python 3.12 removed" in project.run("--target", "linux", code=1).stderr


@pytest.mark.parametrize(("path", "python"), [("train.py", "3.9"), ("examples/a.py", "3.13")])
def test_the_projects_own_use(index, project, path, python):
    index.add("pure 1.0")
    project.write(path, "import collections\ndef f(x):\n    isinstance(x, collections.Iterable)")
    assert f"{path}:3 uses collections.Iterable" in locked(project, "pure")
    assert python_of(project) == python


def test_a_module_of_the_projects_own_is_not_pythons(index, project):
    index.add("pure 1.0")
    project.write("parser.py", "")
    project.write("train.py", "def f():\n    import parser")
    assert "removed" not in locked(project, "pure")


def test_a_rule_about_python_moves_it_too(index, project):
    index.add("old 1.0")
    project.rule("new-python", "old<2")
    rule = "lockgen-rules/new-python/rule.toml"
    project.write(rule, project.read(rule) + '\npython = ">=3.12"\n')
    locked(project, "old")
    assert python_of(project) == "3.11"
