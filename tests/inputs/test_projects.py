"""A project's dependencies and Python range never vanish, however it states them."""

import pytest

from support.repositories import commit_upstream

DYNAMIC = '[project]\nname = "p"\nversion = "1"\ndynamic = ["dependencies"]\n'
POETRY = '[tool.poetry]\nname = "p"\nversion = "1"\n[tool.poetry.dependencies]\npython = "^3.8"\n'
STUB = {"setup.py": 'from setuptools import setup\nsetup(name="p")'}
LISTED = {"deps/base.txt": "# pinned for a reason\nlib<2\n"}
SHAPES = {
    "dynamic file": {
        "pyproject.toml": DYNAMIC
        + '[tool.setuptools.dynamic]\ndependencies = {file = ["deps/base.txt"]}',
        **LISTED,
        **STUB,
    },
    "poetry": {"pyproject.toml": POETRY + 'lib = "^1"', **STUB},
    "project and poetry": {"pyproject.toml": '[project]\nname = "p"\n' + POETRY + 'lib = "~1.0"'},
    "cfg file": {
        "setup.cfg": "[options]\ninstall_requires = file: deps/base.txt",
        **LISTED,
        **STUB,
    },
}


@pytest.fixture
def stack(index):
    for release in ("lib 1.0", "lib 2.0", "lib 3.0", "tool 1.0"):
        index.add(release)
    return index


@pytest.mark.parametrize("way", ["input", "folder", "git"])
@pytest.mark.parametrize("shape", SHAPES)
def test_dependencies_are_found(stack, project, shape, way):
    url, _ = commit_upstream(project, SHAPES[shape])
    if way == "input":
        project.run("--target", "linux", f"upstream/{next(iter(SHAPES[shape]))}")
    else:
        project.lock(url if way == "git" else "-e ./upstream")
    assert project.pins()["lib"] == "1.0"


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": DYNAMIC, **STUB},
        {"setup.cfg": "[options]\ninstall_requires = file: absent.txt", **STUB},
        {"setup.py": 'setup(name="p", setup_requires=["pbr"], pbr=True)'},
        {"pyproject.toml": '[tool.flit.metadata]\nrequires = ["lib"]', **STUB},
    ],
)
def test_dependencies_that_cannot_be_read_are_not_taken_for_none(project, files):
    for name, text in files.items():
        project.write(name, text)
    assert "are unknown" in project.lock("-e .", code=3).stderr


@pytest.mark.slow
def test_poetrys_own_syntax(stack, project):
    project.write(
        "pyproject.toml",
        POETRY
        + 'lib = [{version = "^1 || ^3", python = ">=3.10"}, {version = "2.0", python = "<3.10"}]\n'
        'never = {version = "*", platform = "win32"}\ntool = {version = "1.*", optional = true}\n'
        '[tool.poetry.extras]\nmore = ["tool"]\n[tool.poetry.group.dev.dependencies]\ntool = "7"\n',
    )
    arguments = "--target", "linux", "pyproject.toml"
    project.run(*arguments, "--python", "3.12", "-c", "lib<3")
    assert project.pins() == {"lib": "1.0"}
    project.run(*arguments, "--python", "3.9", "--extra", "more")
    assert project.pins() == {"lib": "2.0", "tool": "1.0"}
    assert (
        "pyproject.toml:8 asks for tool==7"
        in project.run(*arguments, "--group", "dev", code=1).stderr
    )


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("pyproject.toml", POETRY + 'lib = "*"', 5),
        ("environment.yml", "dependencies:\n- conda-forge::python=3.9.7=h1\n- pip:\n  - lib\n", 2),
        ("environment.yml", "dependencies:\n- python >=3.8\n- pip:\n  - lib\n", 2),
    ],
)
def test_the_projects_python_range_binds(stack, project, name, text, line):
    project.write(name, text)
    error = project.run("--target", "linux", "--python", "3.7", name, code=2).stderr
    assert f"{name}:{line}: the project needs Python" in error
    project.run("--target", "linux", "--python", "3.9", name)


@pytest.mark.parametrize("way", ["flag", "file", "override", "declare"])
def test_a_url_in_a_limit_says_where_the_package_comes_from(stack, other_index, project, way):
    stack.add("app 1.0", "lib")
    other_index.add("lib 0.5")
    digest = other_index.projects["lib"][0]["hashes"]["sha256"]
    line = f"lib @ {other_index.root}/files/lib-0.5-py3-none-any.whl#sha256={digest}"
    flags = {
        "flag": ["-c", line],
        "file": ["-c", project.write("limits.txt", line)],
        "override": ["--override", line],
        "declare": ["--declare", f"app: {line}"],
    }
    project.lock("app", *flags[way])
    assert project.pins() == {"app": "1.0", "lib": "0.5"}
    project.run("--check")


def test_a_bare_python_version_says_which_patch_the_lock_needs(index, project):
    index.add("late 1.0", python=">=3.11.5")
    index.add("shim 1.0")
    index.add("client 1.0", "shim; python_full_version < '3.11.3'")
    assert (
        "needs Python 3.11.5 or later, for late 1.0"
        in project.lock("late", "--python", "3.11").stdout
    )
    assert "needs Python 3.11.3 or later" in project.lock("client", "--python", "3.11").stdout
    assert "or later" not in project.lock("late", "--python", "3.11.6").stdout
