"""Several machines in one project, and a development lock beside the production one."""

import json

import pytest

MACHINES = """
[tool.lockgen]
inputs = ["requirements.in"]

[tool.lockgen.targets.new]
base = "linux"
glibc = "2.35"

[tool.lockgen.targets.old]
base = "new"
glibc = "2.17"
"""
GROUPS = """
[project]
name = "mine"
version = "1"
dependencies = ["app"]

[dependency-groups]
dev = ["tool"]
"""


def native(index, release, glibc, **options):
    index.add(release, tag=f"py3-none-manylinux_2_{glibc}_x86_64", **options)


@pytest.fixture
def machines(project, index):
    project.write("pyproject.toml", MACHINES)
    project.write("requirements.in", "app\nlib\n")
    index.add("app 1.0")
    native(index, "lib 1.0", 17)
    native(index, "lib 2.0", 28)
    return project


@pytest.fixture
def production(project, index):
    project.write("pyproject.toml", GROUPS)
    index.add("app 1.0", "lib")
    index.add("lib 1.0")
    index.add("tool 1.0", "lib")
    project.run("-t", "linux", "pyproject.toml")
    index.add("lib 2.0")
    index.add("tool 2.0", "lib>=2")
    return project


def test_one_command_locks_every_machine_at_level_versions(machines):
    machines.run()
    assert machines.pins("new") == machines.pins("old") == {"app": "1.0", "lib": "1.0"}
    assert [machines.record(name)["target"]["glibc"] for name in ("new", "old")] == ["2.35", "2.17"]
    before = machines.files("new")
    assert machines.run("--check").stdout.count("is up to date") == 2
    machines.run("-U")
    assert machines.files("new") == before


def test_they_rise_together_and_check_names_the_stale_one(machines, index):
    machines.run()
    native(index, "lib 3.0", 17)
    report = json.loads(machines.run("-U", "--json").stdout)
    assert [each["pins"]["lib"] for each in report["locks"]] == ["3.0", "3.0"]
    machines.write("lockfiles/old/constraints.txt", "")
    reasons = json.loads(machines.run("--check", "--json", code=1).stdout)["reasons"]
    assert reasons == ["lockfiles/old: constraints.txt is missing or was edited"]


def test_no_committed_pin_goes_down_and_the_difference_is_named(machines):
    machines.run("-t", "new")
    said = machines.run("-U").stdout
    assert (machines.pins("new")["lib"], machines.pins("old")["lib"]) == ("2.0", "1.0")
    assert "lockfiles/old has other versions of lib (1.0 there)" in said


def test_no_machine_is_taken_years_back_for_another(machines, index):
    native(index, "lib 9.0", 28, day="2026-06-01")
    machines.run()
    assert (machines.pins("new")["lib"], machines.pins("old")["lib"]) == ("9.0", "1.0")


def test_a_machine_that_cannot_be_locked_does_not_stop_the_other(machines):
    machines.write("requirements.in", "lib>=2")
    assert "lockfiles/old was not written" in machines.run(code=1).stderr
    assert machines.pins("new") == {"lib": "2.0"}
    assert not (machines.folder / "lockfiles/old").exists()


def test_a_machine_flag_needs_one_target(machines):
    assert "--target new or old" in machines.run("--gpu", "T4", code=2).stderr


@pytest.mark.parametrize(
    ("base", "said"), [("old", "among its bases"), ("linx", "pyproject.toml:6: unknown target")]
)
def test_a_bad_base_is_placed(machines, base, said):
    machines.write("pyproject.toml", MACHINES.replace('"linux"', f'"{base}"'))
    assert said in machines.run(code=2).stderr


def test_other_commands_know_a_named_machine(machines):
    machines.write("freeze.txt", "lib==2.0")
    machines.run("check", "freeze.txt", "-t", "new")
    assert "glibc 2.28" in machines.run("check", "freeze.txt", "-t", "old", code=1).stdout
    assert 'glibc = "2.17"' in machines.run("targets", "show", "old").stdout


def test_replacing_a_machine_says_how_to_keep_both(project, index):
    index.add("app 1.0")
    project.lock("app", "--gpu", "T4")
    assert "to keep both" in project.lock("app", "--gpu", "H100").stdout


@pytest.mark.slow
def test_a_development_lock_shares_the_production_pins(production):
    production.run("--group", "dev", "-o", "lockfiles/dev")
    assert production.pins("dev") == {"app": "1.0", "lib": "1.0", "tool": "1.0"}
    assert "lockfiles/dev follows this lock" in production.run("-t", "linux", "-U").stdout
    assert "lib 1.0 -> 2.0" in production.run("--check", code=1).stdout
    production.run()
    assert production.pins("dev")["lib"] == "2.0"
    production.run("--check")


def test_a_group_that_cannot_share_a_pin_says_so(production):
    production.write("pyproject.toml", GROUPS.replace('"tool"', '"tool>=2"'))
    said = production.run("--group", "dev", "-o", "lockfiles/dev").stdout
    assert "lockfiles/linux has other versions of lib (1.0 there)" in said


@pytest.mark.slow
def test_the_bot_keeps_machines_level(machines, index):
    machines.run()
    index.add("app 2.0")
    machines.run("bot", "--dry-run", "--prepare", "saved.json")
    proposals = json.loads(machines.read("saved.json"))["proposals"]
    assert [each["title"].partition(": ")[2] for each in proposals] == ["app 1.0 -> 2.0"] * 2


@pytest.mark.slow
def test_the_bot_moves_a_development_lock_in_the_same_proposal(production):
    production.run("--group", "dev", "-o", "lockfiles/dev")
    production.run("bot", "--dry-run", "--prepare", "saved.json")
    leader, own = json.loads(production.read("saved.json"))["proposals"]
    pins = leader["followers"][0]["lock"]["pins"]
    assert (pins["lib"]["version"], pins["tool"]["version"]) == ("2.0", "2.0")
    assert own["status"] == "nothing to ship"
