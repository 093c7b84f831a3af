import pytest

from lockgen.system.pip_config import default_index_url
from support.project import REPOSITORY

RULES = REPOSITORY / "knowledge/rules"
XARRAY_PROBE = RULES / "xarray-importlib-metadata-entry-points/probe.py"
ON_PYTHON_37 = ("--python", "3.7", "--probe", XARRAY_PROBE)


@pytest.mark.parametrize(
    "rule",
    [
        "fastapi-httpx-testclient-app",
        "pandas-numpy2-dtype-size",
        "pydub-python313-audioop",
        "transformers-packaging22-legacy-version",
    ],
)
def test_a_light_sample_of_rules_replays(real, rule):
    assert f"{rule}: ok" in real.run("rules", "test", rule).stdout


def test_repair_finds_the_one_package_to_hold(real):
    real.lock("xarray\nscipy", *ON_PYTHON_37, "--as-of", "2022-10-05", "--no-rules", "--repair")
    assert real.pins()["importlib-metadata"] == "4.13.0"


def test_the_bot_holds_back_what_breaks_and_ships_the_rest(real):
    real.lock("xarray\nscipy", *ON_PYTHON_37, "--as-of", "2022-08-01")
    before = real.files()
    body = real.run(
        "bot", "--dry-run", "--no-rules", "--cooldown", 0, "--as-of", "2022-10-05"
    ).stdout
    assert "| `importlib-metadata` | `4.13.0` | `5.0.0` |" in body
    assert "'EntryPoints' object has no attribute 'get'" in body
    assert "| `pytz` | `2022.1` | `2022.4` |" in body
    assert real.files() == before


# A clock that ticks once a reading stands in for slowness, so no real timing decides the test.
CLOCK = "import itertools, time; time.perf_counter = itertools.count(0, {}).__next__\n".format


def test_the_bot_holds_back_a_slowdown(real, index):
    index.add("drag 1.0", files={"drag.pth": CLOCK(0.1)})
    index.add("bystander 1.0")
    indexes = ["--index-url", index.url, "--extra-index-url", default_index_url()]
    real.lock("torch==1.11.0\ndrag\nbystander", "--python", "3.7", *indexes)
    index.add("drag 2.0", files={"drag.pth": CLOCK(0.2)})
    index.add("bystander 2.0")
    report = real.run("bot", "--dry-run", "--cooldown", 0).stdout
    assert "Upgrade linux: bystander 1.0 -> 2.0" in report
    assert "is slower than its baseline" in report
    assert "| Throughput, in this run | Before | After |" in report
