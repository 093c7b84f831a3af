"""A first lock prefers the releases of the day that the code was last worked on."""

import json
import os
from datetime import date, datetime

import pytest

from support.distributions import torch_files
from support.history import WORK, add_built, commit

CODE = {"requirements.txt": "lib\n", "train.py": WORK}


@pytest.fixture(autouse=True)
def releases(index):
    for major, year in enumerate(range(2019, 2025), start=1):
        index.add(f"lib {major}.0", day=f"{year}-03-01", code="new = 1" if major >= 5 else "")


def lock(project, *arguments, **options):
    return project.run("--target", "linux", *arguments, **options).stdout


def test_aged_code_gets_the_releases_of_its_day_until_it_upgrades(project):
    commit(project, "2021-06-01", CODE)
    assert "Releases: those of 2021-06-01, when the code was last worked on" in lock(project)
    assert project.pins() == {"lib": "3.0"}
    assert "prefers the releases of 2021-06-01" in project.run("why", "lib").stdout
    commit(project, str(date.today()), {"more.py": WORK.replace("step", "more")})
    project.run("--check")
    project.run("-U")
    assert project.pins() == {"lib": "6.0"}
    assert "prefer-date" not in project.record()["settings"]


def test_a_maintained_project_gets_todays(project):
    commit(project, "2021-06-01", CODE)
    commit(project, str(date.today()), {"more.py": WORK.replace("step", "more")})
    assert json.loads(lock(project, "--json"))["prefer_date"] is None
    assert project.pins() == {"lib": "6.0"}


@pytest.mark.parametrize(
    "edit",
    [
        {"README.md": WORK},
        {"train.py": WORK.replace(" = ", "=")},
        {"train.py": WORK + "fixed = 1\n"},
        {"setup.py": WORK.replace("step", "more")},
    ],
    ids=["the README", "reformatting", "a small fix", "packaging"],
)
def test_a_late_edit_does_not_make_it_young(project, edit):
    commit(project, "2021-06-01", CODE)
    commit(project, "2024-06-01", edit)
    lock(project)
    assert project.pins() == {"lib": "3.0"}


def test_a_clone_without_old_contents_is_as_old_as_its_last_commit_of_code(project):
    commit(project, "2020-06-01", {**CODE, "train.py": "first = 1"})
    blob = project.call("git", "rev-parse", "HEAD:train.py").stdout.strip()
    commit(project, "2021-06-01", CODE)
    commit(project, "2024-06-01", {"README.md": WORK})
    (project.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    lock(project)
    assert project.pins() == {"lib": "3.0"}


def test_a_history_that_cannot_be_read_is_not_passed_over_in_silence(project):
    project.call("git", "init", "--quiet")
    for name, content in CODE.items():
        project.write(name, content)
    assert "the code's age" not in project.run("--target", "linux", "-o", "first").text
    project.write(".git/config", "[core]\nrepositoryformatversion = 9")
    assert "the code's age is taken from the times" in project.run("--target", "linux").text


def test_an_unpacked_archive_is_as_old_as_its_files(project):
    moment = datetime(2020, 6, 1).timestamp()
    for name, content in CODE.items():
        os.utime(project.write(name, content), (moment, moment))
    lock(project)
    assert project.pins() == {"lib": "2.0"}


def test_named_inputs_get_todays_unless_a_day_is_named(project):
    commit(project, "2021-06-01", CODE)
    lock(project, "requirements.txt")
    assert project.pins() == {"lib": "6.0"}
    lock(project, "requirements.txt", "--prefer-date", "2020-06-01", "-o", "lockfiles/old")
    assert project.pins("old") == {"lib": "2.0"}


def test_it_moves_forward_only_as_far_as_an_api_needs(project):
    commit(project, "2021-06-01", {**CODE, "train.py": f"from lib import new\n{WORK}"})
    assert "moved lib to 5.0" in lock(project)
    assert project.pins() == {"lib": "5.0"}
    project.run("--check")


def test_it_moves_forward_only_as_far_as_a_rule_needs(project):
    commit(project, "2021-06-01", CODE)
    project.rule("old", "lib<4")
    assert "rule old: moved lib to 4.0" in lock(project)
    project.run("--check")


def test_it_moves_forward_only_as_far_as_the_machine_needs(project, index):
    for version, python, year in (("1.0", "3.7", 2020), ("2.0", "3.9", 2022), ("3.0", "3.9", 2024)):
        add_built(index, f"fast {version}", python, day=f"{year}-01-01")
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "fast"})
    said = "fast 2.0 (newest 3.0): 1.0, of the preferred day, has"
    assert said in lock(project, "--python", "3.9")


