"""A rule with `calls` matters only to code that makes such a call."""

import json

import pytest

CALLS = ["*.resample('*[0-9]H')", "frames.fit(loss='log')", "frames.Adam(lr=)", "frames.Old.*()"]
TAKES_ANYTHING = "def fit(*args, **kwargs): pass\nAdam = Old = fit\n__version__ = '1'\n"


@pytest.fixture
def lock(index, project):
    index.add("frames 1", day="2018-01-01", code=TAKES_ANYTHING)
    index.add("frames 2", code=TAKES_ANYTHING)
    project.rule("gone", "frames>=2", extra=f"calls = {json.dumps(CALLS)}")

    def lock(code, requirement="frames"):
        project.write("train.py", f"import frames\n{code}\n")
        return project.lock(requirement, "-U").stdout

    return lock


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("def hourly(table): return table.resample('2H')", "resample('2H')"),
        ("from frames import fit as learn; learn(1, loss='log')", "frames.fit(loss='log')"),
        ("frames.Adam(beta=1, lr=2 * 3)", "frames.Adam(lr=)"),
        ("frames.Old.create(1)", "frames.Old.create()"),
    ],
)
def test_a_call_holds_the_package_however_far_back(lock, project, code, shown):
    assert f"train.py:2 calls {shown}. It breaks." in lock(code)
    assert project.pins()["frames"] == "1"
    project.write("train.py", f"# One line more.\n{project.read('train.py')}")
    project.run("--check")


@pytest.mark.parametrize(
    "code",
    [
        "def hourly(table): return table.resample('2h'), '2H'",
        "frames.fit(loss='log_loss'); print('log')",
        "lr = 1; frames.Adam(learning_rate=lr)",
        "def ask() -> frames.Old: frames.fit()",
        "if frames.__version__.startswith('1'): frames.Adam(lr=1)",
        "try: frames.Adam(lr=1)\nexcept TypeError: pass",
    ],
)
def test_the_same_words_and_guarded_calls_hold_nothing(lock, project, code):
    assert "gone" not in lock(code)
    assert project.pins()["frames"] == "2"


def test_it_gives_way_to_the_users_pin(lock):
    assert "advisory gone: train.py:2 calls" in lock("frames.Adam(lr=1)", "frames==2")


def test_without_code_it_says_nothing(lock, project):
    assert "gone" not in project.lock("frames").stdout
    assert project.pins()["frames"] == "2"


def test_a_pattern_without_parentheses_is_refused_with_its_line(lock, project):
    project.rule("gone", "frames>=2", extra='calls = ["frames.fit"]')
    assert "rule.toml:5" in project.lock("frames", code=2).stderr


@pytest.mark.parametrize(("script", "is_held"), [("train.py", True), ("examples/a.py", False)])
def test_only_the_program_itself_is_worth_an_older_python(index, project, script, is_held):
    index.add("frames 1", python="<3.10", code=TAKES_ANYTHING)
    index.add("frames 2", code=TAKES_ANYTHING)
    run = '[reproduce]\npython = "3.9"\nas-of = 2024-01-01\nbad = ["frames"]\ngood = ["frames==1"]'
    project.rule("gone", "frames>=2", extra=f"calls = {json.dumps(CALLS)}\n{run}")
    project.write("requirements.txt", "frames")
    project.write(script, "import frames\nframes.Adam(lr=1)")
    project.run("--target", "linux")
    assert (project.pins()["frames"] == "1") == is_held
