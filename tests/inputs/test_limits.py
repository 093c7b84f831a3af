"""Too many requirements are refused before any request, and large files of other kinds are not."""

import json

import pytest


def names(count, start=0):
    return "".join(f"lib{number}\n" for number in range(start, start + count))


@pytest.mark.parametrize("command", [("-t", "linux"), ("check",)])
@pytest.mark.parametrize(
    ("files", "said"),
    [
        (lambda: {"r.txt": "lib\n" * (3 * 2**20)}, "limit of 8 MB"),
        (lambda: {"r.txt": "lib\n" * 10_001}, "r.txt:10001"),
        (lambda: {"r.txt": "lib" + ">=1," * 2000 + "<2"}, "4,000 characters"),
        (lambda: {"r.txt": names(2000) + "-r b", "b": names(2000, 2000)}, "3,000 packages"),
        (lambda: {"r.txt": "-r a\n-r b", **dict.fromkeys("ab", "#" * 5 * 2**20)}, "limit of 8 MB"),
    ],
)
def test_the_limit_is_named(index, project, command, files, said):
    for name, text in files().items():
        project.write(name, text)
    assert said in project.run(*command, "r.txt", code=2).stderr
    assert not index.requests


@pytest.mark.parametrize("name", ["pyproject.toml", "environment.yml", "Pipfile"])
def test_files_that_people_write_are_small(project, name):
    project.write(name, "#" * 2**21)
    assert "limit of 1 MB" in project.run("-t", "linux", name, code=2).stderr


@pytest.mark.parametrize(("lines", "said"), [(10_001, "10,000 lines"), (100_000, "limit of 1 MB")])
def test_a_notebook_with_too_many_commands(project, lines, said):
    cell = {"cell_type": "code", "source": "!pip install lib\n" * lines}
    project.write("n.ipynb", json.dumps({"cells": [cell]}))
    assert said in project.run("-t", "linux", "n.ipynb", code=2).stderr


def test_a_notebooks_outputs_and_a_long_list_of_constraints_are_fine(index, project):
    index.add("lib 1.0")
    cell = {"cell_type": "code", "source": "!pip install lib", "outputs": ["x" * 9 * 2**20]}
    project.write("n.ipynb", json.dumps({"cells": [cell]}))
    project.write("limits.txt", names(5000))
    project.run("-t", "linux", "n.ipynb", "--constraint", "limits.txt")
