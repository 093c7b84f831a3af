"""Rules inside the search, and their loader."""

import json

import pytest


@pytest.fixture
def stack(index):
    for release in ("trainer 1.0", "trainer 2.0", "engine 1.0", "engine 2.0", "helper 1.0"):
        index.add(release)
    return index


def test_forbid_moves_one_member_and_says_so(stack, project):
    project.rule("clash", "trainer>=2", "engine<2")
    assert "rule clash: holds trainer at 1.0" in project.lock("trainer\nengine==1.0").stdout
    assert "# rule clash: It breaks." in project.read("lockfiles/linux/requirements.txt")
    project.lock("trainer\nengine", "-U")
    assert project.pins() == {"engine": "2.0", "trainer": "2.0"}
    assert project.record()["rules"] == []


def test_forbid_never_fetches_or_adds_an_absent_member(stack, project):
    project.rule("clash", "trainer>=2", "engine<2")
    project.lock("trainer")
    assert project.pins() == {"trainer": "2.0"}
    assert "/simple/engine/" not in stack.requests


def test_require_adds_a_package_until_the_rule_lapses(stack, project):
    project.rule("needs", "trainer>=2", require=["helper"])
    assert "rule needs: added helper 1.0" in project.lock("trainer").stdout
    project.lock("trainer<2")
    assert project.pins() == {"trainer": "1.0"}


def test_a_requirement_that_no_release_meets_is_named_as_the_hold(stack, project):
    project.rule("needs", "trainer>=2", require=["helper>1.0"])
    assert "rule needs: holds trainer at 1.0" in project.lock("trainer").stdout


def test_refusal_gives_rule_source_and_nearest_way_out(stack, project):
    for release in ("trainer 1.1", "trainer 3.0"):
        stack.add(release)
    project.rule("clash", "trainer==1.1")
    error = project.lock("trainer==1.1", code=1).stderr
    assert "rule clash forbids trainer==1.1" in error
    assert "source: our own run" in error
    assert "change trainer==1.1 to trainer==2.0" in error
    project.lock("trainer==1.1", "--ignore-rule", "clash")
    project.lock("trainer==1.1", "--no-rules")
    project.run("requirements.in", code=1)


def test_a_rule_is_not_escaped_through_an_ancient_release(stack, project):
    stack.add("text 0.1", day="2016-01-01")
    stack.add("text 5.0")
    project.rule("abi", "text>=5", "engine>=2")
    project.lock("engine\ntext")
    assert project.pins() == {"engine": "1.0", "text": "5.0"}
    assert "text 0.1 is over two years behind" in project.lock("engine==2.0\ntext", code=1).stderr


NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["legacy_loop"]},
        {"cell_type": "code", "source": ["!pip list\n", "model.{}()"]},
    ]
}


@pytest.mark.parametrize(
    ("name", "code", "version"),
    [
        ("train.py", "run(legacy_loop=True)", "1.0"),
        ("train.py", "run(**{'legacy_loop': '#'})", "1.0"),
        ("train.py", '"""No legacy_loop."""\nrun()  # legacy_loop\nmy_legacy_loop()', "2.0"),
        ("train.ipynb", json.dumps(NOTEBOOK).replace("{}", "legacy_loop"), "1.0"),
        ("train.ipynb", json.dumps(NOTEBOOK), "2.0"),
    ],
)
def test_uses(stack, project, name, code, version):
    project.rule("loop", "trainer>=2", extra='uses = ["legacy_loop"]')
    project.write(f"src/{name}", code)
    assert "advisory" not in project.lock("trainer", "--code", "src").stdout
    assert project.pins() == {"trainer": version}


def test_without_code_a_use_yields_to_a_pin_unless_assumed(stack, project):
    project.rule("loop", "trainer>=2", extra='uses = ["legacy_loop"]')
    said = project.lock("trainer==2.0").stdout
    assert "advisory loop: matters if your code uses legacy_loop" in said
    project.rule("loop", "trainer>=2", extra='uses = ["legacy_loop"]\nassume-used = true')
    project.lock("trainer==2.0", code=1)


