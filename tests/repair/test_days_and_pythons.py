"""Repair, where it has to backtrack, or start again from another day or Python."""

import json
import os
import sys
from datetime import date, datetime

import pytest

from lockgen.model.errors import Inconclusive
from lockgen.model.progress import Progress
from lockgen.targets.loader import load_target, overridden
from lockgen.verify.interpreters import find_python
from support.distributions import backend_files

pytestmark = pytest.mark.slow
RUNNING = "{}.{}".format(*sys.version_info)
OLDER = f"3.{sys.version_info.minor - 1}"
PARTS = [f"part{number}" for number in range(4)]
# No frame and no word of the error points at a part.
ALL_PARTS = f"import sys\nsys.exit(not all(__import__(name).works for name in {PARTS}))"
ONLY_ON_OLDER = f"""import json, sys
json.loads("1" if sys.version_info < {sys.version_info[:2]} else "{{")
"""


@pytest.fixture
def older_python(tmp_path):
    target = overridden(load_target("linux", tmp_path), python=OLDER)
    try:
        find_python(target, tmp_path, Progress(), offline=True)
    except Inconclusive:
        pytest.skip(f"there is no Python {OLDER} here")


def publish_parts(index, works_in):
    for name in PARTS:
        for year in range(2019, 2026):
            index.add(f"{name} {year}", code=f"works = {year in works_in}", day=f"{year}-01-01")


def repair(project, *flags, **options):
    flags = "--target", "linux", "--repair", "--no-wheel-facts", *flags
    return project.run(*flags, **options)


def write_old_code(project, year):
    project.write("requirements.txt", "\n".join(PARTS))
    stamp = datetime(year, 6, 1).timestamp()
    os.utime(project.write("train.py", ALL_PARTS), (stamp, stamp))
    os.utime(project.write("model.py", "layers = 3\n"), (stamp, stamp))


def assert_it_lasts(project):
    before = project.files()
    project.run("--check", "--require", "imported")
    project.run()
    assert project.files() == before


def test_an_old_pin_gets_the_releases_of_its_day(index, project):
    publish_parts(index, works_in=[2020])
    index.add("app 1.0", *PARTS, day="2020-06-01")
    project.write("requirements.in", "app==1.0")
    project.write("probe.py", ALL_PARTS)
    done = repair(project, "--probe", "probe.py", "--python", RUNNING)
    assert "the releases of 2020-06-01: passes" in done.stderr
    assert "Releases: those of 2020-06-01" in done.stdout
    assert project.pins() == {"app": "1.0", **dict.fromkeys(PARTS, "2020")}
    assert_it_lasts(project)


def test_the_days_lock_may_compile_what_had_no_wheel_then(index, project):
    publish_parts(index, works_in=[2020])
    index.add("server 1.0", "speedups", day="2020-01-01")
    index.add("server 2.0", day="2025-01-01")
    files = backend_files("speedups", "1.0") | {"speedups.c": "", "a.egg-info/PKG-INFO": ""}
    files["setup.py"] = "setup(ext_modules=[Extension('speedups', ['speedups.c'])])"
    index.add_source("speedups 1.0", files, day="2020-01-01")
    index.add("app 1.0", *PARTS, "server", day="2020-06-01")
    project.write("requirements.in", "app==1.0")
    project.write("probe.py", ALL_PARTS)
    done = repair(project, "--probe", "probe.py", "--python", RUNNING)
    assert "the releases of 2020-06-01: passes" in done.stderr
    assert "needs a compiler" in done.stdout


def test_what_was_added_for_todays_releases_stays_out_of_the_days_lock(index, project):
    publish_parts(index, works_in=[2020])
    index.add("six 1.17", day="2025-01-01")
    index.add("server 1.0", day="2020-01-01")
    index.add("server 2.0", code="import six", day="2025-01-01")
    index.add("app 1.0", *PARTS, "server", code="import server", day="2020-06-01")
    project.write("requirements.in", "app==1.0")
    project.write("probe.py", ALL_PARTS)
    said = repair(project, "--probe", "probe.py", "--python", RUNNING).stderr
    assert "six 1.17 added: passes" in said
    assert "the releases of 2020-06-01: passes" in said
    assert "six" not in project.pins()
    assert not (project.folder / "lockgen-rules").exists()


