"""Repair, where trials could leak, builds fail, or the error misleads."""

import json
import platform
import tomllib

import pytest

from support.distributions import core_metadata, wheel


def repair(project, requirements, *flags, probe="import app", **options):
    script = project.write("probe.py", probe)
    return project.lock(requirements, "--probe", script, "--repair", "--json", *flags, **options)


def learned_cases(project):
    paths = sorted(project.folder.glob("lockgen-rules/*/rule.toml"))
    return [tomllib.loads(path.read_text())["case"][0]["packages"] for path in paths]


def source(index, release, build_code):
    """A source release whose backend runs that code, and then hands over a wheel."""
    name, version = release.split()
    filename, content = wheel(name, version, core_metadata(name, version))
    backend = f"""def build_wheel(folder, config_settings=None, metadata_directory=None):
    {build_code}
    open(folder + "/{filename}", "wb").write({content!r})
    return "{filename}"
"""
    system = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "b"\nbackend-path = ["."]'
    index.add_source(
        release, {"pyproject.toml": system, "b.py": backend, "a.egg-info/PKG-INFO": ""}
    )


@pytest.mark.slow
def test_a_probes_checkpoint_reaches_neither_the_next_trial_nor_the_project(index, project):
    index.add("app 1.0", code="ok = True")
    index.add("app 2.0", code="ok = False")
    project.write("state.txt", "fresh")
    (project.folder.parent / "data.txt").write_text("rows")
    probe = """import app
resumed = open("state.txt").read() != "fresh"
open("state.txt", "w").write("trained"), open("checkpoint", "w"), open("../data.txt")
assert resumed or app.ok
"""
    repair(project, "app", probe=probe)
    assert project.pins() == {"app": "1.0"}
    assert project.read("state.txt") == "fresh"
    assert not (project.folder / "checkpoint").exists()


@pytest.mark.slow
def test_a_file_of_two_packages_outlasts_the_removal_of_one(index, project):
    index.add("keeper 1.0", files={"shared.py": "ok = True"})
    index.add("app 1.0")
    index.add("app 2.0", files={"shared.py": "ok = True"}, code="bad = True")
    repair(project, "app\nkeeper", probe="import shared, app\nassert not hasattr(app, 'bad')")
    assert project.pins()["app"] == "1.0"


@pytest.mark.slow
def test_a_known_error_gets_its_remedy_first_and_the_rule_names_the_real_user(index, project):
    refusal = "raise TypeError(\"Client.__init__() got an unexpected keyword argument 'proxies'\")"
    for version in ("0.26.0", "0.27.2", "0.28.0", "0.28.1"):
        index.add(f"httpx {version}", code=f"def open(): {refusal if version > '0.28' else 'pass'}")
    index.add("client 1.0", "httpx", code="from httpx import open")
    passing_on = "def check(f):\n try: f()\n except TypeError as e: m = str(e)\n else: return"
    index.add("validator 1.0", code=f"{passing_on}\n raise ValueError(m)")
    probe = "import client, validator\nvalidator.check(client.open)"
    report = json.loads(repair(project, "client\nvalidator", probe=probe).stdout)
    assert (project.pins()["httpx"], report["repair"]["trials"]) == ("0.27.2", 4)
    assert learned_cases(project) == [["client==1.0", "httpx>=0.28.0,<=0.28.1"]]


@pytest.mark.slow
def test_a_rule_that_only_warned_is_obeyed_first_once_its_error_shows(index, project):
    for minor in range(8):
        index.add(f"store 1.{minor}", code=f"ok = {minor < 3}")
    index.add("app 1.0", "store", code="import store\ndef run(): assert store.ok, 'no way back'")
    extra = 'uses = ["resume"]\nsecurity = "It is safer."\nsignature = ["no way back"]'
    project.rule("resuming", "app", "store>=1.3", extra=extra)
    project.lock("app")
    assert project.pins()["store"] == "1.7"
    report = json.loads(repair(project, "app", probe="import app\napp.run()").stdout)
    assert (project.pins()["store"], report["repair"]["trials"]) == ("1.2", 4)
    assert learned_cases(project)[0] == ["app==1.0", "store>=1.3,<=1.7"]
    project.run("--check")


