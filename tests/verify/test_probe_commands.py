"""The probe as a command, and what it may reach."""

import pytest


@pytest.fixture(autouse=True)
def app(index):
    index.add("app 1.0")


def test_a_script_takes_arguments_and_no_shell_runs(project):
    project.write("train.py", "import app, sys; assert sys.argv[1:] == ['a b', '$HOME;x']")
    assert "probed" in project.lock("app", "--probe", "train.py 'a b' '$HOME;x'").stdout
    project.run("--check", "--require", "probed")
    project.write("train.py", "raise SystemExit(1)")
    assert "has changed" in project.run("--check", "--require", "probed", code=1).stdout


def test_a_command_comes_from_the_lock_and_not_from_this_machine(project, index):
    points = {"runner-1.0.dist-info/entry_points.txt": "[console_scripts]\nlaunch = runner:main\n"}
    index.add("runner 1.0", code="def main():\n    import app", files=points)
    assert "probed" in project.lock("app\nrunner", "--probe", "launch --fast").stdout
    said = project.lock("app", "--probe", "pip list", code=2).stderr
    assert "no locked package provides that command" in said
    assert "not a file" in project.lock("app", "--probe", "absent.py -x", code=2).stderr


def test_it_reads_the_model_cache_but_not_the_login(project, tmp_path):
    (tmp_path / "hf" / "hub").mkdir(parents=True)
    check = "assert os.environ['HF_HUB_CACHE'].endswith('hf/hub') and 'HF_TOKEN' not in os.environ"
    project.write("probe.py", f"import os; {check}; assert 'HF_HOME' not in os.environ")
    project.environment.pop("HF_HUB_CACHE", None)
    project.lock("app", "--probe", "probe.py", HF_HOME=str(tmp_path / "hf"), HF_TOKEN="secret")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "access"),
    [
        ("assert os.environ['HF_HUB_OFFLINE'] == '0', 'OfflineModeIsEnabled'", "network"),
        ("os.environ['DATA_DIR']", "DATA_DIR"),
    ],
)
def test_the_setting_is_named_where_it_is_the_cause(project, code, access):
    project.write("probe.py", f"import os\n{code}")
    said = project.lock("app", "--probe", "probe.py", "--repair", code=1, DATA_DIR="x").stderr
    assert f"--probe-access {access}" in said
    assert "Repairing" not in said
    project.lock("app", "--probe", "probe.py", "--probe-access", access, DATA_DIR="x")


@pytest.mark.slow
def test_a_warning_of_being_offline_does_not_hide_the_real_error(project):
    warning = "print('You are offline. Remove the offline mode to update your cache.')"
    project.write("probe.py", f"{warning}\nraise TypeError('no such keyword')")
    said = project.lock("app", "--probe", "probe.py", code=1).stderr
    assert "TypeError: no such keyword" in said
    assert "--probe-access" not in said


@pytest.mark.slow
def test_an_error_is_shown_without_its_colours(project):
    project.write("probe.py", r"raise TypeError('only \x1b[1mif you trust\x1b[0m it')")
    said = project.lock("app", "--probe", "probe.py", "--json", code=1).text
    assert "TypeError: only if you trust it" in said
    assert "\\u001b" not in said