def test_it_moves_on_from_the_day_that_the_first_lock_chose(index, project):
    publish_parts(index, works_in=[2023])
    write_old_code(project, 2022)
    done = repair(project, "--probe", "train.py", "--python", RUNNING, "--json")
    assert json.loads(done.stdout)["prefer_date"] == "2023-06-01"
    assert set(project.pins().values()) == {"2023"}
    assert_it_lasts(project)


def test_a_day_in_the_projects_settings_stays(index, project):
    publish_parts(index, works_in=[2023])
    write_old_code(project, 2022)
    project.write("pyproject.toml", "[tool.lockgen]\nprefer-date = 2022-06-01\n")
    flags = "--probe", "train.py", "--python", RUNNING, "--repair-trials", 12
    assert "the releases of" not in repair(project, *flags, code=None).stderr


def test_a_free_python_moves_no_further_than_it_must(index, project, older_python):
    index.add("six 1.16")
    index.add("app 1.0", code=f"import six\n{ONLY_ON_OLDER}", day=str(date.today()))
    project.write("requirements.in", "app")
    done = repair(project)
    assert f"Python: {OLDER}, since it failed on {RUNNING}" in done.stdout
    # What was learned on the first Python holds on the second.
    assert project.pins() == {"app": "1.0", "six": "1.16"}
    assert_it_lasts(project)


def test_a_python_that_only_has_older_releases_is_not_the_cure(index, project, older_python):
    index.add("lib 1.0", code="text = '1'", day=str(date.today()))
    index.add("lib 2.0", code="text = '{'", python=f">={RUNNING}", day=str(date.today()))
    index.add(
        "app 1.0", "lib", code="import json, lib\njson.loads(lib.text)", day=str(date.today())
    )
    project.write("requirements.in", "app")
    done = repair(project, "--json")
    assert f"Python {OLDER}: passes" in done.stderr
    assert json.loads(done.stdout)["python"].startswith(RUNNING)
    assert project.pins() == {"app": "1.0", "lib": "1.0"}
    assert_it_lasts(project)


@pytest.mark.parametrize("stated_by", ["flag", "file"])
def test_a_stated_python_stays(index, project, stated_by):
    index.add("app 1.0", code=ONLY_ON_OLDER)
    project.write("requirements.txt", "app")
    if stated_by == "file":
        project.write(".python-version", RUNNING)
    done = repair(project, *(["--python", RUNNING] if stated_by == "flag" else []), code=1)
    assert OLDER not in done.stderr


def test_it_leaves_a_fix_that_leads_nowhere_for_one_that_works(index, project):
    """An older app gets past the first fault, into one that nothing cures."""
    index.add("app 1.0", "lib", code="def fit(): pass\ndef save(): raise OSError('never')")
    code = "from lib import works\ndef fit(): assert works\ndef save(): pass"
    index.add("app 2.0", "lib", code=code)
    index.add("lib 1.0", code="works = True")
    index.add("lib 2.0", code="works = False")
    project.write("requirements.in", "app")
    project.write("probe.py", "import app\napp.fit()\napp.save()")
    done = repair(project, "--probe", "probe.py", "--python", RUNNING)
    assert "app 2.0 -> 1.0: fails: OSError: never" in done.stderr
    assert project.pins() == {"app": "2.0", "lib": "1.0"}
    assert len(list(project.folder.glob("lockgen-rules/*"))) == 1


def test_an_upgrade_holds_one_package_back_rather_than_all(index, project):
    for year in (2020, 2025):
        for name in PARTS:
            works = year == 2020 or name != "part3"
            index.add(f"{name} {year}", code=f"works = {works}", day=f"{year}-01-01")
    index.add("app 1.0", *PARTS, day="2020-06-01")
    project.write("requirements.in", "app==1.0")
    project.write("probe.py", ALL_PARTS)
    repair(project, "-U", "--probe", "probe.py", "--python", RUNNING)
    assert [name for name, version in project.pins().items() if version == "2020"] == ["part3"]