def test_a_later_release_gets_the_dependencies_of_its_own_day(project, index):
    index.add("top 1.0", "lib", day="2023-06-01")
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "top==1.0"})
    lock(project)
    assert project.pins()["lib"] == "5.0"


@pytest.mark.parametrize(
    ("wanted", "python", "lib"),
    [
        ("top==1.0", "3.7", "1.0"),
        ("top<2", "3.7", "1.0"),
        ("top==1.0", "3.9", "2.0"),
        ("top==1.0\nlib", "3.7", "4.0"),
        ("top==1.0\ndormant", "3.7", "4.0"),
    ],
    ids=["a pin", "a cap", "a later Python", "asked for too", "shared with the day's release"],
)
def test_an_earlier_release_gets_the_dependencies_of_its_time(project, index, wanted, python, lib):
    index.add("top 1.0", "middle", day="2019-01-01")
    index.add("top 2.0", "middle", day="2019-08-01")
    index.add("middle 1.0", "lib", day="2019-01-01")
    index.add("middle 2.0", "lib", day="2020-11-01")
    index.add("dormant 1.0", "lib", day="2019-01-01")
    commit(project, "2022-06-01", {**CODE, "requirements.txt": wanted})
    lock(project, "--python", python)
    assert project.pins()["lib"] == lib
    project.run("--check")


def test_a_package_that_came_later_is_of_its_first_year(project, index):
    for version, day in (("0.0.1", "2022-01-01"), ("1.0", "2022-08-01"), ("2.0", "2024-01-01")):
        index.add(f"late {version}", day=day)
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "late"})
    lock(project)
    assert project.pins() == {"late": "1.0"}


def test_a_low_version_that_was_uploaded_late_does_not_move_the_day(project, index):
    for version, day in (("1.0", "2021-01-01"), ("2.0", "2024-01-01"), ("0.0.0", "2024-02-01")):
        index.add(f"early {version}", day=day)
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "early"})
    lock(project)
    assert project.pins() == {"early": "1.0"}


def test_certificates_are_always_todays(project, index):
    index.add("certifi 2020.1", day="2020-01-01")
    index.add("certifi 2024.1", day="2024-01-01")
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "certifi"})
    lock(project)
    assert project.pins() == {"certifi": "2024.1"}


def test_an_index_without_dates_gives_the_newest(project, index):
    index.html = True
    commit(project, "2021-06-01", CODE)
    lock(project)
    assert project.pins() == {"lib": "6.0"}


@pytest.fixture
def bumped(project, index):
    """A bot raised `fast` to a release that no Python has together with `frames`."""
    add_built(index, "frames 1.0", "3.7", day="2019-01-01")
    add_built(index, "fast 1.0", "3.7", day="2019-01-01")
    add_built(index, "fast 2.0", "3.10", day="2022-06-01")
    return {**CODE, "requirements.txt": "frames==1.0\nlib==1.0\nfast==2.0\n"}


def test_a_pin_that_was_raised_later_gives_way(project, bumped):
    commit(project, "2019-06-01", bumped)
    assert "and so do not bind: fast==2.0\n" in lock(project)
    assert project.pins() == {"frames": "1.0", "lib": "1.0", "fast": "1.0"}
    project.run("--check")
    project.write("requirements.txt", "frames==1.0\nfast==3.0\n")
    assert "fast==3.0" in project.run(code=1).stderr


