import pytest

from support.running import add_program, ask_for, installed


@pytest.fixture(autouse=True)
def packages(index, project):
    index.add("lib 1.0", day="2020-01-01")
    index.add("lib 2.0", day="2020-01-01")
    add_program(index, "pytest 8.3", "lib", day="2020-01-01")
    add_program(index, "pytest 8.4", "lib", day="2022-01-01")
    add_program(index, "pytest 9.0", "lib>=2")
    for name in ("pytest-cov", "pytest-xdist", "pytest-mock", "sphinx", "helper", "hypothesis"):
        index.add(f"{name} 1.0")
    ask_for(project, "lib<2")


def supplied(project):
    return installed(project).keys() - project.pins("here").keys()


def test_the_runner_fits_the_lock_and_stays_out_of_it(project):
    assert project.run("run", "pytest").stdout == "pytest 8.4\n"
    assert project.pins("here") == {"lib": "1.0"}
    project.run("run", "python", "-c", "import pytest")
    project.run("sync")
    assert installed(project) == {"lib": "1.0"}
    assert project.run("run", "timeout", "60", "pytest").stdout == "pytest 8.4\n"


def test_the_runner_is_of_the_locks_day_and_suits_its_python(index, project):
    add_program(index, "pytest 5.0", day="2019-01-01")
    assert project.run("run", "--prefer-date", "2019-06-01", "pytest").stdout == "pytest 8.3\n"


def test_a_scripts_argument_names_no_runner(project):
    project.write("train.py", "")
    project.run("run", "python", "train.py", "-m", "pytest")
    assert not supplied(project)


def test_a_runner_that_cannot_fit_is_refused(index, project):
    add_program(index, "nose2 1.0", "lib>=2")
    assert "no release of nose2 fits the lock" in project.run("run", "nose2", code=1).stderr


def test_plugins_follow_the_settings_and_the_options(project):
    project.run("run", "pytest")
    project.write("setup.cfg", "[tool:pytest]\naddopts = --cov=src\n")
    project.run("run", "pytest")
    assert supplied(project) == {"pytest", "pytest-cov"}
    project.run("run", "pytest", "-n4")
    assert supplied(project) == {"pytest", "pytest-cov", "pytest-xdist"}


_PROJECT = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["lib<2"]\n'
_NEEDS = '["pytest<8.4", "helper", "sphinx; os_name == \'nt\'"]'
_LISTS = {
    "extra": ("pyproject.toml", f"{_PROJECT}optional-dependencies.test = {_NEEDS}"),
    "group": ("pyproject.toml", f"{_PROJECT}[dependency-groups]\ntests = {_NEEDS}"),
    "file": ("tests/requirements.txt", "-r ../requirements.txt\npytest<8.4\nhelper"),
    "setup": ("setup.py", f"e = {{'t': {_NEEDS}, 'd': ['sphinx']}}\nsetup(tests_require=e['t'])"),
}


@pytest.mark.parametrize("kind", _LISTS)
def test_a_list_for_tests_is_supplied_whole(project, kind):
    project.write(*_LISTS[kind])
    assert project.run("run", "pytest").stdout == "pytest 8.3\n"
    assert supplied(project) == {"pytest", "helper"}


def test_a_standard_module_in_a_list_for_tests_is_passed_over(project):
    project.write("setup.py", "setup(tests_require=['unittest', 'helper'])")
    project.run("run", "pytest")
    assert supplied(project) == {"pytest", "helper"}


def test_a_developers_list_gives_plugins_and_what_the_tests_import(project):
    project.write("requirements-dev.txt", "sphinx\nhelper\npytest-mock\npytest==8.3")
    project.write("tests/conftest.py", "import helper")
    project.write("tests/test_one.py", "")
    assert project.run("run", "pytest").stdout == "pytest 8.3\n"
    assert supplied(project) == {"pytest", "pytest-mock", "helper"}


def test_what_the_tests_import_through_the_project_is_supplied(project):
    project.write("lab/__init__.py", "")
    project.write("lab/testing/__init__.py", "from . import cases")
    project.write("lab/testing/cases.py", "import hypothesis")
    project.write("tests/test_one.py", "import lab.testing")
    project.run("run", "pytest", "tests")
    assert supplied(project) == {"pytest", "hypothesis"}


def test_only_known_imports_of_the_named_tests_are_supplied(project):
    project.write("tests/test_one.py", "import helper")
    project.write("tests/test_two.py", "import hypothesis")
    project.run("run", "pytest", "tests/test_one.py::test_it")
    assert supplied(project) == {"pytest"}
    project.run("run", "pytest", "tests")
    assert supplied(project) == {"pytest", "hypothesis"}


def test_a_need_that_does_not_fit_moves_no_pin(index, project):
    index.add("greedy 1.0", "lib>=2")
    project.write("test-requirements.txt", "greedy\nhelper")
    said = project.run("run", "pytest").stderr
    assert "the tests ask for greedy, which cannot be installed beside the lock" in said
    assert installed(project) == {"lib": "1.0", "pytest": "8.4", "helper": "1.0"}


def test_the_rules_apply_to_what_is_supplied(index, project):
    index.add("helper 2.0")
    project.rule("clash", "helper>=2", "lib<2")
    project.write("test-requirements.txt", "helper")
    project.run("run", "pytest")
    assert installed(project)["helper"] == "1.0"


def test_a_name_for_a_private_index_is_not_sought_on_the_public_one(index, other_index, project):
    project.write("test-requirements.txt", f"--extra-index-url {other_index.url}\nhelper")
    assert "name an index of their own" in project.run("run", "pytest").stderr
    assert not any("helper" in path for path in index.requests)
