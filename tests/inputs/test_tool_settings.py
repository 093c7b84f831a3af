"""The settings of the user's own tool bind the lock, or are refused."""

from datetime import date, timedelta

import pytest

PROJECT = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["app"]\n'
NEWEST = {"app": "2.0", "lib": "2.0"}
OLDEST = {"app": "1.0", "lib": "1.0"}
OLD_LIB = {"app": "2.0", "lib": "1.0"}


@pytest.fixture(autouse=True)
def releases(index):
    yesterday = str(date.today() - timedelta(days=1))
    for version, day in (("1.0", "2024-01-01"), ("2.0", yesterday)):
        index.add(f"app {version}", "lib<4", day=day)
        index.add(f"lib {version}", day=day)
    index.add("lib 3.0rc1", day=yesterday)
    index.add("lib 4.0", day=yesterday)
    index.add("other 1.0")


def script(settings):
    lines = ["/// script", 'dependencies = ["app"]', "[tool.uv]", *settings.split("\n"), "///"]
    return "".join(f"# {line}\n" for line in lines)


def lock(project, files, **options):
    for name, text in files.items():
        project.write(name, text)
    return project.run("-t", "linux", next(iter(files)), **options)


@pytest.mark.parametrize(
    ("settings", "pins"),
    [
        ('exclude-newer = "2024-01-01"', OLDEST),
        ('exclude-newer = "2024-01-01T07:00:01-05:00"', OLDEST),
        ('exclude-newer = "1 week 2 days"', OLDEST),
        ('exclude-newer = "P3DT12H"', OLDEST),
        ("exclude-newer = false", NEWEST),
        ('exclude-newer-package = {Lib = "2024-06-01"}', OLD_LIB),
        ('exclude-newer = "2024-06-01"\nexclude-newer-package = {app = false}', OLD_LIB),
        ('prerelease = "allow"', {"app": "2.0", "lib": "3.0rc1"}),
        ('prerelease = "allow"\nprerelease-package = {lib = "if-necessary"}', NEWEST),
        ('resolution = "lowest"', OLDEST),
        ('resolution = "lowest-direct"', {"app": "1.0", "lib": "2.0"}),
        ('constraint-dependencies = ["lib<2"]', OLD_LIB),
        ('override-dependencies = ["lib>=4"]', {"app": "2.0", "lib": "4.0"}),
        ("override-dependencies = [\"lib; sys_platform == 'never'\"]", {"app": "2.0"}),
        ('override-dependencies = [{package = {name = "app"}, dependencies = ["lib<2"]}]', OLD_LIB),
        ('exclude-dependencies = ["lib"]', {"app": "2.0"}),
        (
            'exclude-dependencies = [{package = {name = "app", version = "1"}, '
            'dependencies = ["lib"]}]',
            NEWEST,
        ),
        (
            'dependency-metadata = [{name = "app", requires-dist = ["other"]}]',
            {"app": "2.0", "other": "1.0"},
        ),
        ('package = false\ncache-keys = [{file = "a"}]\ntorch-backend = "auto"', NEWEST),
    ],
)
@pytest.mark.parametrize("where", ["job.py", "pyproject.toml"])
def test_uv(project, where, settings, pins):
    text = script(settings) if where == "job.py" else f"{PROJECT}[tool.uv]\n{settings}"
    lock(project, {where: text})
    assert project.pins() == pins
    project.run("--check")


LIMIT = 'exclude-newer = "2024-06-01"\n'


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": f"{PROJECT}[tool.uv.pip]\n{LIMIT}"},
        {"pyproject.toml": f"{PROJECT}[tool.uv]\nexclude-newer = false", "uv.toml": LIMIT},
        {"requirements.in": "app", "uv.toml": f"exclude-newer = false\n[pip]\n{LIMIT}"},
        {"jobs/requirements.in": "app", "pyproject.toml": f"[tool.uv]\n{LIMIT}"},
        {"job.py": script(""), "uv.toml": LIMIT},
        {"job.py": script(""), "config/uv/uv.toml": LIMIT},
        {
            "jobs/a/pyproject.toml": f"{PROJECT}[tool.uv]\npackage = false",
            "pyproject.toml": f'[tool.uv]\n{LIMIT}workspace.members = ["jobs/*"]',
        },
        {"requirements.in": "app\n--uploaded-prior-to 2024-06-01"},
        {"pyproject.toml": f'{PROJECT}[tool.pdm.resolution]\nexclude-newer = "7d"'},
        {"pyproject.toml": PROJECT, "poetry.toml": "[solver]\nmin-release-age = 7"},
        {"Pipfile": '[packages]\napp = "*"\n[pipenv]\ncool-down-period = "7d"'},
    ],
)
def test_every_place_of_a_date_limit(project, files):
    lock(project, files, XDG_CONFIG_HOME=str(project.folder / "config"))
    assert project.pins() == OLDEST