def test_condas_python_gives_way_only_where_no_torch_for_it_suits_the_gpu(project, index):
    index.add("torch 1.6.0", day="2020-07-01", files=torch_files("10.2", [70]))
    index.add("torch 2.2.0", day="2024-01-30", python=">=3.8", files=torch_files("12.1", [70, 90]))
    for version, day, python in (("1.0", "2019-01-01", "cp37m"), ("2.0", "2020-01-01", "cp38")):
        index.add(f"scipy {version}", day=day, tag=f"{python[:4]}-{python}-manylinux1_x86_64")
    index.add_source("scipy 1.0", day="2019-01-01")
    listed = "dependencies: \n- python=3.7.4\n- pytorch=1.6.0\n- scipy=1.0\n"
    commit(project, "2021-01-01", {"environment.yml": listed, "train.py": WORK})
    lock(project, "--gpu", "V100", "-o", "lockfiles/v100")
    assert project.record("v100")["target"]["python"] == "3.7"
    assert "do not bind: python==3.7.*" in lock(project, "--gpu", "H100", "-o", "lockfiles/h100")
    assert project.record("h100")["target"]["python"] == "3.8"
    assert project.pins("h100") == {"torch": "2.2.0", "scipy": "2.0"}
    project.run("--check")


def test_a_maintained_projects_pins_all_bind(project, bumped):
    commit(project, str(date.today()), bumped)
    lock(project, code=1)
    lock(project, "--unpin", "fast==2.0")
    assert project.pins()["fast"] == "1.0"
    assert "it is not a pin" in project.run("--unpin", "fast", code=2).stderr


def test_only_the_pins_that_must_move_give_way(project, index):
    index.add("top 1.0", "lib>=2", day="2020-04-01")
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "top==1.0\nlib==1.0"})
    lock(project)
    assert len(project.record()["settings"]["unpin"]) == 1
    assert project.pins() == {"top": "1.0", "lib": "3.0"}
    project.run("--check")


def test_a_pin_is_not_given_up_for_a_release_that_lacks_what_the_code_uses(project, index):
    index.add("top 1.0", day="2020-01-01", code="old = 1")
    index.add("top 2.0", day="2021-01-01")
    files = {"requirements.txt": "top==1.0", "train.py": f"from top import old\n{WORK}"}
    commit(project, "2021-06-01", files)
    project.rule("race", "top<2")
    said = project.run("--target", "linux", code=1).stderr
    assert said.endswith("lockgen --target linux --ignore-rule race\n")
    assert "top 2.0 in place" not in said


def test_a_range_that_still_fits_is_kept_when_other_pins_give_way(project, index):
    index.add("top 1.0", "other>=2", day="2020-04-01")
    for version in ("1.0", "2.0"):
        index.add(f"other {version}", day="2020-01-01")
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "top==1.0\nother==1.0\nlib==1.*"})
    lock(project)
    assert project.pins() == {"top": "1.0", "other": "2.0", "lib": "1.0"}


def test_an_old_name_keeps_the_version_that_was_meant(project, index):
    for version in ("0.20", "0.22"):
        index.add(f"scikit-learn {version}", day="2020-01-01")
    commit(project, "2021-06-01", {**CODE, "requirements.txt": "sklearn==0.20"})
    lock(project)
    assert project.pins() == {"scikit-learn": "0.20"}
    project.run("-U", "--unpin", "scikit-learn==0.20")
    assert project.pins() == {"scikit-learn": "0.22"}


def test_pins_that_work_all_bind_however_late(project):
    commit(project, "2019-06-01", {**CODE, "requirements.txt": "lib==6.0"})
    lock(project)
    assert project.pins() == {"lib": "6.0"}
