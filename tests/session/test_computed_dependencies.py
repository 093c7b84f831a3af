"""Dependencies that only a build backend can tell."""

import pytest

from support import kernels
from support.distributions import backend_files
from support.repositories import commit_upstream

pytestmark = pytest.mark.slow
COMPUTED = "['lib<%d' % sys.version_info[0]]"
FAILS = "raise OSError('no luck')"
PUBLISHED = {
    "setup.py": "setup(name='app', install_requires=compute())",
    "app.egg-info/requires.txt": "lib<2",
}


@pytest.fixture(autouse=True)
def lib(index):
    for version in ("1.0", "2.0", "3.0"):
        index.add(f"lib {version}")


@pytest.mark.parametrize("published", [{}, PUBLISHED])
def test_a_source_release_is_built_once(project, index, published):
    index.add("tool 1.0")
    files = backend_files("app", "1.0", "import tool", COMPUTED, ["tool"])
    index.add_source("app 1.0", files | published)
    assert "Building app==1.0" in project.lock("app").stderr
    assert project.pins() == {"app": "1.0", "lib": "2.0"}
    assert "Building" not in project.run("--check", "--offline").stderr
    project.run("verify", "lockfiles/linux")


def test_a_cutoff_from_before_build_backends_still_gets_one(project, index):
    index.add("setuptools 40.8.0", day="2019-02-05")
    files = backend_files("app", "1.0", "", "[]", ["setuptools>=40.8.0"])
    index.add_source("app 1.0", files, day="2018-01-01")
    assert "Building app==1.0" in project.lock("app", "--as-of", "2018-09-01").stderr


@pytest.mark.parametrize("way", ["git", "folder"])
def test_a_repository_or_folder_is_built_and_left_clean(project, way):
    files = backend_files("app", "1.0", "open('litter', 'w')", COMPUTED)
    url, _ = commit_upstream(project, files)
    project.lock(url if way == "git" else "-e ./upstream", "--verify")
    assert project.pins() == {"app": None, "lib": "2.0"}
    assert not (project.folder / "upstream/litter").exists()


def test_a_release_whose_build_fails_is_passed_over_or_refused(project, index):
    index.add("app 0.9")
    index.add_source("app 1.0", backend_files("app", "1.0", FAILS))
    said = project.lock("app==1.0", code=3).stderr
    assert "dependencies of app==1.0 are unknown" in said and "no luck" in said
    assert "app 0.9 (newest 1.0): 1.0 has" in project.lock("app").stdout
    project.lock("app==1.0", "--declare", "app==1.0: lib<2")
    assert project.pins() == {"app": "1.0", "lib": "1.0"}


def test_the_publishers_list_stands_in_only_where_this_machine_may_lack_a_compiler(project, index):
    files = backend_files("app", "1.0", FAILS) | PUBLISHED
    index.add_source("app 1.0", files)
    assert "cannot be installed" in project.lock("app", code=1).stderr
    index.add_source("app 2.0", files | {"Cargo.toml": ""})
    assert "its publisher's machine" in project.lock("app").stdout
    assert project.pins() == {"app": "2.0", "lib": "1.0"}


def test_nothing_is_built_without_isolation(project, index):
    index.add_source("app 1.0", backend_files("app", "1.0", requires=COMPUTED))
    project.write("requirements.in", "app")
    said = project.call(*kernels.command("no isolation"), "--target", "linux", code=3).stderr
    assert "no isolation" in said and "--declare" in said
