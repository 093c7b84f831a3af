"""Which inputs and options a run takes."""

import pytest

from support.project import Project


@pytest.fixture
def stack(index):
    index.add("app 1.0")
    index.add("other 1.0")


def test_recorded_inputs_and_options_are_reused(stack, project):
    project.run("--target", "linux", "--python", "3.8", project.write("deps/train.txt", "app"))
    before = project.files()
    assert "deps/train.txt again" in project.run("--target", "linux").stderr
    assert project.files() == before


def test_pyproject_settings_are_followed_when_they_change(stack, project):
    project.write("a.txt", "other")
    project.write("pyproject.toml", '[tool.lockgen]\ntarget="linux"\ninputs=["a.txt"]\ngpu="T4"\n')
    project.run()
    assert project.record()["target"]["gpu"] == "T4"
    project.write("pyproject.toml", '[tool.lockgen]\ntarget="linux"\ninputs=["a.txt"]\n')
    project.run()
    assert "gpu" not in project.record()["target"]
    project.write("pyproject.toml", '[tool.lockgen]\ntarget="linux"\ninptus=["a.txt"]\n')
    assert "pyproject.toml:3: Object contains unknown field `inptus`" in project.run(code=2).stderr


def test_an_input_is_never_overwritten(stack, project):
    project.write("requirements.txt", "app\n")
    project.run("--target", "linux", "-o", ".", "requirements.txt", code=2)
    project.lock("other", "-o", ".", code=2)
    assert project.read("requirements.txt") == "app\n"


@pytest.mark.parametrize("first_from", [".", "sub"])
def test_a_lock_keeps_its_project_wherever_it_is_made_again(stack, project, first_from):
    project.write("requirements.in", "app")
    places = {".": project, "sub": Project(project.folder / "sub", project.environment)}
    ways = {".": "", "sub": "../"}

    def lock_from(place):
        way = ways[place]
        places[place].run("-t", "linux", f"{way}requirements.in", "-o", f"{way}lockfiles/linux")

    lock_from(first_from)
    before = project.files()
    for place in places:
        lock_from(place)
        assert project.files() == before
        project.run("--check")
