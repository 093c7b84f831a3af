"""`-v`, `--help`, and flags that would do nothing."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "idle"),
    [
        ("--check --verify", "--verify"),
        ("--check --repair", "--repair"),
        ("--time-limit 5", "--time-limit"),
        ("--verify --repair-trials 3", "--repair-trials"),
        ("--require imported", "--require"),
        ("verify . --record log --ddp", "--ddp"),
        ("verify . --here --interpreter python", "--here"),
        ("check pins.txt --rules-only --no-rules", "--no-rules"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(project, arguments, idle):
    assert f"Error: {idle} " in project.run(*arguments.split(), code=2).stderr


def test_help_is_grouped_by_purpose(project):
    text = project.run("lock", "--help").stdout
    assert text.index("The machine:") < text.index("--gpu") < text.index("Indexes:")
    assert "Options:" not in text, "an option of `lock` is under no heading"


def test_verbose_logs_decisions_on_stderr_and_no_password(index, project):
    index.add("app 1.0", "lib", code="from lib import old", day="2020-06-01")
    index.add("lib 1.0", code="def old(): pass", day="2020-01-01")
    index.add("lib 2.0")
    index.login = "me:hunter2"
    login = {"PIP_INDEX_URL": index.url.replace("//", "//me:hunter2@")}
    result = project.lock("app", "-v", **login)
    assert "session: requirements.in:1 asks for app" in result.stderr
    assert "solver: solving again under wheel-names-lib-app" in result.stderr
    assert "hunter2" not in result.text
    assert "solver:" not in result.stdout + project.run("-U", **login).stderr