@pytest.mark.slow
def test_a_release_that_only_caps_the_culprit_is_not_held_back(index, project):
    for minor in range(4):
        index.add(f"tensor 2.{minor}", code=f"value = {int(minor < 3)}")
    code = "def run(values): assert values[0]"
    index.add("engine 1.0", "tensor<2.1", code=code)
    index.add("engine 2.0", "tensor", code=code)
    probe = "import engine, tensor\nengine.run([tensor.value])"
    repair(project, "engine", probe=probe)
    assert project.pins() == {"tensor": "2.2", "engine": "2.0"}


@pytest.mark.slow
def test_a_reworded_error_is_the_same_fault_however_far_back_its_cure_is(index, project):
    errors = ["", "\nthe old loader is gone\n", "\nlib has removed the loader\n"]
    for number, error in enumerate(errors):
        code = f"def __getattr__(name): raise ImportError({error!r})" if error else "old = 1"
        index.add(f"lib 1.{number}", code=code, day=f"{2015 + 4 * number}-01-01")
    result = repair(project, "lib", "--no-wheel-facts", probe="import lib\nlib.old")
    assert "ImportError: lib has removed the loader" in result.stderr
    project.run("-U")
    assert project.pins() == {"lib": "1.0"}


@pytest.mark.slow
def test_a_build_gets_older_tools_and_the_lock_carries_them(index, project):
    index.add("setuptools 81.0", files={"pkg_resources/__init__.py": ""})
    index.add("setuptools 82.0")
    index.add("wheel 1.0")
    source(index, "app 1.0", "import pkg_resources")
    report = json.loads(repair(project, "app", "--no-rules").stdout)
    assert project.pins()["setuptools"] == "81.0"
    assert any("--no-build-isolation" in note for note in report["notes"])
    project.run("--check")
    project.run("rules", "test", report["repair"]["rules"][0].rpartition("/")[2])
    python = project.virtualenv()
    project.pip(python, "install", "--no-deps", "-r", "lockfiles/linux/build-requirements.txt")
    project.pip(python, "install", "--no-build-isolation", "-r", "lockfiles/linux/requirements.txt")
    project.call(python, "-c", "import app")
    # The wheel that uv has kept must not pass for one that today's tools can build.
    error = project.lock("app", "--no-rules", "--verify", "-o", "other", code=1).stderr
    assert "pkg_resources" in error


@pytest.mark.slow
def test_a_build_that_spins_ends_its_trial_and_not_the_repair(index, project):
    index.add("setuptools 82.0")
    index.add("app 1.0")
    source(index, "app 2.0", "while True: pass")
    index.add("app 3.0", code="raise ValueError('broken')")
    result = repair(project, "app", "--repair-minutes", 0.3, code=None)
    assert "hung" in result.stderr
    assert "trial 3" in result.stderr


@pytest.mark.slow
def test_a_failed_repair_tells_what_it_did_fix(index, project):
    index.add("lib 1.0", code="old = 1")
    index.add("lib 2.0")
    error = repair(
        project, "lib", "--no-wheel-facts", probe="from lib import old\n1 / 0", code=1
    ).stderr
    assert "an earlier fault was fixed by lib 2.0 -> 1.0" in error
    assert "this machine" not in error


def test_an_old_name_is_replaced_wherever_it_is_asked_for(index, project):
    index.add("scikit-learn 1.9", module="sklearn")
    index.add("app 1.0", "sklearn>=0.0")
    assert "sklearn is an old name" in project.lock("sklearn==0.0").stdout
    assert project.pins() == {"scikit-learn": "1.9"}
    assert "--no-deps" in project.lock("app", "--verify").stdout
    assert project.pins() == {"app": "1.0", "scikit-learn": "1.9"}
    assert not any("/sklearn" in path for path in index.requests)


@pytest.mark.slow
def test_two_faults_in_a_subprocess_are_told_apart(index, project):
    index.add("app 1.0", "lib", "other", code="import lib, other\nlib.old\nother.old")
    for name in ("lib", "other"):
        index.add(f"{name} 1.0", code="old = 1")
        index.add(f"{name} 2.0")
    probe = "import subprocess, sys\nsubprocess.check_call([sys.executable, '-c', 'import app'])"
    report = json.loads(repair(project, "app", "--no-wheel-facts", probe=probe).stdout)
    assert project.pins() == {"app": "1.0", "lib": "1.0", "other": "1.0"}
    assert all("has no attribute 'old'" in rule["reason"] for rule in report["rules"])


