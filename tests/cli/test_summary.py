"""The summary leads with the framework, and with each requested package that is not the newest."""

import json


def add_trainer(index):
    for version in ("1.0", "2.0"):
        index.add(f"trainer {version}", f"engine=={version}")
        index.add(f"engine {version}")


def test_the_framework_and_its_cuda_come_first(index, project):
    index.add("jax 0.9", 'jax-cuda12-plugin; extra == "cuda12"', extras=["cuda12"])
    index.add("jax-cuda12-plugin 0.9")
    assert project.lock("jax[cuda12]").stdout.splitlines()[1] == "Framework: jax 0.9, for CUDA 12"


def test_a_package_that_another_pin_holds_back_has_the_reason(index, project):
    add_trainer(index)
    index.add("tool 1.0", "engine<2")
    lines = project.lock("tool\ntrainer").stdout.splitlines()
    assert lines[1:3] == [
        "  trainer 1.0 (newest 2.0): 2.0 needs engine==2.0, but tool 1.0 needs engine<2",
        "  tool 1.0",
    ]


def test_the_reason_follows_a_chain_of_dependencies(index, project):
    for version in ("1.0", "2.0"):
        index.add(f"sdk {version}", f"core=={version}")
        index.add(f"core {version}", f"http>={version}")
        index.add(f"http {version}")
    chain = "2.0 needs core==2.0, but core 2.0 needs http>=2.0, but requirements.in:2 needs http<2"
    assert f"sdk 1.0 (newest 2.0): {chain}" in project.lock("sdk\nhttp<2").stdout


def test_upgrading_a_held_package_says_what_holds_it(index, project):
    add_trainer(index)
    project.lock("trainer<2")
    assert "newest" not in project.run().stdout
    summary = project.run("-P", "engine").stdout
    assert "0 changes" in summary
    assert "engine 1.0 (newest 2.0): trainer 1.0 needs engine==1.0" in summary


def test_a_release_that_came_out_since_is_pointed_out(index, project):
    index.add("lib 1.0")
    project.lock("lib")
    index.add("lib 2.0")
    (held,) = json.loads(project.run("--json", LOCKGEN_CACHE_DIR="fresh").stdout)["held"]
    assert (held["newest"], held["held_by"]) == ("2.0", "lock")


def test_a_release_after_the_locks_day_is_not_newer(index, project):
    index.add("lib 1.0", day="2020-01-01")
    index.add("lib 2.0")
    assert "newest" not in project.lock("lib", "--as-of", "2021-01-01").stdout


def test_prereleases_share_one_note(index, project):
    index.add("a 1.0b1")
    index.add("b 1.0b1")
    assert "note: a 1.0b1 and b 1.0b1 are pre-releases\n" in project.lock("a\nb").stdout


def test_a_long_list_of_errors_is_cut(project):
    errors = project.lock("a=1\n" * 50, code=2).stderr
    assert errors.count("requirements.in:") == 20
    assert "and 30 more" in errors
