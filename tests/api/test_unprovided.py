"""An import that nothing locked provides gets its distribution, but never a stranger's."""

import pytest


@pytest.fixture
def frames(index):
    """frames 1.0 brought zone-data, whose module is `zones`. Someone else owns that name."""
    index.add("frames 1.0", "zone-data")
    index.add("frames 2.0")
    index.add("zone-data 1.0", module="zones")
    index.add("zones 6.6")
    index.add("setuptools 81.0", files={"pkg_resources/__init__.py": ""})
    index.add("setuptools 82.0")
    index.add("standard-imghdr 3.13", module="imghdr")
    index.add("pytz 2025.1")
    return index


def added(project, code, *flags):
    for path, text in (code if isinstance(code, dict) else {"train.py": code}).items():
        project.write(path, text)
    project.lock("frames", *flags)
    pins = project.pins()
    assert pins.pop("frames") == "2.0"
    return pins


@pytest.mark.parametrize(
    ("code", "python", "expected"),
    [
        ("import zones", "3.11", {"zone-data": "1.0"}),
        ("def f():\n    from pytz import utc", "3.11", {"pytz": "2025.1"}),
        ("import pkg_resources", "3.11", {"setuptools": "81.0"}),
        ("import imghdr", "3.13", {"standard-imghdr": "3.13"}),
        ("import imghdr", "3.12", {}),
        ("try:\n    import zones, pytz\nexcept ImportError:\n    pass", "3.11", {}),
        ("import sys\nif sys.version_info < (3, 9):\n    import pytz", "3.11", {}),
        ({"train.py": "import zones, pytz", "zones.py": "", "pytz/__init__.py": ""}, "3.11", {}),
        ({"jobs/train.py": "import zones", "jobs/zones.py": ""}, "3.11", {}),
    ],
)
def test_what_is_added(frames, project, code, python, expected):
    assert added(project, code, "--python", python) == expected
    assert not any("/zones" in path for path in frames.requests)
    project.run("--check")


PYTZ = {"pytz": "2025.1"}
PACKAGE = {"lab/__init__.py": ""}
CLOCK = {**PACKAGE, "lab/clock.py": "import pytz"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (CLOCK, {}),
        ({**CLOCK, "tests/test_it.py": "from lab import clock"}, PYTZ),
        ({**CLOCK, "examples/show.py": "import lab.clock"}, PYTZ),
        ({**CLOCK, "lab/__init__.py": "def local():\n    import lab.clock"}, {}),
        ({**CLOCK, "lab/clock.py": "import pytz\nif __name__ == '__main__':\n    pytz.f()"}, PYTZ),
        ({"src/__init__.py": "", "src/train.py": "import pytz"}, PYTZ),
        ({**PACKAGE, "lab/tests/clock.py": "import pytz"}, {}),
        ({**PACKAGE, "lab/pytz.py": "", "train.py": "import pytz"}, PYTZ),
        ({"tools/pytz.py": "from pytz import utc", "train.py": "import pytz"}, PYTZ),
        ({"pytz/train.py": "import pytz"}, PYTZ),
        ({"pytz/table.py": "", "train.py": "from pytz import table"}, {}),
        ({"lib/pytz/__init__.py": "import pytz.table", "train.py": "import pytz"}, {}),
        ({"src/__init__.py": "", "src/pytz.py": "", "src/train.py": "import pytz"}, {}),
    ],
    ids=[
        *("a module that nothing imports", "one that is tested", "one that is shown"),
        *("one that is optional", "one that can be run", "a script in src", "a package's tests"),
        *("a wrapper of the same name", "a tool of the same name", "a folder of the same name"),
        *("its own folder", "its own package", "its own module"),
    ],
)
def test_which_of_a_projects_modules_can_add_a_package(frames, project, code, expected):
    assert added(project, code) == expected


def test_an_extra_is_named_unless_the_package_cannot_do_without_it(frames, project):
    metadata = "name = 'lab'\nversion = '1'\ndependencies = ['frames']"
    project.write("pyproject.toml", f"[project]\n{metadata}\noptional-dependencies.tz = ['pytz']")
    project.write("lab/__init__.py", "")
    project.write("lab/clock.py", "import pytz")
    project.write("train.py", "import lab.clock")
    told = project.run("--target", "linux").stdout
    assert "imports pytz (lab/clock.py:1), which `--extra tz` would lock" in told
    assert "pytz" not in project.pins()
    project.write("lab/__init__.py", "from . import clock")
    project.run()
    assert "pytz" in project.pins()


def test_a_namesake_is_never_asked_for_and_the_import_is_named(frames, project):
    frames.add("stranger 1.0")
    project.write("train.py", "import os\nimport stranger")
    assert "imports stranger (train.py:2), which no locked" in project.lock("frames").stdout
    assert not any("stranger" in path for path in frames.requests)


def test_the_addition_is_explained_and_goes_with_its_import(frames, project):
    assert added(project, "import zones") == {"zone-data": "1.0"}
    assert "train.py:1 imports zones" in project.run("why", "zone-data").stdout
    assert added(project, "import os") == {}


