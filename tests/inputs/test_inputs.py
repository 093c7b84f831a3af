"""The files people really have."""

import contextlib
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lockgen.index.pages import entries, page_for, parse_listing
from lockgen.inputs.code import code_cells, mentioned_names
from lockgen.inputs.links import parse_link
from lockgen.inputs.requirements_file import logical_lines
from lockgen.inputs.source_tree import read_source_tree
from lockgen.model.declarations import parse_core_metadata, parse_dependency
from lockgen.model.errors import Inconclusive, Place
from lockgen.system.documents import MAX_INPUT_BYTES
from support.distributions import core_metadata, wheel
from support.repositories import commit_upstream

CLEAN = "my-app>=1\nlib<2\n"


@pytest.fixture
def stack(index):
    for release in ("my-app 1.0", "lib 1.0", "lib 2.0", "extra-tool 1.0", "test-tool 1.0"):
        index.add(release)
    return index


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        "# caf\xe9\n  My_App >= 1 \t# why\n\n\nLIB\xa0< 2".encode(),
        "# caf\xe9\nmy-app>=1\nlib<2".encode("cp1252"),
        b"my-app>=1 \\\n  --hash=sha256:00 \\\n  --hash=sha256:11\nlib\\\n<2\nmy.app>=1\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_lock(stack, project, saved):
    project.lock(CLEAN)
    clean = project.files()
    project.run("-U", project.write("requirements.in", saved))
    assert project.files() == clean


def test_includes_options_and_variables(stack, other_index, project):
    other_index.add("lib 1.0+cu113")
    project.write("deps/base.txt", "my-app\n-c ../limits.txt\n--extra-index-url=${VENDOR}")
    project.write("limits.txt", "lib==1.0+cu113")
    project.lock("lib\n-r deps\\base.txt\n-rdeps/base.txt", VENDOR=other_index.url)
    assert project.pins() == {"lib": "1.0+cu113", "my-app": "1.0"}
    assert "--extra-index-url ${VENDOR}\n" in project.read("lockfiles/linux/requirements.txt")


def test_every_blocker_is_reported_in_one_run(stack, project):
    lines = {
        "numpy=1.21=py37": "conda's way to pin",
        "certifi @ file:///croot/certifi_1671487769961/work/certifi": "write certifi==VERSION",
        "-r missing.txt": "No such file",
        "-r requirements.in": "includes itself",
        "-e ./gone": "no such file or folder",
        "--frobnicate": "not an option",
        "-f ${UNSET_PLACE}": "UNSET_PLACE is not set",
        "lib=>1": "not a requirement",
        "lib==7": "no release of lib is ==7",
        "my-app==1.0+cu113": "--extra-index-url",
        "nonesuch": "no index has a package called nonesuch",
    }
    error = project.lock("\n".join(lines), code=2).stderr
    for number, complaint in enumerate(lines.values(), 1):
        assert f"requirements.in:{number}" in error
        assert complaint in error


PYPROJECT = """[project]
name = "Mine"
version = "1"
requires-python = ">=3.8"
dependencies = ["my-app", "never; python_version < '3'"]
[project.optional-dependencies]
train = ["extra-tool"]
all = ["mine[train]"]
[dependency-groups]
test = ["test-tool"]
dev = [{include-group = "test"}, "lib<2"]
"""


def test_pyproject(stack, project):
    arguments = ["--target", "linux", project.write("pyproject.toml", PYPROJECT)]
    project.run(*arguments)
    assert project.pins().keys() == {"my-app"}
    project.run(*arguments, "--extra", "all", "--group", "dev")
    assert project.pins().keys() == {"my-app", "extra-tool", "test-tool", "lib"}
    assert "no input has the extra gpu" in project.run(*arguments, "--extra", "gpu", code=2).stderr
    assert "pyproject.toml:4" in project.run(*arguments, "--python", "3.7", code=2).stderr
    project.write("pyproject.toml", PYPROJECT.replace('"extra-tool"', '"extra-tool==7"'))
    assert "pyproject.toml:7" in project.run(*arguments, "--extra", "train", code=1).stderr


