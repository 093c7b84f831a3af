"""A package comes from the index that its project named, and from the very file that was locked."""

import runpy
import sys

import pytest

from support.distributions import core_metadata, wheel
from support.project import UV
from support.repositories import commit_upstream

LOCK = "lockfiles/linux"
PROJECT = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["inhouse", "lib"]\n'
UV_INDEX = '[[tool.uv.index]]\nname = "corp"\nurl = "CORP"\n'
EXPLICIT = UV_INDEX + "explicit = true\n"
BOUND = PROJECT + EXPLICIT + '[tool.uv.sources]\ninhouse = {index = "corp"}\n'
POETRY = """[tool.poetry]
name = "mine"
version = "1"
[tool.poetry.dependencies]
lib = "*"
inhouse = {version = "*", source = "corp"}
[[tool.poetry.source]]
name = "corp"
url = "CORP"
"""


@pytest.fixture
def corp(index, other_index):
    """The private index. Its `lib` is older than the public one, and so shows who served it."""
    index.add("inhouse 2.0", code="public = True")
    index.add("lib 2.0")
    other_index.add("inhouse 0.3", code="public = False")
    other_index.add("lib 1.0")
    return other_index


def lock_project(project, corp, text, *flags, **options):
    project.write("pyproject.toml", text.replace("CORP", corp.url))
    return project.run("--target", "linux", "pyproject.toml", *flags, **options)


@pytest.mark.parametrize(
    ("tables", "lib"),
    [
        (EXPLICIT + '[tool.uv.sources]\ninhouse = {index = "corp"}', "2.0"),
        (
            EXPLICIT
            + '[tool.uv.sources]\nInHouse = [{index = "corp", marker = "os_name == \'posix\'"}]',
            "2.0",
        ),
        (UV_INDEX, "1.0"),
        (UV_INDEX + "default = true", "1.0"),
        ('[tool.uv]\nindex-url = "CORP"', "1.0"),
        ('[tool.uv]\nextra-index-url = ["CORP"]', "1.0"),
    ],
)
def test_uvs_indexes_mean_what_they_mean_to_uv(index, corp, project, tables, lib):
    lock_project(project, corp, PROJECT + tables)
    assert project.pins() == {"inhouse": "0.3", "lib": lib}
    # uv takes its default index from here only where the project names none.
    config = project.write("../config/uv/uv.toml", f'index-url = "{index.url}"')
    compiled = project.call(
        UV,
        "pip",
        "compile",
        "pyproject.toml",
        "-p",
        sys.executable,
        XDG_CONFIG_HOME=str(config.parents[1]),
    )
    assert "inhouse==0.3" in compiled.stdout
    assert f"lib=={lib}" in compiled.stdout


@pytest.mark.parametrize(
    ("text", "lib"),
    [
        (POETRY + 'priority = "explicit"', "2.0"),
        (POETRY + 'priority = "supplemental"', "1.0"),
        (POETRY, "1.0"),
        (POETRY + '[[tool.poetry.source]]\nname = "PyPI"', "1.0"),
        (PROJECT + POETRY.replace('version = "*", ', "") + 'priority = "explicit"', "2.0"),
        (
            PROJECT + '[[tool.pdm.source]]\nname = "c"\nurl = "CORP"\ninclude_packages = ["in*"]',
            "1.0",
        ),
    ],
)
def test_poetrys_and_pdms_sources(corp, project, text, lib):
    lock_project(project, corp, text)
    assert project.pins() == {"inhouse": "0.3", "lib": lib}


def test_uv_toml_beside_the_project(corp, project):
    project.write("uv.toml", f'index-url = "{corp.url}"')
    lock_project(project, corp, PROJECT)
    assert project.pins()["inhouse"] == "0.3"


@pytest.mark.parametrize("through", ["folder", "git"])
def test_a_required_project_keeps_its_sources(corp, project, through):
    url, _ = commit_upstream(project, {"pyproject.toml": BOUND.replace("CORP", corp.url)})
    project.lock(url if through == "git" else "-e ./upstream")
    assert project.pins() == {"inhouse": "0.3", "lib": "2.0", "mine": "1"}