def test_what_a_package_imports_without_declaring_it(frames, project):
    frames.add("app 1.0", "frames", code="import zones, six, stranger")
    frames.add("six 1.16")
    frames.add("stranger 1.0")
    told = project.lock("app").stdout
    assert "note: app 1.0 imports stranger, which no locked package provides" in told
    assert project.pins() == {"app": "1.0", "frames": "2.0", "six": "1.16", "zone-data": "1.0"}


def test_a_lazy_part_with_a_stand_in_adds_no_package(index, project):
    code = "if TYPE_CHECKING:\n    from .extra import Solver\nfrom app import Solver"
    index.add("app 1.0", code=code, files={"app/extra.py": "import scipy"})
    index.add("scipy 1.0")
    project.lock("app")
    assert project.pins() == {"app": "1.0"}


def test_a_known_provider_that_the_index_lacks_does_not_stop_the_lock(index, project):
    index.add("frames 2.0")
    project.write("train.py", "import yaml")
    assert "train.py:1 imports yaml" in project.lock("frames").stdout
    assert project.pins() == {"frames": "2.0"}


def test_a_former_dependency_that_the_index_lacks_does_not_stop_the_lock(index, project):
    index.add("frames 1.0", "withdrawn")
    index.add("frames 2.0")
    assert added(project, "import zones") == {}


def test_check_names_an_import_that_a_pinned_file_leaves_out(frames, project):
    project.write("train.py", "import pytz")
    pins = project.write("pins.txt", "frames==2.0\n")
    assert "train.py:1 imports pytz" in project.run("check", pins, code=None).stdout


@pytest.mark.parametrize("old", [{"tag": "cp37-cp37m-manylinux1_x86_64"}, {"python": "<3.8"}])
def test_a_former_dependency_of_a_release_for_another_python(index, project, old):
    index.add("frames 1.0", "zone-data", **old)
    index.add("frames 2.0")
    index.add("zone-data 1.0", module="zones")
    assert added(project, "import zones") == {"zone-data": "1.0"}


@pytest.mark.parametrize(
    ("before", "is_added"), [("", True), ("import sys\nsys.path.insert(0, folder)\n", False)]
)
@pytest.mark.parametrize("copy", ["third_party/pytz", "vendor/pytz-2020.1/pytz"])
def test_a_copy_provides_a_module_only_from_the_path(frames, project, before, is_added, copy):
    files = {"app/__init__.py": f"{before}import pytz", f"app/{copy}/__init__.py": ""}
    frames.add("app 1.0", files=files)
    project.lock("app")
    assert ("pytz" in project.pins()) == is_added


OPTIONAL = (
    "from app.checks import is_pytz_available\nif is_pytz_available():\n    from pytz import utc\n"
)


@pytest.mark.parametrize(
    ("code", "is_added"),
    [
        (f"{OPTIONAL}def now(zone: utc): pass", True),
        (f"{OPTIONAL}class Clock:\n    def zone(self) -> list[utc]:\n        pass", True),
        (f"{OPTIONAL}class Clock(utc): pass", True),
        (f"{OPTIONAL}def now(zone: 'utc', utc=None): return utc", False),
        (f"{OPTIONAL}if is_pytz_available():\n    class Clock(utc): pass", False),
        (f"{OPTIONAL}else:\n    utc = object\ndef now(zone: utc): pass", False),
        (f"utc = None\n{OPTIONAL}def now(zone: utc): pass", False),
        (f"from __future__ import annotations\n{OPTIONAL}def now(zone: utc): pass", False),
    ],
)
def test_an_optional_import_whose_name_is_always_evaluated(frames, project, code, is_added):
    checks = "def is_pytz_available(): ..."
    frames.add("app 1.0", files={"app/__init__.py": code, "app/checks.py": checks})
    project.lock("app")
    assert ("pytz" in project.pins()) == is_added


def test_a_refusal_shows_one_of_many_releases_with_the_same_import(frames, project):
    for minor in range(8):
        frames.add(f"clock 1.{minor}", code="import pytz")
    said = project.lock("clock", "--constraint", "pytz<1", code=1).stderr
    assert said.count("imports pytz, which it does not declare") == 1
    assert "and 7 more cases of rule wheel-imports-clock" in said


def test_a_handler_that_names_the_tried_module_does_not_make_it_optional(index, project):
    index.add("setuptools 60.0", module=False, files={"pkg_resources/__init__.py": ""})
    code = "try:\n    import pkg_resources\nexcept pkg_resources.DistributionNotFound:\n    pass"
    index.add("app 1.0", code=code)
    project.lock("app")
    assert "setuptools" in project.pins()


def test_a_dropped_module_is_supplied_if_the_import_that_would_replace_it_fails(index, project):
    index.add("audioop-lts 0.2", module=False, files={"audioop.py": ""})
    index.add("app 1.0", code="try:\n    import audioop\nexcept ImportError:\n    import pyaudioop")
    project.lock("app", "--python", "3.13")
    assert "audioop-lts" in project.pins()


def test_what_a_package_skips_only_in_an_embedded_python(index, project):
    index.add("setuptools 60.0", module="pkg_resources")
    code = "import sys\nif sys.executable == 'frozen':\n    pass\nelse:\n    import pkg_resources"
    index.add("lib 1.0", code=code)
    project.lock("lib")
    assert "setuptools" in project.pins()