def test_uv_sources_are_followed(stack, project):
    project.write("vendor/pyproject.toml", '[project]\nname = "my-app"\nversion = "9"')
    project.write("pyproject.toml", PYPROJECT + '[tool.uv.sources]\nmy_app = {path = "vendor"}')
    project.run("--target", "linux", "pyproject.toml")
    assert project.record()["pins"]["my-app"]["url"] == "./vendor"


BUILT = core_metadata("mine", "1", ["my-app", "lib; python_version < '3.8'"])
BACKEND = f"""import pathlib
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    info = pathlib.Path(folder, "mine-1.dist-info")
    info.mkdir()
    info.joinpath("METADATA").write_text({BUILT!r})
    return info.name
"""


@pytest.mark.parametrize(
    "files",
    [
        {"setup.cfg": "[options]\ninstall_requires =\n my-app\n lib; python_version < '3.8'"},
        {"setup.py": "setup(name='m', install_requires=['my-app', 'lib; python_version<\"3.8\"'])"},
        {
            "setup.py": "setup(install_requires=computed())",
            "backend.py": BACKEND,
            "pyproject.toml": '[build-system]\nrequires=[]\nbuild-backend="backend"\n'
            'backend-path=["."]',
        },
        {"environment.yml": "dependencies:\n- python=3.7\n- pip:\n  - my-app  # x\n  - lib>=1\n"},
    ],
)
def test_other_project_files(stack, project, files):
    for name, text in files.items():
        project.write(name, text)
    project.run("--target", "linux", "--python", "3.7", next(iter(files)))
    assert project.pins() == {"lib": "2.0", "my-app": "1.0"}


@pytest.mark.parametrize("spelling", [".[train]", '".[train]"', ".['train']", "'.'[train]"])
def test_an_editable_project_is_carried_through_with_its_dependencies(stack, project, spelling):
    project.write("pyproject.toml", PYPROJECT)
    assert "no hashes were written" in project.lock(f"-e {spelling}").stdout
    assert project.pins().keys() == {"mine", "my-app", "extra-tool"}
    assert "\n-e .[train]\n" in project.read("lockfiles/linux/requirements.txt")


@pytest.fixture
def upstream(project):
    return lambda files: commit_upstream(project, files)


def test_git_is_pinned_to_a_commit_until_an_upgrade(stack, project, upstream):
    url, first = upstream({"sub/setup.py": "setup(name='fork', install_requires=['lib<2'])"})
    stack.add("user 1.0", "fork>=3")
    project.lock(f"user\n-e {url}@main#egg=fork&subdirectory=sub")
    line = f"fork @ {url}@{first}#subdirectory=sub\n"
    assert line in project.read("lockfiles/linux/requirements.txt")
    assert project.pins()["lib"] == "1.0"
    _, second = upstream({"sub/README": ""})
    project.run("--check", "--offline")
    project.run("-P", "fork")
    assert second in project.read("lockfiles/linux/constraints.txt")
    project.lock(f"fork@{url}@{first[:8]}#subdirectory=sub")
    assert line in project.read("lockfiles/linux/requirements.txt")


def test_git_that_can_be_neither_read_nor_built_needs_a_declaration(project, upstream):
    url, commit = upstream({"setup.py": "setup(**computed())"})
    assert "--declare 'upstream:'" in project.lock(url, code=3).stderr
    project.lock(url, "--declare", "upstream:")
    assert f"\n{url}@{commit}\n" in project.read("lockfiles/linux/requirements.txt")
    assert "requirements.in:1: git failed" in project.lock(f"{url}@nowhere", code=3).stderr