@pytest.mark.slow
def test_a_known_remedy_also_serves_an_error_in_a_subprocess(index, project):
    index.add("app 1.0", code="import pkg_resources")
    index.add("setuptools 81.0", module="pkg_resources")
    index.add("setuptools 82.0")
    probe = "import subprocess, sys\nsubprocess.check_call([sys.executable, '-c', 'import app'])"
    repair(project, "app", "--no-wheel-facts", probe=probe)
    assert project.pins() == {"app": "1.0", "setuptools": "81.0"}


@pytest.mark.slow
def test_a_name_from_an_optional_dependency_leads_to_that_dependency(index, project):
    code = "try:\n from lib import (\n  Base as Model,\n )\nexcept ImportError: pass\nModel"
    index.add("app 1.0", 'lib; extra == "all"', extras=["all"], code=code)
    index.add("lib 1.0", code="Base = 1")
    repair(project, "app")
    assert project.pins() == {"app": "1.0", "lib": "1.0"}


@pytest.mark.slow
def test_with_no_lead_a_dependency_that_rules_often_hold_back_is_tried_first(index, project):
    index.add("app 1.0", "bystander", "numpy", code="import numpy as n\nok = n.__version__ < '2'")
    for name in ("bystander", "numpy"):
        index.add(f"{name} 1.26")
        index.add(f"{name} 2.0")
    result = repair(project, "app==1.0", probe="from app import ok\nassert ok")
    assert "trial 2: numpy 2.0 -> 1.26: passes" in result.stderr


@pytest.mark.slow
def test_an_added_package_that_has_moved_on_is_taken_as_of_the_codes_day(index, project):
    index.add("fresh 1.0", day="2026-01-01")
    index.add(
        "app 1.0",
        "fresh",
        'lib; extra == "all"',
        code="from lib import old",
        day="2020-06-01",
        extras=["all"],
    )
    index.add("lib 1.0", code="old = 1", day="2020-01-01")
    index.add("lib 2.0", day="2025-01-01")
    repair(project, "app==1.0", "--no-wheel-facts")
    assert project.pins() == {"app": "1.0", "fresh": "1.0", "lib": "1.0"}


@pytest.mark.slow
def test_an_added_package_stays_while_its_user_goes_back_for_another_fault(index, project):
    for version in ("1.0", "2.0"):
        index.add(f"app {version}", code=f"import six\nassert {version} < 2")
    index.add("six 1.16")
    repair(project, "app", "--no-wheel-facts")
    assert project.pins() == {"app": "1.0", "six": "1.16"}
    assert sorted(learned_cases(project)) == [["app<=2.0"], ["app==2.0"]]


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--verify", "--repair"])
def test_a_missing_system_library_is_not_blamed_on_the_pins(index, project, flag):
    index.add("app 1.0", code="raise ImportError('libGL.so.1: cannot open shared object file')")
    done = project.lock("app", flag, code=1)
    assert "hint: install the library with the system's package manager" in done.stderr


@pytest.mark.slow
def test_a_release_that_the_exercise_does_not_cover_is_no_cure(index, project):
    index.add("app 1.0")
    index.add("app 2.0", code="def work(): raise ValueError('broken')")
    project.write("lockgen-exercises/app.py", "# exercise versions: >=2\nimport app; app.work()")
    said = project.lock("app", "--repair", code=1).stderr
    assert "app 2.0 -> 1.0: its exercise does not cover this" in said


@pytest.mark.slow
def test_a_compiled_package_does_not_go_back_to_before_it_had_wheels(index, project):
    source(index, "lib 0.1", "raise OSError('no cc')")
    for version, code in {"1.0": "old = 1", "1.1": "", "1.2": ""}.items():
        index.add(f"lib {version}", code=code, tag=f"py3-none-manylinux2014_{platform.machine()}")
    said = repair(project, "lib", "--no-wheel-facts", probe="from lib import old").stderr
    assert project.pins() == {"lib": "1.0"}
    assert "-> 0.1" not in said
