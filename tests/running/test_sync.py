import pytest

from support.distributions import backend_files
from support.project import UV
from support.running import PYTHON, ask_for, installed, write_package

SHOW_THE_WORD = "import mine; print(mine.WORD)"


@pytest.fixture(autouse=True)
def app(index, project):
    index.add("app 1.0", "lib")
    index.add("lib 1.0")
    index.add("other 1.0")
    ask_for(project, "app")


def test_the_environment_comes_to_hold_the_lock_and_nothing_else(index, project):
    project.run("sync")
    assert installed(project) == project.pins("here") == {"app": "1.0", "lib": "1.0"}

    project.call(UV, "pip", "install", "-p", ".venv", "-i", index.url, "other")
    project.call(UV, "pip", "uninstall", "-p", ".venv", "lib")
    assert "Installed 1 package and removed other" in project.run("sync").stderr
    assert installed(project) == {"app": "1.0", "lib": "1.0"}

    index.requests.clear()
    assert ".venv already matches lockfiles/here" in project.run("sync").stderr
    assert not index.requests


def test_sync_keeps_a_stale_lock_and_says_so(project):
    project.run("--target", "linux")
    ask_for(project, "app\nother")
    assert "the lock was made before other was asked for" in project.run("sync").stderr
    assert "other" not in installed(project)


def test_a_file_that_lost_its_hash_is_not_installed(index, project):
    project.run()
    index.files["lib-1.0-py3-none-any.whl"] = index.files["other-1.0-py3-none-any.whl"]
    result = project.run("sync", "--cache-dir", project.folder.parent / "empty", code=1)
    assert "does not have its locked hash" in result.stderr
    assert installed(project) == {}


def test_a_login_in_the_inputs_reaches_the_private_index(other_index, project):
    other_index.add("private 1.0")
    other_index.login = "me:secret"
    address = other_index.url.replace("//", "//me:${TOKEN}@")
    ask_for(project, f"--extra-index-url {address}\nprivate")
    project.run(TOKEN="secret")
    project.run("sync", "--cache-dir", project.folder.parent / "empty", TOKEN="secret")
    assert installed(project) == {"private": "1.0"}


def test_an_override_is_installed_though_the_metadata_disagrees(index, project):
    index.add("strict 1.0", "lib<1")
    ask_for(project, "strict")
    project.run("sync", "--override", "lib==1.0")
    assert installed(project) == {"strict": "1.0", "lib": "1.0"}


def test_an_environment_of_the_users_is_replaced_only_when_asked(project):
    project.virtualenv(".venv")
    kept = project.write(".venv/mine.txt", "")
    assert "`lockgen sync --replace-venv`" in project.run("sync", code=1).stderr
    project.run("sync", LOCKGEN_VENV="second")
    assert kept.exists()
    assert "app" in installed(project, "second")

    project.run("sync", "--replace-venv")
    assert not kept.exists()
    assert "app" in installed(project)


def test_a_folder_that_is_no_environment_is_never_replaced(project):
    kept = project.write("data/weights.bin", "")
    result = project.run("sync", "--replace-venv", LOCKGEN_VENV="data", code=1)
    assert "data is not an environment" in result.stderr
    project.write("pyvenv.cfg", "")
    project.run("sync", "--replace-venv", LOCKGEN_VENV=".", code=2)
    assert kept.exists()


def test_a_refusal_leaves_no_environment(project):
    ask_for(project, "app>5")
    project.run("sync", code=1)
    assert not (project.folder / ".venv").exists()


@pytest.mark.parametrize("damage", ["moved", "interrupted"])
def test_a_damaged_environment_is_made_anew(project, damage):
    project.run("sync")
    old = project.write(".venv/bin/old-script", "").relative_to(project.folder)
    if damage == "moved":
        project.folder = project.folder.rename(project.folder.with_name("elsewhere"))
    else:
        project.write(".venv/.lockgen/unfinished", "")
    project.run("sync")
    assert not (project.folder / old).exists()
    assert installed(project) == {"app": "1.0", "lib": "1.0"}


def test_system_installs_into_the_python_on_path_and_removes_nothing(index, project):
    python = project.virtualenv("image")
    project.call(UV, "pip", "install", "-p", python, "-i", index.url, "other")
    project.run()
    (project.folder / "requirements.txt").unlink()  # as in an image that has only the lock
    path = f"{python.parent}:{project.environment['PATH']}"
    project.run("sync", "--system", "--frozen", PATH=path)
    assert installed(project, "image") == {"app": "1.0", "lib": "1.0", "other": "1.0"}
    assert not (project.folder / ".venv").exists()


def test_system_needs_the_locks_python(project):
    project.run()
    result = project.run("sync", "--system", PATH=str(project.folder), code=1)
    assert f"the lock is for Python {PYTHON}, and there is none on PATH" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("editable", [True, False], ids=["pep-660", "older-backend"])
