"""The watch, which is a survey of the releases since a day, replayed one day at a time."""

import json

import pytest

from lockgen.targets.pythons import NEWEST_KNOWN
from support.surveys import PYTHON, UNREADABLE, rules

BREAKS = f"import lib\ndef work(): return {UNREADABLE}"
RULE = "survey-app--lib-2.0"


@pytest.fixture
def watch(index, project):
    """lib 2.0 breaks app on the 10th. Gives the report of one day of May."""
    index.add("app 1.0", "lib", code=BREAKS, day="2024-01-01")
    index.add("lib 1.0", code="old = 1", day="2023-12-01")
    index.add("lib 2.0", day="2024-05-10")
    project.write("lockgen-exercises/app.py", "import app\nassert app.work() == 1")

    def on(day):
        days = ("--since", f"2024-05-{day:02}", "--as-of", f"2024-05-{day:02}")
        done = project.run("rules", "survey", "app", "--python", PYTHON, "--json", *days)
        return json.loads(done.stdout)["app"]

    return on


def test_a_day_with_no_release_runs_nothing(watch, project):
    project.write("lockgen-exercises/app.py", "raise SystemExit(1)")
    assert watch(9)["releases"] == watch(11)["releases"] == {"1.0": "unchanged"}


def test_a_release_for_the_newest_python_alone_is_watched_there(index, project):
    index.add("app 1.0", python=f">=3.{NEWEST_KNOWN}", day="2024-05-01")
    project.write("lockgen-exercises/app.py", "import app")
    done = project.run("rules", "survey", "app", "--json", "--since", "2024-05-02")
    assert json.loads(done.stdout)["app"]["releases"] == {"1.0": "unchanged"}


def test_the_first_day_cannot_follow_the_last(watch, project):
    days = ("--since", "2024-05-02", "--as-of", "2024-05-01")
    assert "is after" in project.run("rules", "survey", "app", *days, code=2).stderr


@pytest.mark.slow
def test_a_rule_follows_its_fault_from_the_first_day_to_the_release_that_mends_it(
    watch, index, project
):
    index.add("lib 2.0.1", day="2024-05-11")
    index.add("app 1.1", "lib", code=BREAKS, day="2024-05-12")
    index.add("app 1.1.1", "lib", code="def work(): return 1", day="2024-05-13")
    assert watch(10)["changes"] == [{"rule": RULE, "what": "new"}]
    assert rules(project)[RULE]["case"] == [{"packages": ["app>=1.0,<1.1", "lib>=2.0"]}]
    project.lock("app", "--as-of", "2024-05-11")
    assert project.pins() == {"app": "1.0", "lib": "1.0"}

    assert watch(11)["changes"] == [{"rule": RULE, "what": "known"}]
    assert watch(12)["changes"] == [{"rule": RULE, "what": "widened"}]
    assert rules(project)[RULE]["case"] == [{"packages": ["app>=1.0,<1.2", "lib>=2.0"]}]
    assert watch(13)["changes"] == [{"rule": RULE, "what": "ended"}]
    assert rules(project)[RULE]["case"] == [{"packages": ["app>=1.0,<1.1.1", "lib>=2.0"]}]
    project.run("rules", "test", RULE)


@pytest.mark.slow
def test_a_rule_ends_where_the_dependency_takes_its_change_back(watch, index, project):
    index.add("lib 2.0.1", code="old = 1", day="2024-05-11")
    watch(10)
    assert watch(11)["changes"] == [{"rule": RULE, "what": "ended"}]
    project.lock("app")
    assert project.pins()["lib"] == "2.0.1"
    project.lock("app==1.0\nlib==2.0", "--no-code", code=1)


@pytest.mark.slow
def test_a_new_release_that_nothing_cures_is_reported(watch, index, project):
    index.add("app 2.0", code="def work(): raise ValueError('a bad release')", day="2024-05-05")
    assert watch(5)["uncured"] == {"2.0": "ValueError: a bad release"}
    assert rules(project) == {}
