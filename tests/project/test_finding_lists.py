"""Bare `lockgen` finds what a folder asks for."""

import json

import pytest

from support.history import commit

PROJECT = '[project]\nname = "mine"\nversion = "1"\ndependencies = {}\n'
NOTEBOOK = json.dumps(
    {
        "nbformat": 4,
        "metadata": {},
        "cells": [{"cell_type": "code", "source": ["!pip install lib\n"], "metadata": {}}],
    },
    indent=1,
)
LAYOUTS = {
    "requirements": {"requirements.txt": "lib"},
    "a misspelt name": {"requirement.txt": "lib"},
    "a folder of them": {"requirements/base.txt": "lib", "requirements/docs.txt": "other"},
    "beside others": {"requirements.txt": "lib", "requirements-dev.txt": "other"},
    "the GPU's": {"requirements-gpu.txt": "lib", "requirements-mac.txt": "other"},
    "a folder below": {"api/requirements.txt": "lib", "docs/requirements.txt": "other"},
    "pyproject": {"pyproject.toml": PROJECT.format('["lib"]')},
    "a tool's pyproject": {"pyproject.toml": "[tool.black]\n", "requirements.txt": "lib"},
    "setup.py": {"setup.py": "from setuptools import setup\nsetup(install_requires=['lib'])"},
    "setup.cfg": {"setup.cfg": "[options]\ninstall_requires =\n    lib\n"},
    "a setup.py that adds to its list": {
        "setup.py": "R = []\nR += [f'lib>={low()}']\nsetup(install_requires=R)"
    },
    "a setup.cfg on one line": {"setup.cfg": "[options]\ninstall_requires = lib; lib>1\n"},
    "a setup.cfg with references": {
        "setup.cfg": "[options]\nown = lib\ninstall_requires =\n  %(own)s; \\\n  os_name != 'nt'\n"
    },
    "a range that only old pips took": {"requirements.txt": "lib>=1.0.*"},
    "a fault in an extra": {
        "pyproject.toml": PROJECT.format('["lib"]') + 'optional-dependencies.a = ["b c"]'
    },
    "a setup.py with a table of arguments": {"setup.py": "setup(**{'install_requires': ['lib']})"},
    "a setup.py that fills a table": {"setup.py": "a['install_requires'] = ['lib']\nsetup(**a)"},
    "a setup.py with a function": {
        "setup.py": "def f():\n    r = ['lib']\n    return r\nsetup(install_requires=f())"
    },
    "a setup.py with a table made from a list": {
        "setup.py": "every = ['other', 'lib>1', 'numpy']\nd = {name(e): e for e in every}\n"
        "setup(install_requires=list([d['lib'], d['numpy'] + ';python_version<\"3\"']))"
    },
    "a setup.py with nothing for the documentation": {
        "setup.py": "if docs:\n    R = []\nelse:\n    R = ['lib']\nsetup(install_requires=R)"
    },
    "a setup.py that passes its list to a function": {
        "setup.py": "R = 'lib lib>1'.split()\nsetup(install_requires=more(R, ['other']))"
    },
    "a setup.py that works out a name": {
        "setup.py": "setup(install_requires=['lib', 'other' + cuda(), f'other{cuda()}'])"
    },
    "a setup.py with more for another system": {
        "setup.py": "R = ['lib'] + (['other'] if nt else [])\nif py2:\n    R = R + ['numpy']\n"
        "setup(install_requires=R)"
    },
    "a setup.py that adds up lists of one": {
        "setup.py": "d = {'a': ['lib'], 'b': ['lib']}\nsetup(install_requires=d['a'] + d['b'])"
    },
    "nbdev": {
        "setup.py": "c.read('settings.ini')\nsetup(install_requires=c['DEFAULT'].get(key))",
        "settings.ini": "[DEFAULT]\nrequirements = lib lib>1\ndev_requirements = other\n",
    },
    "a file for something else": {
        "pyproject.toml": PROJECT.format('["lib"]'),
        "requirements/wheel.txt": "other",
    },
    "an egg-info": {"a.egg-info/requires.txt": "[dev]\nother", "b/c/requirements.txt": "lib"},
    "Pipfile": {"Pipfile": '[packages]\nlib = "*"\n[dev-packages]\nother = "*"\n'},
    "conda": {"environment.yml": "dependencies:\n- pip\n- pip:\n  - lib\n"},
    "Dockerfile": {"Dockerfile": "FROM scratch\nRUN pip install -U pip && \\\n pip install lib\n"},
    "notebook": {"train.ipynb": NOTEBOOK},
    "script": {"train.py": '# /// script\n# dependencies = ["lib"]\n# ///\n'},
    "an environment's files": {
        "requirements.txt": "lib",
        "venv/pyvenv.cfg": "",
        "venv/requirements.txt": "other",
    },
}


