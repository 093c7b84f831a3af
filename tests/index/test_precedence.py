"""Which index a package comes from, wherever that index was named."""

import pytest

from support.distributions import core_metadata, wheel
from support.index import Index
from support.project import UV

LOCK = "lockfiles/linux"
UV_TOML = '[[index]]\nname = "corp"\nurl = "CORP"\n'
PROJECT = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["inhouse"]\n'
POETRY = PROJECT + '[[tool.poetry.source]]\nname = "corp"\nurl = "CORP"\npriority = "supplemental"'
KEYRING = """#!/bin/sh
case "$*" in
  "get CORP --mode creds") printf 'me\\nword\\n' ;;
  *) exit 1 ;;
esac
"""


@pytest.fixture
def corp(index, other_index):
    index.add("inhouse 9.0")
    index.add("plain 1.0")
    other_index.add("inhouse 1.0", code="private = True")
    return other_index


def set_up(project, corp, files, variables):
    for name, text in files.items():
        project.write(name, text.replace("CORP", corp.url)).chmod(0o755)
    project.environment |= {n: v.replace("CORP", corp.url) for n, v in variables.items()}


@pytest.mark.parametrize(
    ("files", "variables"),
    [
        ({}, {"PIP_EXTRA_INDEX_URL": "CORP"}),
        ({}, {"PIP_FIND_LINKS": "CORP/inhouse/"}),
        ({}, {"UV_INDEX": "corp=CORP"}),
        ({}, {"UV_EXTRA_INDEX_URL": "CORP"}),
        ({}, {"UV_DEFAULT_INDEX": "CORP"}),
        ({"pip.conf": "[install]\nextra-index-url =\n  CORP\n"}, {"PIP_CONFIG_FILE": "pip.conf"}),
        ({"uv.toml": UV_TOML}, {}),
        ({"../uv.toml": '[pip]\nextra-index-url = ["CORP"]'}, {}),
        ({"../config/uv/uv.toml": UV_TOML}, {}),
        ({"mine.toml": UV_TOML}, {"UV_CONFIG_FILE": "mine.toml"}),
        ({"pyproject.toml": '[tool.uv]\nextra-index-url = ["CORP"]'}, {}),
    ],
)
def test_every_place_that_names_an_index(project, corp, files, variables):
    clean = dict(project.environment)
    set_up(project, corp, files, variables)
    project.lock("inhouse\nplain")
    assert project.pins() == {"inhouse": "1.0", "plain": "1.0"}
    assert corp.url in project.read(f"{LOCK}/requirements.txt")
    before, project.environment = project.files(), clean
    project.run("--check")
    project.run("-U")
    assert project.files() == before


@pytest.mark.parametrize("version", ["1.0", "1.0+corp"])
@pytest.mark.parametrize("way", ["--extra-index-url", "-f"])
def test_a_namesake_with_the_same_file_name_is_no_mirror(project, index, other_index, way, version):
    index.add("inhouse 1.0")
    index.add("inhouse 9.0")
    filename, content = wheel("inhouse", version, core_metadata("inhouse", version), code="# ours")
    other_index.add_file("inhouse", filename, content)
    project.write(f"wheels/{filename}", content)
    project.lock("inhouse", way, "wheels" if way == "-f" else other_index.url)
    assert project.pins() == {"inhouse": version}


def test_a_mirror_changes_nothing(project, index, other_index):
    for each in (index, other_index):
        each.add("lib 1.0")
    index.add("lib 2.0")
    other_index.add("lib 1.0", tag="cp36-cp36m-manylinux1_x86_64")
    project.lock("lib")
    before = project.files()
    project.run("-U", PIP_EXTRA_INDEX_URL=other_index.url)
    assert project.files() == before