@pytest.mark.slow
def test_wheels_by_url_and_path_keep_their_hashes_and_verify(stack, other_index, project):
    other_index.add("remote 1.0", "lib<2")
    local, content = wheel("local", "1.0", core_metadata("local", "1.0"))
    project.write(f"wheels/{local}", content)
    url = f"{other_index.root}/files/remote-1.0-py3-none-any.whl"
    project.lock(f"{url}\nwheels/{local}", "--verify")
    assert project.pins() == {"lib": "1.0", "local": "1.0", "remote": "1.0"}
    hashed = ["--require-hashes", "-r", "lockfiles/linux/requirements.txt"]
    project.pip(project.virtualenv(), "install", *hashed)


def test_a_url_in_metadata_is_not_met_by_a_namesake(stack, project):
    stack.add("app 1.0", f"lib @ {stack.root}/elsewhere/lib.zip")
    assert "lib must come from a URL" in project.lock("app", code=1).stderr


@pytest.mark.parametrize("where", ["old.txt", "lockfiles/linux/requirements.txt"])
def test_another_tools_output_seeds_the_pins(stack, project, where):
    project.write(where, "# compiled\nlib==1.0 \\\n    --hash=sha256:00\n    # via x\ngone==1\n")
    project.lock("lib", *(["--seed", where] if where == "old.txt" else []))
    assert project.pins() == {"lib": "1.0"}


def test_limits_on_inputs(project):
    for depth in range(40):
        project.write(f"{depth}.txt", f"-r {depth + 1}.txt")
    assert "deeper than the limit of 32" in project.lock("-r 0.txt", code=2).stderr
    with project.write("huge.txt", "").open("wb") as huge:
        huge.truncate(65 * 2**20)
    assert "larger than the limit" in project.lock("-r huge.txt", code=2).stderr


SYNTAX = st.lists(
    st.sampled_from([*"a1 .-_[]@#&=;:/\\<>*,'\"()\n\r", "git+https://", "egg=", ".whl", "setup("]),
    max_size=30,
).map("".join)


@given(st.lists(st.text("abz019=<>.", min_size=2, max_size=9)), st.data())
def test_logical_lines_ignore_layout(words, data):
    text = ""
    for word in words:
        cut = data.draw(st.integers(1, len(word)))
        ending = data.draw(st.sampled_from(["\n", "\r\n", " # note \\\n", "\n\n"]))
        text += f"  {word[:cut]}\\\n{word[cut:]}{ending}"
    assert [line for _, line in logical_lines(text)] == words


@given(SYNTAX)
def test_parsers_fail_only_in_their_own_way(text):
    with contextlib.suppress(ValueError):
        link = parse_link(text, Place("file", 1))
        assert link is None or "#" not in link.location
    with contextlib.suppress(ValueError):
        assert parse_dependency(text).name
    assert parse_core_metadata(f"Name: a\nRequires-Dist: {text}").name == "a"
    for name in ("setup.py", "setup.cfg", "pyproject.toml", "a.egg-info/requires.txt"):
        assert all(isinstance(each, str) for each in read_source_tree({name: text}).requires)


@given(SYNTAX)
def test_only_well_formed_file_names_reach_the_solver(name):
    files = [{"filename": f"a-1{name}.tar.gz", "url": name}]
    pages = [("json", json.dumps({"files": files})), ("html", f'<a href="a-1{name}.tar.gz">x</a>')]
    for kind, body in pages:
        with contextlib.suppress(Inconclusive):
            base, listed = parse_listing("http://127.0.0.1/", kind, body.encode())
            page = page_for("a", base, entries(listed))
            assert not set("".join(page.versions)) & set(" \n\r\\#;/")


@pytest.mark.slow
def test_a_long_string_in_the_code_costs_little_memory(tmp_path):
    script = tmp_path / "train.py"
    script.write_text('weights = "' + "0\\n" * 300_000 + '"; Trainer')
    tracemalloc.start()
    names = mentioned_names(code_cells(script)[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "Trainer" in names
    assert peak < MAX_INPUT_BYTES + 10 * 2**20
