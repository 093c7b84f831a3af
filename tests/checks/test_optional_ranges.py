"""A range under an extra steers, where the one package imports the other."""

import pytest

GUARDED = "try:\n    import engine\nexcept ImportError:\n    engine = None\n"
RANGE = 'engine>=2,<3; extra == "engine"'


@pytest.fixture
def engines(index):
    for version in (1, 2, 3, 4):
        index.add(f"engine {version}")
    return index


def under(extra, requirement="engine<3"):
    return f'{requirement}; extra == "{extra}"'


def test_it_holds_explains_and_stays(engines, project):
    engines.add("app 1", RANGE, code=GUARDED)
    assert "holds engine at 2" in project.lock("app\nengine").stdout
    before = project.files()
    project.run()
    assert project.files() == before
    said = project.run("why", "engine").stdout
    assert "app 1 supports only engine>=2,<3" in said
    assert "only the lock" not in said
    report = project.run("check", project.write("pins.txt", "app==1\nengine==4")).stdout
    assert "app 1 supports only engine>=2,<3, not 4" in report
    project.run("-U", "--ignore-rule", "wheel-range-engine-app")
    assert project.pins()["engine"] == "4"


@pytest.mark.parametrize(
    ("path", "code", "version"),
    [
        ("app/late.py", "def run():\n    from engine.core import go", "2"),
        ("app/late.py", "import importlib\nimportlib.import_module('engine.core')", "2"),
        ("app/late.py", "engine = LazyLoader('engine')", "2"),
        ("app/late.py", '"""\nimport engine\n"""\nfrom . import engine\nimport engines', "4"),
        ("app/late.py", "if TYPE_CHECKING:\n    import engine", "4"),
        ("app/tests/test_it.py", "import engine", "4"),
    ],
)
def test_what_counts_as_an_import(engines, project, path, code, version):
    engines.add("app 1", RANGE, files={path: code})
    project.lock("app\nengine")
    assert project.pins()["engine"] == version


@pytest.mark.parametrize(
    ("module", "code", "version"),
    [
        ("motor", "import motor", "1"),
        ("corp/motor", "from corp import motor", "1"),
        ("corp/motor", "from corp import other", "2"),
    ],
)
def test_dependencies_with_modules_of_other_names(index, project, module, code, version):
    index.add("py-engine 1", module=module)
    index.add("py-engine 2", module=module)
    index.add("app 1", under("fast", "Py_Engine<2"), code=code)
    index.add("top 1", "app", "py-engine")
    project.lock("top")
    assert project.pins()["py-engine"] == version


@pytest.mark.parametrize(
    ("requires", "version"),
    [
        *(([under(e)], "4") for e in ("test", "dev", "docs", "lint", "benchmarks", "dev_torch")),
        ([under("tests"), under("all")], "4"),
        ([under("all")], "2"),
        ([under("latest")], "2"),
        ([under("engine"), under("test", "engine"), under("all", "engine")], "2"),
        ([under("old", "engine<2"), under("new", "engine==3")], "3"),
        ([under("old", "engine<2"), under("new", "engine>=3")], "4"),
        (['engine<3; extra == "test" or extra == "serve"'], "2"),
        (['engine<3; extra == "engine" and sys_platform == "win32"'], "4"),
        ([under("flax"), under("flax", "flax")], "4"),
        (["engine", under("export"), under("export", "exporter")], "4"),
    ],
)
def test_which_extras_count(engines, project, requires, version):
    engines.add("app 1", *requires, code=GUARDED)
    project.lock("app\nengine")
    assert project.pins()["engine"] == version


def test_a_features_helper_is_held_only_if_you_asked_for_it(engines, project):
    engines.add("app 1", under("text"), under("text", "parser"), code=GUARDED)
    engines.add("other 1", "engine")
    project.lock("app\nother")
    assert project.pins()["engine"] == "4"
    project.lock("app\nengine")
    assert project.pins()["engine"] == "2"


def test_it_yields_to_a_pin_and_does_not_escape_to_before_the_range(engines, project):
    engines.add("app 1", under("engine", "engine>=1"), code=GUARDED)
    engines.add("app 2", RANGE, code=GUARDED)
    assert "advisory wheel-range-engine-app" in project.lock("app\nengine==4").stdout
    assert project.pins() == {"app": "2", "engine": "4"}
    project.lock("app\nengine==1", "-U")
    assert project.pins() == {"app": "1", "engine": "1"}


def test_an_old_pin_does_not_send_it_to_before_the_extra(engines, project):
    engines.add("app 1")
    engines.add("app 2", RANGE, code=GUARDED)
    project.lock("app\nengine==1")
    assert project.pins()["app"] == "2"


def test_nothing_slides_to_an_ancient_release(index, project):
    index.add("engine 2", day="2018-01-01")
    index.add("engine 4", day="2026-01-01")
    index.add("app 1", RANGE, code=GUARDED, day="2026-01-01")
    project.lock("app\nengine")
    assert project.pins()["engine"] == "4"


def test_a_range_that_holds_opens_no_wheel(engines, project):
    engines.metadata_files = True
    engines.add("app 1", under("engine", "engine>=2"), code=GUARDED, day="2026-01-01")
    engines.add("bundle 1", "app")
    project.lock("bundle\nengine")
    assert not [path for path in engines.requests if "app-1" in path and path.endswith(".whl")]
