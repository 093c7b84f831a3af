"""Requirements that only pip before 24.1 accepts."""

import pytest


@pytest.fixture(autouse=True)
def releases(index):
    for release in ("pytz 2011", "pytz 2020.1", "pip 24.0"):
        index.add(release)
    index.add("pip 25.0", python=">=3.8")


@pytest.mark.parametrize(
    ("declared", "version"),
    [
        ("pytz (>=2011k)", "2020.1"),
        ("pytz<2011k", "2011"),
        ("pytz>=2011d,<2012", "2011"),
        ("pytz!=2011k", "2020.1"),
        ("pytz>dev", "2020.1"),
        ("pytz>=2011.*", "2020.1"),
        ("pytz>=2011k; extra == 'unused'", None),
    ],
)
def test_the_lock_brings_a_pip_that_installs_it(index, project, declared, version):
    index.add("frames 0.24", declared)
    project.lock("frames")
    pins = project.pins()
    assert (pins["frames"], pins["pip"], pins.get("pytz")) == ("0.24", "24.0", version)
    first = project.read("lockfiles/linux/build-requirements.txt")
    assert "\npip==24.0" in first
    assert "\nframes==" not in first
    project.run("--check")


def test_a_newer_pip_is_a_conflict(index, project):
    index.add("frames 0.24", "pytz>=2011k")
    assert "pip<24.1" in project.lock("frames\npip>=25", code=1).stderr


@pytest.mark.parametrize(("declared", "pip"), [("pytz>=2011.*", None), ("pytz>=2011k", "24.0")])
def test_where_every_pip_is_lenient_only_what_uv_refuses_needs_one(index, project, declared, pip):
    index.add("frames 0.24", declared)
    project.lock("frames", "--python", "3.7")
    assert project.pins().get("pip") == pip