def test_this_machines_own_builds_need_an_exact_pin(project, index):
    index.add("engine 1.0")
    index.add("engine 2.0")
    filename, content = wheel("engine", "1.0+cpu", core_metadata("engine", "1.0+cpu"))
    wheelhouse = {"PIP_FIND_LINKS": str(project.write(f"../wheels/{filename}", content).parent)}
    for asked, version in [("", "2.0"), ("==1.0", "1.0"), ("==1.0+cpu", "1.0+cpu")]:
        project.lock(f"engine{asked}", **wheelhouse)
        assert project.pins() == {"engine": version}


def test_only_an_exact_pin_reaches_past_a_vendors_builds(project, index, other_index):
    index.add("engine 1.0")
    index.add("engine 2.0")
    other_index.add("engine 1.0+cu113")
    flags = "requirements.in", "--extra-index-url", other_index.url
    assert "comes only from" in project.lock("engine>=2", *flags, code=1).stderr
    project.lock("engine==2.0", *flags)


@pytest.mark.parametrize("way", ["flag", "variable"])
def test_the_default_index_as_an_extra_one_keeps_its_packages(project, index, corp, way):
    if way == "variable":
        project.environment["PIP_EXTRA_INDEX_URL"] = index.url
    extra = ["--extra-index-url", index.url] if way == "flag" else []
    index.add("pip 25.0")  # which shows it to be the public one
    project.lock("inhouse\nplain", "--index-url", corp.url, *extra)
    before = project.files()
    project.run("--check")
    project.run("-U")
    assert project.pins() == {"inhouse": "1.0", "plain": "1.0"}
    assert project.files() == before


def test_a_locked_package_keeps_its_index(project, index, corp):
    project.lock("inhouse\nplain", "--extra-index-url", corp.url)
    corp.add("plain 5.0")
    assert "has a newer one" in project.run("-U").stdout
    assert project.pins() == {"inhouse": "1.0", "plain": "1.0"}
    project.run("-P", "plain")
    assert project.pins()["plain"] == "5.0"
    before = project.files()
    assert "may be namesakes" in project.run("requirements.in", "-U", code=1).stderr
    del corp.projects["inhouse"]
    assert "is gone from the index" in project.run("-P", "inhouse", code=1).stderr
    assert project.files() == before
    project.run("requirements.in", "--seed", f"{LOCK}/constraints.txt")
    assert project.pins()["inhouse"] == "9.0"


def test_a_colleague_without_the_private_default_index_is_refused(project, corp):
    project.lock("inhouse", PIP_INDEX_URL=corp.url)
    assert "may be namesakes" in project.run(code=1).stderr


def test_an_index_that_is_added_later_takes_its_packages(project, corp):
    project.lock("inhouse")
    project.run("--extra-index-url", corp.url)
    assert project.pins() == {"inhouse": "1.0"}


def test_of_two_named_indexes_the_copy_of_the_public_one_loses(project, corp):
    public = Index()
    public.add("inhouse 9.0")
    flags = "requirements.in", "-i", corp.url, "--extra-index-url", public.url
    assert "offer different packages" in project.lock("inhouse", *flags, code=3).stderr
    public.add("pip 24.0")
    project.lock("inhouse", *flags)
    assert project.pins() == {"inhouse": "1.0"}
    public.close()


@pytest.mark.parametrize("status", [401, 403, 404])
@pytest.mark.parametrize(
    ("files", "variables"),
    [
        ({}, {"UV_INDEX_CORP_USERNAME": "me", "UV_INDEX_CORP_PASSWORD": "word"}),
        ({}, {"POETRY_HTTP_BASIC_CORP_USERNAME": "me", "POETRY_HTTP_BASIC_CORP_PASSWORD": "word"}),
        ({"../config/pypoetry/auth.toml": '[http-basic.corp]\nusername="me"\npassword="word"'}, {}),
        ({"bin/keyring": KEYRING}, {"PATH": "bin"}),
    ],
)
def test_logins_and_the_lack_of_one(project, corp, files, variables, status):
    corp.interfere = lambda request: (
        "Authorization" not in request.headers and request.reply(status)
    )
    corp.login = "me:word"
    set_up(project, corp, {"pyproject.toml": POETRY}, {})
    assert "credentials" in project.run("--target", "linux", "pyproject.toml", code=3).stderr
    set_up(project, corp, files, variables)
    project.run("--target", "linux", "pyproject.toml")
    assert project.pins() == {"inhouse": "1.0"}
    project.run("export", "--format", "pylock", LOCK)