@pytest.fixture(autouse=True)
def releases(index):
    for name in ("lib", "other", "numpy", "pyyaml", "scikit-learn"):
        index.add(f"{name} 1.0")
        index.add(f"{name} 2.0")


def lock(project, files, *arguments, **options):
    for name, content in files.items():
        project.write(name, content)
    return project.run("--target", "linux", *arguments, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_list_is_found(project, layout):
    assert "Dependencies: from " in lock(project, LAYOUTS[layout]).stdout
    assert project.pins() == {"lib": "2.0"}
    project.run("--check")


def test_nothing_named_means_this_machine(project):
    project.write("requirements.txt", "lib")
    assert "in lockfiles/here" in project.run().stdout
    assert project.pins("here") == {"lib": "2.0"}


def test_a_described_machine_is_not_this_one(project):
    project.write("requirements.txt", "lib")
    project.run("--gpu", "H100")
    assert project.record()["target"]["gpu"] == "H100"


def test_a_folder_is_an_input(project):
    lock(project, {"a/requirements.txt": "lib", "b/requirements.txt": "other"}, "b")
    assert project.pins() == {"other": "2.0"}


def test_what_git_ignores_is_not_read(project):
    commit(project, "2020-01-01", {".gitignore": "scratch/", "src/requirements.txt": "lib"})
    lock(project, {"scratch/requirements.txt": "other"})
    assert project.pins().keys() == {"lib"}


def test_a_project_and_its_requirements_file_are_both_read(project):
    lock(project, {"pyproject.toml": PROJECT.format('["lib"]'), "requirements.txt": "other==1.0"})
    assert project.pins() == {"lib": "2.0", "other": "1.0"}
    lock(project, {"requirements.txt": "other==2.0"})
    assert project.pins()["other"] == "2.0"


def test_a_generated_file_only_seeds_the_pins(project):
    generated = "lib==1.0\n    # via mine\nother==1.0\n    # via nothing\n"
    files = {"pyproject.toml": PROJECT.format('["lib"]'), "requirements.txt": generated}
    assert "starting from those of requirements.txt" in lock(project, files).stdout
    assert project.pins() == {"lib": "1.0"}
    project.run("-U")
    assert project.pins() == {"lib": "2.0"}


def test_another_tools_lock_seeds_the_pins(project):
    theirs = json.dumps({"_meta": {}, "default": {"lib": {"version": "==1.0"}}, "develop": {}})
    lock(project, {"Pipfile": '[packages]\nlib = "*"\n', "Pipfile.lock": theirs})
    assert project.pins() == {"lib": "1.0"}


def test_a_damaged_lock_is_no_reason_to_have_none(project):
    said = lock(project, {"pyproject.toml": PROJECT.format('["lib"]'), "poetry.lock": "<<<<"})
    assert "the pins of poetry.lock were not used" in said.text


def test_a_setup_script_that_was_only_found_is_never_run(project):
    mark = project.outbox() / "ran"
    script = f"""from setuptools import setup
open({str(mark)!r}, "w")
setup(name="mine", install_requires=compute())
"""
    lock(project, {"setup.py": script, "requirements.txt": "lib"})
    assert project.pins() == {"lib": "2.0"}
    assert not mark.exists()


def test_a_range_in_a_variable_of_a_setup_script_binds(project):
    lock(project, {"setup.py": "most = '2'\nsetup(install_requires=[f'lib<{most}'])"})
    assert project.pins() == {"lib": "1.0"}


@pytest.mark.parametrize(("code", "added"), [("import graphs", {"graph-kit"}), ("", set())])
def test_the_imports_decide_what_a_setup_script_adds_under_a_test(project, index, code, added):
    index.add("graph-kit 1.0", module="graphs")
    script = "R = ['lib']\nif not docs:\n    R.append('graph-kit')\nsetup(install_requires=R)"
    lock(project, {"setup.py": script, "train.py": code})
    assert project.pins().keys() == {"lib", *added}


def test_what_pip_could_not_install_is_left_out_and_named(project):
    lines = "lib @ file:///build/machine/lib\npkg-resources==0.0.0\nos\nyaml\n"
    said = lock(project, {"requirements.txt": lines}).text
    assert project.pins() == {"lib": "2.0", "pyyaml": "2.0"}
    assert all(f"requirements.txt:{line}: " in said for line in (1, 2, 3, 4))


def test_with_no_list_the_imports_supply_known_names_only(project, index):
    said = lock(project, {"train.py": "import os, numpy, lib\nfrom sklearn import svm\n"}).text
    assert project.pins().keys() == {"numpy", "scikit-learn"}
    assert "from the code's imports" in said
    assert "your code imports lib (train.py:1), which no locked package provides" in said
    assert "/simple/lib/" not in index.requests
    project.write("train.py", "\n\nimport os, numpy, lib\nfrom sklearn import svm\n")
    project.run("--check")


def test_the_projects_own_module_is_no_dependency(project):
    lock(project, {"train.py": "import numpy, yaml\n", "yaml.py": ""})
    assert project.pins().keys() == {"numpy"}


def test_a_default_stack_is_only_for_an_empty_folder(project):
    project.write("mine.toml", 'python = "3.11"\nglibc = "2.31"\nstack = ["other"]\n')
    project.run("--target", "mine.toml", "-o", "lockfiles/a")
    assert project.pins("a").keys() == {"other"}
    project.write("train.py", "import numpy")
    project.run("--target", "mine.toml", "-o", "lockfiles/b")
    assert project.pins("b").keys() == {"numpy"}


def test_conda_packages_become_their_equivalents(project, index):
    index.add("tables 1.0")
    index.add("cudatoolkit 10.1")
    packages = "- numpy=1.0\n- pytables\n- cudatoolkit=10.1\n- lib\n- other\n"
    files = {"environment.yml": f"dependencies:\n{packages}", "train.py": "import lib"}
    assert "no known equivalent: cudatoolkit and other" in lock(project, files).text
    assert project.pins() == {"numpy": "1.0", "tables": "1.0", "lib": "2.0"}


def test_a_private_channels_package_is_not_taken_from_the_index(project):
    environment = "channels: [ours]\ndependencies: [numpy, lib]\n"
    lock(project, {"environment.yml": environment, "train.py": "import lib"})
    assert project.pins().keys() == {"numpy"}


def test_a_dockerfiles_requirements_are_looked_for_in_the_project(project):
    dockerfile = "FROM python:3.9-slim\nARG V=1.0\nRUN pip install lib==$V -r /app/etc/more.list\n"
    lock(project, {"Dockerfile": dockerfile, "etc/more.list": "other"})
    assert project.pins() == {"lib": "1.0", "other": "2.0"}
    assert project.record()["target"]["python"] == "3.9"


def test_a_workspace_locks_its_members_and_path_sources(project):
    def member(name, needs, more=""):
        return PROJECT.replace("mine", name).format(needs) + more

    tables = """[tool.uv.workspace]
members = ["packages/*"]
[tool.uv.sources]
core = { workspace = true }
side = { path = "side", editable = true }
"""
    files = {
        "pyproject.toml": member("mine", '["core", "side"]', tables),
        "packages/core/pyproject.toml": member("core", '["lib<2"]'),
        "side/pyproject.toml": member("side", '["other"]'),
    }
    lock(project, files)
    assert project.pins() == {"core": "1", "side": "1", "lib": "1.0", "other": "2.0"}
    assert "-e ./packages/core" in project.read("lockfiles/linux/requirements.txt")