def test_the_project_is_installed_as_editable(project, editable):
    write_package(project, "import lib  # a build may import what is locked", editable=editable)
    project.run("sync", "--no-code")
    assert installed(project)["mine"] == "1.0"
    project.write("src/mine/__init__.py", "WORD = 'edited'\n")
    assert project.call(".venv/bin/python", "-c", SHOW_THE_WORD).stdout == "edited\n"

    ask_for(project, "lib\nother")
    project.run("run", "true")
    assert installed(project) == {"mine": "1.0", "lib": "1.0", "other": "1.0"}

    project.run("sync", "--no-install-project")
    assert "mine" not in installed(project)
    project.call(".venv/bin/python", "-c", SHOW_THE_WORD, code=1)


def test_a_folder_in_the_lock_is_installed_as_it_was_asked_for(project):
    write_package(project)
    project.write("requirements.in", "-e .")
    project.run("sync", "--python", PYTHON)
    project.write("src/mine/__init__.py", "WORD = 'edited'\n")
    assert project.run("run", "python", "-c", SHOW_THE_WORD).stdout == "edited\n"
    assert installed(project) == {"mine": "1.0"}


def test_two_at_once_make_one_environment(project):
    both = [project.start("sync") for _ in range(2)]
    said = "".join(each.communicate()[0] for each in both)
    assert [each.returncode for each in both] == [0, 0], said
    assert said.count("Installed 2 packages") == said.count("already matches") == 1


@pytest.mark.slow
def test_a_build_against_torch_is_a_second_step(index, project):
    for release in ("torch 2.0", "setuptools 70.0", "wheel 0.45"):
        index.add(release)
    files = backend_files("kernels", "1.0", "import torch")
    metadata = "Metadata-Version: 2.2\nName: kernels\nVersion: 1.0\nRequires-Dist: torch\n"
    index.add_source("kernels 1.0", {**files, "setup.py": "import torch", "PKG-INFO": metadata})
    ask_for(project, "kernels")
    assert "old setuptools" not in project.run("sync", "--target", "linux").stderr
    assert project.record()["pins"]["kernels"]["no_build_isolation"]
    assert installed(project) == project.pins()


def test_a_project_that_cannot_be_built_is_still_imported(project):
    write_package(project, "raise OSError('README.rst is missing')")
    said = project.run("sync").stderr
    assert "the project itself could not be installed" in said
    assert "README.rst is missing" in said
    assert "mine" not in installed(project)
    assert project.call(".venv/bin/python", "-c", SHOW_THE_WORD).stdout == "first\n"


@pytest.mark.slow
def test_a_source_release_that_needs_old_tools_is_built_with_them(index, project):
    for release in ("setuptools 57.0", "setuptools 80.0", "wheel 0.37", "pip 23.0", "cython 0.29"):
        index.add(release)
    code = "import cython, lib, setuptools\nassert setuptools.__version__ == '57.0'"
    code += "\nopen('LICENCE.rst').close()"
    files = backend_files("aged", "1.0", code, tools=["setuptools"]) | {"aged/fast.pyx": ""}
    files["setup.cfg"] = "[metadata]\nlicense_file = LICENCE.rst\n"
    metadata = "Metadata-Version: 2.2\nName: aged\nVersion: 1.0\n"
    index.add_source("aged 1.0", {**files, "setup.py": "", "PKG-INFO": metadata})
    ask_for(project, "aged\nlib")
    assert "aged==1.0 was built with an old setuptools" in project.run("sync").stderr
    assert installed(project) == project.pins("here")
    assert "a build failed" in project.run("verify", "lockfiles/here", code=1).stderr


def test_a_wheel_with_malformed_metadata_is_installed(index, project):
    index.add("pip 23.0")
    index.add("frames 0.24", "lib (>=0k)")
    ask_for(project, "frames")
    project.run("sync")
    assert installed(project) == {"frames": "0.24", "lib": "1.0", "pip": "23.0"}
    project.call(UV, "pip", "check", "-p", ".venv")


def test_of_several_locks_the_one_that_fits_is_taken_and_then_kept(project):
    project.run("--target", "linux")
    project.run("--target", "macos")
    project.run("sync")
    project.run("--target", "here")
    assert "already matches lockfiles/linux" in project.run("sync").stderr
    said = project.run("sync", LOCKGEN_VENV="second", code=2).stderr
    assert "more than one of the project's locks fits this machine" in said


def test_a_lock_for_another_system_is_left_alone(project):
    project.run("--target", "macos")
    assert "`lockgen sync --target here`" in project.run("sync", code=2).stderr
    project.run("sync", "--target", "here")
    assert "already matches lockfiles/here" in project.run("sync").stderr
