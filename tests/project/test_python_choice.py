"""The Python of a target that comes without one."""

import pytest

from support.history import WORK, add_built, commit


def python_for(project, files, *arguments):
    for name, content in files.items():
        project.write(name, content)
    said = project.run("--target", "linux", *arguments).stdout
    return project.record()["target"]["python"], said


@pytest.fixture(autouse=True)
def releases(index):
    index.add("pure 1.0", day="2018-01-01")
    add_built(index, "fast 1.0", "3.6 3.7 3.8", day="2019-01-01", code="old = 1")
    add_built(index, "fast 2.0", "3.8 3.9 3.10 3.11 3.12 3.13", day="2021-01-01")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".python-version", "3.9.18\r\n"),
        ("runtime.txt", "python-3.9.1"),
        ("Dockerfile", "ARG V=3.9\nFROM python:${V}-slim\n"),
        ("environment.yml", "dependencies:\n  - python=3.9\n"),
        ("pyproject.toml", '[project]\nname = "a"\nversion = "1"\nrequires-python = "<3.10"\n'),
    ],
)
def test_the_project_says(project, name, content):
    assert python_for(project, {"requirements.txt": "pure", name: content})[0] == "3.9"


def test_otherwise_it_is_the_newest_known(project):
    assert python_for(project, {"requirements.txt": "fast"})[0] == "3.13"


def test_a_pin_gets_the_newest_python_that_has_its_wheel(project):
    python, said = python_for(project, {"requirements.txt": "fast==1.0"})
    assert python == "3.8"
    assert "Python: 3.8, since fast 1.0 cannot be had on 3.13" in said


def test_so_does_a_dependencys_pin(project, index):
    index.add("top 1.0", "fast==1.0")
    assert python_for(project, {"requirements.txt": "top"})[0] == "3.8"


def test_a_named_input_moves_from_a_refusal(project):
    assert python_for(project, {"a.txt": "fast==1.0"}, "a.txt")[0] == "3.8"


def test_the_codes_standard_modules_must_exist(project):
    files = {"requirements.txt": "pure", "train.py": "import imp"}
    assert python_for(project, files)[0] == "3.11"


def test_the_codes_apis_must_exist(project):
    files = {"requirements.txt": "fast", "train.py": "from fast import old"}
    python, said = python_for(project, files)
    assert (python, project.pins()) == ("3.8", {"fast": "1.0"})
    assert "since fast 1.0 cannot be had on" in said
    project.run("--check")


@pytest.mark.parametrize(
    ("use", "old", "new"),
    [
        ("wide.A().old()", "class A:\n    def old(self): pass", "class A: pass"),
        ("def f(x): x.old(k=1)", *(f"class A:\n    def old(self{k}): pass" for k in (", k", ""))),
        ("wide.f(1, 2)", "def f(x, y): pass", "def f(x): pass"),
        ("wide.f(1)", "def f(x): pass", "def f(x, y): pass"),
    ],
)
def test_whatever_the_kind_of_use(project, index, use, old, new):
    index.add("wide 0.1")
    add_built(index, "wide 0.9", "3.8", code=old)
    add_built(index, "wide 1.0", "3.9 3.10", code=old)
    add_built(index, "wide 2.0", "3.10 3.11 3.12 3.13", code=new)
    python, _ = python_for(project, {"requirements.txt": "wide", "a.py": f"import wide\n{use}"})
    assert (python, project.pins()) == ("3.10", {"wide": "1.0"})
    project.run("--check")


def test_a_bare_method_name_does_not_choose_the_python(project, index):
    add_built(index, "wide 1.0", "3.8", code="class A:\n    def old(self): pass")
    add_built(index, "wide 2.0", "3.13")
    files = {"requirements.txt": "wide", "a.py": "import wide\ndef f(x): x.old()"}
    python, said = python_for(project, files)
    assert python == "3.13"
    assert "advisory" not in said


def test_a_hold_takes_the_python_that_has_the_wheels_of_its_dependencies(project, index):
    index.add_source("base 1.0", {"PKG-INFO": "Metadata-Version: 2.2\nName: base\nVersion: 1.0\n"})
    add_built(index, "base 1.0", "3.11 3.12", code="old = 1")
    add_built(index, "base 2.0", "3.12 3.13")
    index.add("top 1.0", "base", code="from base import old")
    index.add("top 2.0", "base")
    python, _ = python_for(project, {"requirements.txt": "top", "a.py": "from top import old"})
    assert (python, project.pins()) == ("3.12", {"top": "1.0", "base": "1.0"})


def test_or_those_of_the_package_that_limits_it(project, index):
    index.add("lib 1.0", code="old = 1")
    index.add("lib 2.0")
    add_built(index, "top 0.9", "3.9", "lib<2")
    add_built(index, "top 1.0", "3.9 3.10 3.11", "lib<2")
    add_built(index, "top 2.0", "3.11 3.12 3.13", "lib>=2")
    python, _ = python_for(project, {"requirements.txt": "top", "a.py": "from lib import old"})
    assert (python, project.pins()) == ("3.11", {"top": "1.0", "lib": "1.0"})


@pytest.mark.parametrize("name", ["requirements.txt", "requirements.in"])
@pytest.mark.parametrize("code", [{}, {"train.py": "import top"}])
def test_so_must_those_that_a_package_imports(project, index, name, code):
    index.add("top 1.0", "fast", code="from fast import old")
    python, said = python_for(project, {name: "top", **code})
    assert (python, project.pins()) == ("3.8", {"top": "1.0", "fast": "1.0"})
    assert "since top 1.0 imports fast.old, which fast 2.0 removed" in said
    project.run("--check")


