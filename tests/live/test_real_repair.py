import pytest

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
