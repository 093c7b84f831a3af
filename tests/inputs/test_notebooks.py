"""A notebook's commands are read as IPython, a shell and pip would read them."""

import json
import re

import pytest

from support.distributions import core_metadata, wheel


@pytest.fixture(autouse=True)
def releases(index):
    for name in ("plain", "wanted", "eager", "tmp", "pip", "install", "log", "r-txt"):
        index.add(f"{name} 1.0")
    index.add("wanted 2.0", "eager", day="2025-01-01")


def lock(project, *cells, name="n.ipynb", **options):
    sources = [cell.splitlines(keepends=True) for cell in ("!pip install plain", *cells)]
    notebook = {"cells": [{"cell_type": "code", "source": source} for source in sources]}
    project.write(name, json.dumps(notebook, indent=1))
    return project.run("-t", "linux", name, **options)


@pytest.mark.parametrize(
    "cell",
    [
        '!CMAKE_ARGS="-DA=on -DB=on" FORCE=1 pip install wanted==1.0',
        "!sudo -H -u root env A=1 time /usr/bin/pip3.10 install wanted==1.0",
        "!cd sub && pip install -qr inner.txt",
        "%cd sub\n!pip install --requirement=inner.txt",
        "!cd sub\n!(cd sub; ls); pip install -rr.txt",
        "!apt-get install -y pip; pip -q install 'wanted<2' 2>&1 | tail -n 1",
        "!pip install wanted<2 > log 2> /dev/null",
        "!pip install wanted==1.0>/dev/null &>> log",
        "!pip show wanted || python3 -m pip install wanted==1.0  # don't upgrade",
        "!pip install \"wanted==1.0; python_version>'3'\" \"tmp; os_name=='nt'\"",
        "!{sys.executable} -m pip install --upgrade-s eager --cache-dir tmp wanted==1.0",
        "%pip install --timeout 60 --log log -C a=b --src tmp -t $folder wanted==1.0",
        "!pip install --use-feature=2020-resolver --global-option tmp wanted==1.0",
        "pip install wanted==1.0",
        "%time !pip install wanted==1.0",
        "!uv pip install --system --link-mode copy -p 3.11 -qr r.txt",
        "!uv pip install --exclude-newer 2024-06-01 wanted",
        "%env UV_EXCLUDE_NEWER=2024-06-01\n!uv pip install wanted",
        "!pip install --uploaded-prior-to 2024-06-01 wanted",
        "!PIP_CONSTRAINT=r.txt pip install wanted",
        "%%bash\nset -e\nV=1.0\nif true; then\n  pip install \\\n wanted==$V\nfi",
        "%%sh\ncat > Dockerfile <<'END'\nRUN pip install tmp\nEND\npip install wanted==1.0",
        "%%capture\nif colab:\n    out = !pip install wanted==1.0",
        "!bash -c 'pip install wanted==1.0'",
        "get_ipython().system('pip install wanted==1.0')",
        "get_ipython().run_line_magic('pip', 'install wanted==1.0')",
        "subprocess.check_call(\n  [sys.executable, '-m', 'pip', 'install'] + ['wanted<2'])",
        "v = '1.0'\nos.system(f'pip install wanted=={v}')",
        "v = '1.0'\nname = 'wanted'\n!pip install $name=={v}",
        "print 'Python 2'\n!pip install wanted==1.0",
        "%conda install -y -c conda-forge wanted=1.0 pip tmp\n!pip install wanted",
    ],
)
def test_only_what_it_installs_is_locked(project, cell):
    project.write("r.txt", "wanted<2")
    project.write("sub/inner.txt", "wanted<2")
    lock(project, cell)
    assert project.pins() == {"plain": "1.0", "wanted": "1.0"}


def test_what_installs_nothing(project):
    lock(
        project,
        "!echo pip install tmp\n!echo it's\n!pip list --format freeze\n!pip help install",
        '"""\n!pip install tmp\n"""\nprint("run pip install tmp")\n# !pip install tmp',
        "%%writefile setup.sh\npip install tmp",
        "%%script false\n!pip install tmp",
        "!pip install --dry-run tmp\n!pip download tmp",
    )
    assert project.pins() == {"plain": "1.0"}


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("for name in names:\n  !pip install {name}", "only known when the notebook runs"),
        ("v = '1.0'\nif new: v = '2.0'\n!pip install wanted==$v", "only known"),
        ("command = ['pip', 'install']\nsubprocess.run(command + names)", "only known"),
        ("if new: command = 'pip install wanted'\n!{command}", "only known"),
        ("!pip install $(cat r.txt)", "only known"),
        ("!cat r.txt | xargs pip install", "only known"),
        ("!pip install -r $file", "only known"),
        ("!pip install wanted==$UNSET_VERSION", "UNSET_VERSION is not set"),
        ("subprocess.run(['pip', 'install', *names])", "only known"),
        ("!pip install --frobnicate tmp wanted", "no such option"),
        ("!pip install 'wanted", "no closing quotation"),
        ("!pip install --platform win_amd64 wanted", "cannot obey --platform"),
        ("%cd cloned\n!pip install -r r.txt", "cloned/r.txt"),
    ],
)
def test_what_cannot_be_known_is_refused_by_line(project, cell, said):
    project.write("r.txt", "wanted")
    error = lock(project, cell, code=2).stderr
    line = 12 + cell.count("\n")
    assert f"n.ipynb:{line}" in error
    assert said in error


@pytest.mark.parametrize(
    "cell",
    [
        "!pip install -i URL wanted",
        "!PIP_INDEX_URL=URL pip install wanted",
        "os.environ['PIP_INDEX_URL'] = 'URL'\n!pip install wanted",
        "!pip config set global.index-url URL\n!pip install wanted",
        "!uv pip install --default-index URL wanted",
        "!pip install --no-index -f wheels wanted",
    ],
)
def test_one_commands_index_serves_its_packages(project, other_index, cell):
    other_index.add("wanted 0.5")
    filename, content = wheel("wanted", "0.5", core_metadata("wanted", "0.5"))
    project.write(f"wheels/{filename}", content)
    lock(project, re.sub(r"\bURL\b", other_index.url, cell))
    assert project.pins() == {"plain": "1.0", "wanted": "0.5"}
    project.run("--check")


def test_options_of_one_command(index, project):
    index.add("plain 2.0rc1")
    index.add("tmp 2.0rc1")
    index.add_source("log 2.0")
    lock(project, "!pip install --pre tmp\n!pip install --only-binary :all: log")
    assert project.pins() == {"plain": "1.0", "tmp": "2.0rc1", "log": "1.0"}


@pytest.mark.parametrize("what", ["wanted", "ROOT/files/wanted-2.0-py3-none-any.whl"])
def test_no_deps(index, project, what):
    lock(project, "!pip install --no-deps " + what.replace("ROOT", index.root))
    assert project.pins() == {"plain": "1.0", "wanted": "2.0"}
    assert "--no-deps" in project.read("lockfiles/linux/requirements.txt")


def test_paths_count_from_the_notebook(project):
    project.write("pyproject.toml", '[project]\nname = "mine"\nversion = "1"\ndependencies = []')
    lock(project, "%pip install -e ..", name="notebooks/n.ipynb")
    assert project.record()["pins"]["mine"]["url"] == "."