def test_on_a_fixed_python_such_a_package_is_refused(project, index):
    index.add("top 1.0", "fast", code="from fast import old")
    project.write("requirements.txt", "top")
    said = project.run("--target", "linux", "--python", "3.11", code=1).stderr
    assert "fast 1.0 would do, but has wheels only for Python 3.6 to 3.8" in said
    assert "lockgen --target linux --python 3.8" in said


def test_or_it_goes_back_to_before_it_needed_a_newer_python(project, index):
    add_built(index, "fast 3.0", "3.12 3.13", code="new = 1")
    index.add("top 1.0", "fast")
    index.add("top 2.0", "fast", code="from fast import new")
    python_for(project, {"requirements.txt": "top"}, "--python", "3.11")
    assert project.pins() == {"top": "1.0", "fast": "2.0"}


def test_or_it_goes_forward_from_its_day_past_any_number_of_releases(project, index):
    for minor in range(70):
        index.add(
            f"top 1.{minor}", "fast", code="from fast import old", day=f"{2019 + bool(minor)}-01-01"
        )
    index.add("top 2.0", "fast", day="2021-01-01")
    index.add("top 3.0", "fast", day="2022-01-01")
    python_for(
        project, {"requirements.txt": "top"}, "--python", "3.11", "--prefer-date", "2019-06-01"
    )
    assert project.pins() == {"top": "2.0", "fast": "2.0"}


def test_a_hold_that_would_need_a_compiler_moves_it_further(project, index):
    index.add_source("fast 1.0", {"PKG-INFO": "Metadata-Version: 2.2\nName: fast\nVersion: 1.0\n"})
    add_built(index, "fast 1.5", "3.9 3.10 3.11", "pure<1", code="old = 1")
    index.add("top 1.0", "fast", "pure", code="from fast import old")
    python, said = python_for(project, {"requirements.txt": "top"})
    assert (python, project.pins()["fast"]) == ("3.8", "1.0")
    assert "needs a compiler" not in said
    assert "needs a compiler" in python_for(project, {}, "--python", "3.11")[1]


def test_a_conflict_is_not_escaped_by_a_release_that_needs_a_compiler(project, index):
    index.add_source("fast 1.0", {"PKG-INFO": "Metadata-Version: 2.2\nName: fast\nVersion: 1.0\n"})
    add_built(index, "fast 1.5", "3.11", "pure<2", day="2020-01-01")
    index.add("pure 2.0", day="2020-01-01")
    index.add("app 1.0", "pure", day="2020-01-01")
    index.add("app 2.0", "pure>=2", day="2020-02-01")
    index.add("top 1.0", "fast<2", day="2020-01-01")
    _, said = python_for(project, {"requirements.txt": "app\ntop"}, "--python", "3.11")
    assert project.pins() == {"app": "1.0", "top": "1.0", "fast": "1.5", "pure": "1.0"}
    assert "needs a compiler" not in said
    project.run("--check")


def test_a_function_that_may_never_run_does_not_choose_the_python(project, index):
    index.add("top 1.0", "fast", code="def rare():\n    from fast import old")
    assert python_for(project, {"requirements.txt": "top==1.0"})[0] == "3.13"


def test_the_python_does_not_move_to_one_that_lacks_a_module_of_the_code(project, index):
    files = {"requirements.txt": "fast", "train.py": "import tomllib\nfrom fast import old"}
    assert python_for(project, files)[0] == "3.13"


def test_an_outdated_example_does_not_choose_the_python(project):
    files = {"requirements.txt": "fast", "examples/a.py": "from fast import old"}
    assert python_for(project, files)[0] == "3.13"


def test_aged_code_gets_the_python_of_its_day(project):
    commit(project, "2019-06-01", {"requirements.txt": "fast", "train.py": WORK})
    assert python_for(project, {})[0] == "3.7"
    assert python_for(project, {}, "-U")[0] == "3.13"
    assert project.pins() == {"fast": "2.0"}
    project.run("--check")


def test_a_rule_may_need_a_later_python(project, index):
    commit(project, "2019-06-01", {"requirements.txt": "fast", "train.py": WORK})
    project.rule("old", "fast<2")
    assert python_for(project, {})[0] == "3.8"


@pytest.mark.parametrize("arguments", [(), ("requirements.txt",)])
def test_a_package_that_a_rule_adds_may_need_an_earlier_python(project, arguments):
    project.rule("backend", "pure", require=["fast<2"])
    python, said = python_for(project, {"requirements.txt": "pure"}, *arguments)
    assert (python, project.pins()) == ("3.8", {"pure": "1.0", "fast": "1.0"})
    assert "Python: 3.8, since no set of versions works on" in said
    project.run("--check")


def test_but_not_one_that_the_project_rules_out(project):
    project.rule("backend", "pure", require=["fast<2"])
    stated = 'name = "a"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["pure"]'
    project.write("pyproject.toml", f"[project]\n{stated}")
    assert "rule backend" in project.run("--target", "linux", code=1).stderr


def test_the_choice_stays(project):
    python_for(project, {"requirements.txt": "fast==1.0"})
    assert python_for(project, {"requirements.txt": "fast"})[0] == "3.8"
    assert python_for(project, {".python-version": "3.12"})[0] == "3.12"


def test_a_refusal_is_for_the_python_that_has_least_against_it(project, index):
    index.add("other 1.0", tag="py3-none-win_amd64")
    project.write("requirements.txt", "fast==1.0\nother==1.0")
    said = project.run("--target", "linux", code=1).stderr
    assert "works on linux (Python 3.8)" in said
    assert "fast" not in said


def test_a_python_version_file_binds(project):
    project.write("requirements.txt", "fast==1.0")
    project.write(".python-version", "3.12")
    assert "3.12" in project.run("--target", "linux", code=1).stderr