@pytest.mark.parametrize(
    ("condition", "flags", "version"),
    [
        ("gpu = true", [], "2.0"),
        ("gpu = true", ["--gpu", "t4"], "1.0"),
        ('gpu = ["V100"]', ["--gpu", "t4"], "2.0"),
        ('platforms = ["vertex"]', [], "2.0"),
        ('unless = ["Trainer"]', [], "2.0"),
        ('unless = ["helper"]', [], "1.0"),
    ],
)
def test_conditions(stack, project, condition, flags, version):
    project.rule("sometimes", "trainer>=2", extra=condition)
    project.lock("trainer", *flags)
    assert project.pins() == {"trainer": version}


@pytest.mark.parametrize(
    ("packages", "extra", "complaint"),
    [
        (["a>=2,<1"], "", "rule.toml:7: 'a>=2,<1' is an empty range"),
        (["a=>1"], "", "rule.toml:7: 'a=>1' is not a requirement"),
        (["a", "A<2"], "", "rule.toml:7: 'a': this case names a package twice"),
        (["a"], "use = []", "rule.toml:5: Object contains unknown field `use`"),
        (["a"], "uses = 3", "rule.toml:5: Expected `array`"),
        (["a"], "signature = ['(']", "rule.toml:5: 'signature' is not a regular expression"),
        (["a"], "gpu = ['T44']", "rule.toml:5: unknown GPU 'T44'"),
        (["a"], "oops", "rule.toml:5: not valid TOML"),
    ],
)
def test_the_loader_is_strict(project, packages, extra, complaint):
    project.rule("mine", *packages, extra=extra)
    assert complaint in project.run("rules", "list", code=2).stderr


def test_a_duplicate_rule_is_rejected(project):
    project.rule("first", "a<2")
    project.rule("second", "a<2")
    assert "is a duplicate of first" in project.run("rules", "list", code=2).stderr
    project.rule("second", "b<2", extra='id = "first"')
    assert "rule.toml:5: there is already a rule" in project.run("rules", "list", code=2).stderr


def test_list_and_show(project):
    project.rule("mine", "a")
    listed = {rule["id"] for rule in json.loads(project.run("rules", "list", "--json").stdout)}
    assert {"mine", "transformers-trainer-needs-accelerate"} <= listed
    assert "It breaks." in project.run("rules", "show", "mine").stdout


def test_a_slide_is_not_excused_by_the_old_dependency_it_drags_along(stack, project):
    stack.add("text 0.1", "tokens<1", day="2016-01-01")
    stack.add("text 5.0", "tokens>=1")
    stack.add("tokens 0.1", day="2016-01-01")
    stack.add("tokens 1.0")
    project.rule("abi", "text>=5", "engine>=2")
    project.lock("engine\ntext")
    assert project.pins() == {"engine": "1.0", "text": "5.0", "tokens": "1.0"}


@pytest.mark.parametrize("order", ["trainer\nengine", "engine\ntrainer"])
def test_gives_way(stack, project, order):
    project.rule("clash", "trainer>=2", "engine>=2", extra='gives-way = "engine"')
    project.lock(order)
    assert project.pins() == {"engine": "1.0", "trainer": "2.0"}


def test_unless_follows_markers(stack, project):
    project.rule("clash", "trainer>=2", extra='unless = ["engine"]')
    project.lock("trainer\nengine; sys_platform == 'win32'")
    assert project.pins()["trainer"] == "1.0"


@pytest.mark.parametrize(("asked", "is_named"), [("addon", True), ("addon==1.0", False)])
def test_a_rule_is_named_where_a_dependent_went_back_too(index, project, asked, is_named):
    index.add("app 1.0", "lib")
    for version in ("1.0", "2.0"):
        index.add(f"lib {version}")
        index.add(f"addon {version}", f"lib=={version}")
    project.rule("broken", "app", "lib>=2", extra='security = "lib 1 leaks."')
    report = project.lock(f"app\n{asked}").stdout
    assert project.pins() == {"addon": "1.0", "app": "1.0", "lib": "1.0"}
    assert ("rule broken: holds lib at 1.0" in report) == ("lib 1 leaks." in report) == is_named
    project.run("--check")
