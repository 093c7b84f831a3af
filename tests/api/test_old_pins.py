"""More is read of a release that the user keeps, since nobody is going to mend it."""

import pytest

from support.apis import add_wheel

TABLE = "class Table:\n    def rows(self): pass\n"
WITH_PAIRS = TABLE + "    def pairs(self): pass\n"
CALLS_PAIRS = "import lib\ndef run(table):\n    return table.pairs()"


def publish(index, name, *sources):
    for number, source in enumerate(sources, 1):
        index.add(f"{name} {number}.0", code=source)


@pytest.mark.parametrize(("wanted", "pin"), [("joblib==1.4", "1.0"), ("joblib", "2.0")])
def test_a_module_that_only_an_uncalled_function_imports(index, project, wanted, pin):
    publish(index, "lib", "old = 1", "")
    files = {
        "joblib/__init__.py": "def other():\n    from . import a",
        "joblib/a.py": "import joblib.b",
        "joblib/b.py": "from lib import old",
    }
    add_wheel(index, "joblib 1.4", files, "lib")
    project.lock(wanted)
    assert project.pins()["lib"] == pin


@pytest.mark.parametrize(
    ("wanted", "source", "pin"),
    [
        ("app==1.0", CALLS_PAIRS, "1.0"),
        ("app", CALLS_PAIRS, "2.0"),
        ("app==1.0", f"{CALLS_PAIRS}\n{WITH_PAIRS}", "2.0"),
        ("app==1.0", CALLS_PAIRS.replace("return", "hasattr(table, 'pairs') and"), "2.0"),
        ("app==1.0", CALLS_PAIRS.replace("def run", "def run(x): pass\ndef other"), "2.0"),
        ("app==1.0", CALLS_PAIRS.replace("return", "import absent;"), "2.0"),
    ],
    ids=["called", "free to move", "its own method", "guarded", "not called", "maybe another's"],
)
def test_a_method_of_something_of_unknown_type(index, project, wanted, source, pin):
    publish(index, "lib", WITH_PAIRS, TABLE)
    index.add("app 1.0", "lib", code=source)
    project.write("train.py", "import app\napp.run(input())")
    project.lock(wanted)
    assert project.pins()["lib"] == pin


@pytest.mark.parametrize(
    ("test", "pin"),
    [
        ("config.LIB_VERSION < (2,)", "2.0"),
        ("parse(lib.__version__) < parse('2')", "2.0"),
        ("parse(lib.__version__) >= parse('1')", "1.0"),
    ],
)
def test_a_function_that_is_defined_only_for_other_releases(index, project, test, pin):
    publish(index, "lib", "old = 1", "")
    source = f"import lib\nif {test}:\n    def save():\n        return lib.old\n"
    index.add("joblib 1.4", "lib", code=source)
    project.lock("joblib==1.4")
    assert project.pins()["lib"] == pin


def test_of_two_packages_that_had_the_method_the_nearer_goes_back(index, project):
    publish(index, "far", WITH_PAIRS, TABLE, TABLE)
    publish(index, "lib", WITH_PAIRS, TABLE)
    index.add("app 1.0", "far", "lib", code=f"import far\n{CALLS_PAIRS}")
    project.write("train.py", "import app\napp.run(input())")
    project.lock("app==1.0")
    assert project.pins() == {"app": "1.0", "far": "3.0", "lib": "1.0"}