@pytest.mark.parametrize(
    ("name", "text", "lib"),
    [
        ("Pipfile", '[packages]\napp = "*"\n[pipenv]\nallow_prereleases = true', "3.0rc1"),
        ("pyproject.toml", PROJECT + "[tool.pdm.resolution]\nallow-prereleases = true", "3.0rc1"),
        ("pyproject.toml", PROJECT + '[tool.pdm.resolution.overrides]\nlib = "4.0"', "4.0"),
        ("pyproject.toml", PROJECT + '[tool.pdm.resolution]\nexcludes = ["lib"]', None),
        ("pyproject.toml", PROJECT + '[tool.poetry.dependencies]\nlib = "^1"', "1.0"),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\nlib = {version = "<4", allow-prereleases = true}',
            "3.0rc1",
        ),
        ("requirements.in", "app\n--all-releases lib", "3.0rc1"),
    ],
)
def test_other_tools(project, name, text, lib):
    lock(project, {name: text})
    assert project.pins().get("lib") == lib


@pytest.mark.parametrize(
    ("settings", "version"),
    [
        ("[tool.uv]\nno-build = true", "2.0"),
        ('[tool.uv]\nno-build-package = ["App"]', "2.0"),
        ('[tool.uv.pip]\nonly-binary = [":all:"]', "2.0"),
        ('[tool.pdm.resolution]\nonly-binary = ":all:"', "2.0"),
        ('[tool.uv]\nno-binary-package = ["app"]', "1.5"),
    ],
)
def test_wheels_or_sources(index, project, settings, version):
    for release in ("app 1.5", *(["app 3.0"] if version == "2.0" else [])):
        name, number = release.split()
        index.add_source(
            release,
            {"PKG-INFO": f"Metadata-Version: 2.2\nName: {name}\nVersion: {number}\n"},
            day=str(date.today()),
        )
    lock(project, {"pyproject.toml": PROJECT + settings})
    assert project.pins()["app"] == version


@pytest.mark.parametrize(
    ("settings", "code", "said"),
    [
        ('exclude-newer = "2024-01-01T11:00:00Z"', 1, "newer than job.py:4 allows"),
        ('exclude-newer = "last spring"', 2, "job.py:4"),
        ('exclude-newer = "1 month"', 2, "job.py:4"),
        ('resolution = "middle"', 2, "job.py:4"),
        ('torch-backend = "cpu"', 2, "job.py:4"),
        ('prerelease = "disallow"\nconstraint-dependencies = ["lib>2.0"]', 1, "is a pre-release"),
    ],
)
def test_refusals(project, settings, code, said):
    assert said in lock(project, {"job.py": script(settings)}, code=code).stderr


def test_an_edit_takes_effect_at_the_next_lock(project):
    lock(project, {"job.py": script("")})
    for settings, pins in (('resolution = "lowest"', OLDEST), ("", NEWEST), (LIMIT, OLDEST)):
        project.write("job.py", script(settings))
        project.run("--check", code=1)
        project.run()
        assert project.pins() == pins
    project.run("-U")
    assert project.pins() == OLDEST
    assert "job.py:4" in project.run("why", "app").stdout


def test_an_index_without_dates_must_be_exempt(project, other_index):
    other_index.add("app 5.0", day=None)
    source = f'{PROJECT}[tool.uv]\n{LIMIT}[[tool.uv.index]]\nurl = "{other_index.url}"\n'
    assert "no upload time" in lock(project, {"pyproject.toml": source}, code=3).stderr
    lock(project, {"pyproject.toml": source + "exclude-newer = false"})
    assert project.pins() == {"app": "5.0"}


def test_no_sources_and_dev_dependencies(project):
    settings = 'no-sources = true\ndev-dependencies = ["other"]\nsources.app.path = "gone"'
    project.write("pyproject.toml", f"{PROJECT}[tool.uv]\n{settings}")
    project.run("-t", "linux", "pyproject.toml", "--group", "dev")
    assert project.pins() == NEWEST | {"other": "1.0"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", ['exclude-dependencies = ["lib"]', 'dependency-metadata = [{name = "app"}]']
)
def test_a_lock_with_dropped_dependencies_verifies(project, settings):
    project.write("job.py", script(settings))
    assert "--no-deps" in project.run("-t", "linux", "job.py", "--verify").stdout