def test_a_bound_package_has_no_other_index(corp, project):
    del corp.projects["inhouse"]
    assert (
        "no index has a package called inhouse" in lock_project(project, corp, BOUND, code=1).stderr
    )
    undefined = BOUND.replace('name = "corp"', 'name = "other"')
    assert "'corp', which is not defined" in lock_project(project, corp, undefined, code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("way", ["hashes", "no hashes", "constraints", "both files", "setup.py"])
def test_pip_cannot_take_a_namesake_of_the_same_version(index, corp, project, way):
    lock_project(project, corp, BOUND)
    assert project.record()["pins"]["inhouse"]["index"] == corp.url
    files = {"-r": f"{LOCK}/requirements.txt", "-c": f"{LOCK}/constraints.txt"}
    arguments = ["-c", files["-c"], "inhouse"] if way == "constraints" else ["-r", files["-r"]]
    arguments += ["-c", files["-c"]] if way == "both files" else []
    if way == "setup.py":
        project.run("export", "--format", "install-requires", LOCK, "-o", "locked.py")
        listed = runpy.run_path(project.folder / "locked.py")["INSTALL_REQUIRES"]
        arguments = ["--extra-index-url", corp.url, *listed]
    if way == "no hashes":
        assert "no hashes were written" in project.lock("-e .", "requirements.in").stdout
        project.write(files["-r"], project.read(files["-r"]).replace("-e .", ""))
    # The build number makes pip prefer this file to the private one.
    content = wheel("inhouse", "0.3", core_metadata("inhouse", "0.3"), code="public = True")[1]
    index.add_file("inhouse", "inhouse-0.3-9-py3-none-any.whl", content)
    python = project.virtualenv()
    project.pip(python, "install", *arguments)
    project.call(python, "-c", "import inhouse; assert not inhouse.public")


@pytest.mark.parametrize(
    "page",
    [
        '<html><body><div id="root"></div><script src="/app.js"></script></body></html>',
        "<html><body>Sign in to see /simple/inhouse/</body></html>",
        '<html><body><a href="/login?next=/simple/inhouse/">inhouse</a></body></html>',
        '<html><head><meta http-equiv="refresh" content="0; url=/sso"></head></html>',
    ],
)
def test_a_login_page_is_not_a_missing_package(index, corp, project, page):
    corp.interfere = lambda request: request.reply(
        200, page.encode(), {"Content-Type": "text/html"}
    )
    flags = "--index-url", corp.url, "--extra-index-url", index.url
    assert "not a valid index page" in project.lock("inhouse", *flags, code=3).stderr
    assert (
        "not a valid find-links"
        in project.lock("inhouse", "requirements.in", "-f", corp.url, code=3).stderr
    )


def test_a_real_empty_page_is_one(index, corp, project):
    page = b"<html><title>Links for inhouse</title><body><h1>Links for inhouse</h1></body></html>"
    corp.interfere = lambda request: request.reply(200, page, {"Content-Type": "text/html"})
    project.lock("inhouse", "--index-url", corp.url, "--extra-index-url", index.url)
    assert project.pins() == {"inhouse": "2.0"}


def test_403_means_absent_only_from_an_index_that_says_it_for_any_name(index, corp, project):
    index.add("app 1.0", "lib")
    flags = "--index-url", corp.url, "--extra-index-url", index.url
    corp.interfere = lambda request: "/app/" in request.path and request.reply(403)
    assert "app/ answered 403" in project.lock("app", *flags, code=3).stderr
    corp.interfere = lambda request: "lib" not in request.path and request.reply(403)
    project.lock("app", *flags)
    assert project.pins() == {"app": "1.0", "lib": "1.0"}
    corp.interfere = lambda request: request.reply(403)
    assert "answered 403" in project.run("-U", code=3).stderr


@pytest.mark.slow
def test_verifying_installs_the_file_that_was_locked(index, other_index, project):
    index.add("triton 1.0", code="home = 'main'")
    other_index.add("triton 1.0", code="home = 'extra'")
    probe = project.write("probe.py", "import triton; assert triton.home == 'extra'")
    project.lock("triton", "--extra-index-url", other_index.url, "--probe", probe)
    flags = "-i", other_index.url, "--extra-index-url", index.url, "-o", "other"
    project.lock("triton", *flags, "--probe", probe)


def test_a_changed_file_is_refused_until_its_package_is_named(index, project):
    index.add("app 1.0")
    project.lock("app")
    before = project.files()
    index.projects.clear()
    index.add("app 1.0", code="# other bytes")
    for flags in ((), ("-U",)):
        assert "`lockgen -P app` accepts" in project.run(*flags, code=1).stderr
    assert project.files() == before
    assert "app-1.0-py3-none-any.whl has other contents" in project.run("-P", "app").stdout
    project.run("--check")


@pytest.mark.parametrize("html", [False, True])
def test_a_shortened_metadata_file_drops_no_dependency(index, project, html):
    index.html, index.metadata_files = html, True
    index.add("app 1.0", "lib")
    index.add("lib 1.0")
    index.files["app-1.0-py3-none-any.whl.metadata"] = core_metadata("app", "1.0").encode()
    project.lock("app")
    assert project.pins() == {"app": "1.0", "lib": "1.0"}


def test_a_release_with_several_files_is_verified_beside_a_second_index(
    project, index, other_index
):
    index.add("app 1.0")
    index.add_source("app 1.0")
    other_index.add("lib 1.0")
    assert (
        "imported"
        in project.lock("app\nlib", "--extra-index-url", other_index.url, "--verify").stdout
    )