def test_an_index_that_shows_nothing_must_at_least_answer_at_its_root(project, index, corp):
    flags = "plain", "--extra-index-url", corp.url
    assert "answers 404 to everything" in project.lock(*flags, code=3).stderr
    corp.interfere = lambda request: request.path == "/simple/" and request.reply(200)
    project.lock(*flags)


def test_a_pin_with_neither_hash_nor_url_must_have_no_namesake(project, index, corp):
    project.write("mine/pyproject.toml", PROJECT)
    lines = "--extra-index-url ${CORP}\n./mine"
    project.lock(lines, CORP=corp.url)
    index.add("inhouse 1.0")
    assert "pip could take inhouse 1.0" in project.lock(lines, code=1, CORP=corp.url).stderr


def test_a_login_that_uv_has_stored(project, index, corp, tmp_path):
    corp.login = "me:word"
    project.environment["XDG_DATA_HOME"] = str(tmp_path / "data")
    project.call(UV, "auth", "login", corp.url, "--username", "me", "--password", "word")
    project.lock("inhouse\nplain", "--extra-index-url", corp.url)
    assert project.pins()["inhouse"] == "1.0"
    assert index.logins_seen == {""}


@pytest.fixture
def vendor(index, other_index):
    """Like PyTorch's: its own builds, old copies of their dependencies, and 403 for the rest."""
    for each in (index, other_index):
        each.add("lib 1.0")
    index.add("lib 2.0")
    index.add("plain 1.0")
    for version, day in (("1.0", "2023-01-01"), ("2.0", "2024-06-01")):
        index.add(f"engine {version}", "lib", day=day)
        other_index.add(f"engine {version}+cu121", "lib", day="2026-01-01")
    other_index.interfere = lambda request: (
        not any(name in request.path for name in ("lib", "engine")) and request.reply(403)
    )
    return other_index


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize(
    "options", ["--extra-index-url VENDOR", "-i VENDOR\n--extra-index-url PUBLIC"]
)
def test_both_installers_take_a_lock_with_a_vendors_index(
    project, index, vendor, installer, options
):
    options = options.replace("VENDOR", vendor.url).replace("PUBLIC", index.url)
    project.lock(f"{options}\nengine\nplain")
    assert project.pins() == {"engine": "2.0+cu121", "lib": "2.0", "plain": "1.0"}
    python, arguments = project.virtualenv(), ("install", "-r", f"{LOCK}/requirements.txt")
    if installer == "pip":
        project.pip(python, *arguments)
    else:
        project.call(UV, "pip", *arguments, "-p", python, UV_DEFAULT_INDEX=index.url)
    project.call(python, "-c", "import engine; assert engine.__version__ == '2.0+cu121'")


def test_a_vendors_build_is_as_old_as_its_release(project, vendor):
    project.lock("engine", "--extra-index-url", vendor.url, "--as-of", "2024-03-01")
    assert project.pins()["engine"] == "1.0+cu121"


def test_a_vendors_untagged_wheel_beats_the_public_one(project, index, other_index):
    index.add("vision 1.0", tag="py3-none-manylinux_2_17_aarch64")
    other_index.add("vision 1.0", tag="py3-none-linux_aarch64")
    project.lock("vision", "--extra-index-url", other_index.url, "--architecture", "aarch64")
    files = project.record()["pins"]["vision"]["files"]
    assert list(files) == ["vision-1.0-py3-none-linux_aarch64.whl"]
