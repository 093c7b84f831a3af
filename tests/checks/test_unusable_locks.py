"""A lock that could not be installed or imported is mended or refused, with nothing run."""

import pytest

OLD_TOOLS = {"pip": "24.0", "setuptools": "66.1", "wheel": "0.38"}
MALFORMED = "setup(name='app', install_requires=[], extras_require={'video': ['codec>=3.']})"


@pytest.fixture
def tools(index):
    for name, versions in {
        "setuptools": ("57.5", "66.1", "82.0"),
        "wheel": ("0.38", "0.45"),
        "pip": ("24.0", "25.0"),
        "numpy": ("2.0",),
    }.items():
        for version in versions:
            index.add(f"{name} {version}")
    return index


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        (MALFORMED, OLD_TOOLS),
        (
            "setup(name='app', python_requires='>=3.6.*')",
            {"setuptools": "66.1", "wheel": "0.45"},
        ),
        ("setup(name='app', use_2to3=True)", {"setuptools": "57.5", "wheel": "0.45"}),
        (
            "import numpy\nsetup(name='app')",
            {"numpy": "2.0", "setuptools": "82.0", "wheel": "0.45"},
        ),
        ("setup(name='app', extras_require={'video': ['codec>=3']})", {}),
    ],
)
def test_an_old_build_gets_its_tools(tools, project, setup, expected):
    tools.add_source("app 1", {"setup.py": setup})
    said = project.lock("app", "--python", "3.11").stdout
    assert project.pins() == {"app": "1", **expected}
    assert ("--no-build-isolation" in said) == bool(expected)
    project.run("--check")
    said = project.run("check", "--python", "3.11", project.write("pins.txt", "app==1")).stdout
    assert ("--no-build-isolation" in said) == bool(expected)


@pytest.mark.parametrize(
    "setup", ["setup(name='app', use_2to3=True)", "import imp\nsetup(name='app')"]
)
def test_a_build_that_cannot_run_on_this_python_is_refused(tools, project, setup):
    tools.add_source("app 1", {"setup.py": setup})
    assert "Use Python 3.11" in project.lock("app", "--python", "3.12", code=1).stderr
    project.run("check", "--python", "3.12", project.write("pins.txt", "app==1"), code=1)


def test_a_pin_that_rules_out_the_tools_is_refused(tools, project):
    tools.add_source("app 1", {"setup.py": MALFORMED})
    assert "way out: change setuptools" in project.lock("app\nsetuptools>=82", code=1).stderr


def test_a_wheel_that_only_an_older_pip_reads(tools, project):
    tools.add("app 1", "numpy>=1.9.*")
    assert "build-requirements.txt" in project.lock("app").stdout
    assert project.pins() == {"app": "1", "numpy": "2.0", "pip": "24.0"}


@pytest.fixture
def keras(index):
    pick = "import os\n__import__(os.environ.get('KERAS_BACKEND', 'tensorflow'))"
    index.add("keras 3.0", code=pick)
    index.add("keras 2.15")
    index.add("tensorflow 2.16", "keras>=3")
    index.add("tensorflow-cpu 2.16", "keras>=3", module="tensorflow")
    index.add("jax 1")
    index.add("tuner 1", "keras")
    index.add("addons 1", code="import tensorflow")
    return index


@pytest.mark.parametrize(
    ("asked", "added"),
    [
        ("keras", {"tensorflow"}),
        ("tuner", {"keras", "tensorflow"}),
        ("keras jax", set()),
        ("keras tensorflow-cpu", set()),
        ("addons", {"keras", "tensorflow"}),
        ("addons tensorflow-cpu", {"keras"}),
    ],
)
def test_a_missing_framework_is_added(keras, project, asked, added):
    said = project.lock(asked.replace(" ", "\n")).stdout
    assert project.pins().keys() == {*asked.split(), *added}
    assert ("Set KERAS_BACKEND=jax" in said) == ("jax" in asked)
    project.run("--check")


def test_the_code_chooses_the_backend(keras, project):
    project.write("train.py", "import os\nos.environ['KERAS_BACKEND'] = 'jax'\nimport keras")
    project.lock("keras", "--code", "train.py")
    assert project.pins().keys() == {"keras", "jax"}


def test_with_no_backend_that_fits_it_is_refused(keras, project):
    assert "without a backend" in project.lock("keras==2.15\njax", code=1).stderr
    report = project.run("check", project.write("pins.txt", "keras==3.0"), code=1).stdout
    assert "fix: add tensorflow==2.16" in report
    project.run("check", project.write("pins.txt", "keras==3.0\njax"))


@pytest.mark.slow
def test_verification_imports_it_with_the_locked_backend(keras, index, project):
    index.add("jax 0.1")
    project.write("lockgen-exercises/keras.py", "pass")
    project.lock("keras\njax==0.1", "--verify")
