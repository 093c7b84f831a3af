"""Missing modules, names, members and parameters, named from the traceback alone."""

import json
import subprocess
import sys

import pytest

LIB = """import functools
def checked(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper
@checked
def score(values): pass
def plain(values): pass
class Table:
    def __getattr__(self, name):
        return object.__getattribute__(self, name)
class Trainer:
    def train(self):
        self.loss(1, items=2)
"""
OVERRIDE = "import lib\nclass Mine(lib.Trainer):\n def loss(self, batch): pass\nMine().train()"


def diagnose(project, log):
    result = project.run("diagnose", "--json", input=log, code=None)
    report = project.run("diagnose", input=log, code=result.code).stdout
    return result.code, json.loads(result.stdout), report


def log_of(project, script, app=""):
    project.write("site-packages/lib/__init__.py", LIB)
    project.write("site-packages/app/__init__.py", app)
    command = [sys.executable, project.write("train.py", script)]
    path = {"PYTHONPATH": str(project.folder / "site-packages")}
    return subprocess.run(command, env=path, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("app", "words"),
    [
        ("from lib import gone", "uses lib.gone, which the installed lib does not have"),
        ("import lib; lib.gone", "uses lib.gone, which the installed lib does not have"),
        ("import lib.gone", "imports lib.gone, which the installed lib does not have"),
        ("import undeclared", "imports undeclared, which nothing installed provides"),
        ("import lib; lib.Table().gone", "uses Table.gone, which the installed lib does not"),
        ("import lib; lib.score(1, old=2)", "calls score() with old=, which the installed lib"),
        ("import lib; lib.score(1, 2)", "calls score() with that many positional arguments"),
        ("import lib; lib.score()", "calls score() without values, which the installed lib"),
        ("import lib; lib.plain(1, old=2)", "calls plain() with old=, which the installed release"),
    ],
)
def test_a_package_uses_what_another_lacks(project, app, words):
    code, _, report = diagnose(project, log_of(project, "import app", app))
    assert code == 0
    assert report.startswith(f"missing-api: app (app/__init__.py:1) {words}")
    assert "--repair" in report


def test_the_users_line_is_named(project):
    code, data, report = diagnose(project, log_of(project, "import lib\nlib.score(1, old=2)"))
    assert "train.py:2 calls score() with old=" in report
    assert "holds lib at a release that fits" in report
    assert (code, data["api"]["used_by"], data["api"]["lacked_by"]) == (0, None, "lib")
    assert list(data["matches"][0]) == ["id", "reason", "source", "fixes"]


def test_an_override_that_is_called_with_a_new_keyword(project):
    code, data, report = diagnose(project, log_of(project, OVERRIDE))
    assert (code, data["api"]["kind"]) == (0, "override")
    assert "calls Mine.loss() with items=" in report
    assert "holds lib at" in report


@pytest.mark.parametrize(
    "script", ["def mine(): pass\nmine(1)", "import lib; lib.Trainer().gone", "import lib.gone"]
)
def test_what_may_be_the_users_own_mistake_is_a_guess(project, script):
    code, data, report = diagnose(project, log_of(project, script))
    assert (code, data["api"]["is_sure"]) == (1, False)
    assert "if versions are to blame: " in report


@pytest.mark.parametrize("script", ["None.shape", "[].shape", "from helpers import gone"])
def test_the_users_own_mistake_is_no_api_fault(project, script):
    project.write("helpers.py", "")
    code, data, _ = diagnose(project, log_of(project, script))
    assert (code, data["api"]) == (1, None)


def traceback(error, file="train.py", source="work()"):
    frame = f'  File "{file}", line 9, in <module>\n    {source}\n'
    return f"Traceback (most recent call last):\n{frame}{error}\n"


@pytest.mark.parametrize(
    ("error", "source", "words"),
    [
        (
            "AttributeError: `np.float_` was removed in the NumPy 2.0 release.",
            "np.float_",
            "train.py:9 uses numpy.float_, which the installed numpy does not have",
        ),
        (
            "TypeError: read_csv() got an unexpected keyword argument 'mangle_dupe_cols'",
            "pd.read_csv('x', mangle_dupe_cols=True)",
            "with mangle_dupe_cols=, which the installed pandas does not accept",
        ),
        ("ModuleNotFoundError: No module named 'pkg_resources'", "", "adds setuptools"),
        ("ModuleNotFoundError: No module named 'cgi'", "", "cgi, which Python 3.13 removed"),
        ("ModuleNotFoundError: No module named 'imp'", "", "a `--python` that has imp"),
        ("ImportError: cannot import name 'gone'", "from scipy import gone", "uses scipy.gone"),
    ],
)
def test_errors_of_real_packages(project, error, source, words):
    code, _, report = diagnose(project, traceback(error, source=source or "import it"))
    assert code == 0
    assert words in report


def test_a_failed_fallback_is_blamed_on_the_dropped_module(project):
    first, second = (
        traceback(f"ModuleNotFoundError: No module named '{name}'", "/site-packages/app/sound.py")
        for name in ("audioop", "pyaudioop")
    )
    log = (
        f"{first}\nDuring handling of the above exception, another exception occurred:\n\n{second}"
    )
    assert "imports audioop, which Python 3.13 removed" in diagnose(project, log)[2]


def test_an_earlier_warning_does_not_come_first(project):
    log = "Cannot dlopen some GPU libraries\n" + log_of(project, "import app", "import lib.gone")
    matches = diagnose(project, log)[1]["matches"]
    assert [each["id"] for each in matches] == ["missing-api", "gpu-cuda-library-missing"]
