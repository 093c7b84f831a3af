"""A package that imports a name which its dependency no longer has, or does not have yet."""

import random

import pytest

LISTED = "if TYPE_CHECKING:\n" + "".join(f"    from .core import name{n}\n" for n in range(100))
FORWARDS = "def __getattr__(name):\n    return 1\n"
TABLE = "_table = {{{}}}\n__getattr__ = _deprecation_getattr(__name__, _table)\n"
SETS = "def fill({0}, name):\n    setattr({0}, name, 1)\n"


def history(index, code, newest="", files=None):
    """lib has `old` and `lib.gone` up to 2.0. From 3.0 it is as given."""
    index.add(
        "app 1.0", "lib", code=code, day="2020-06-01", files={"app/inner.py": "import lib.gone"}
    )
    for major, year in enumerate((2020, 2021, 2022, 2023, 2026), 1):
        if major <= 2:
            parts = {"code": "def old(): pass", "files": {"lib/gone.py": "x = 1"}}
        else:
            parts = {"code": newest, "files": files}
        index.add(f"lib {major}.0", day=f"{year}-01-01", **parts)


@pytest.mark.parametrize(
    "code",
    [
        "from lib import (\r\n    old as new,  # kept\r\n)",
        "from lib.gone import *",
        "from . import inner",
        "import lib\ndef f(\n    x=lib.old,  # as: usual\n) -> int:\n    return x",
        "import lib as l\nclass A:\n    @l.old\n    def f(self):\n        pass",
        "if __APP_SETUP__:\n    pass\nelse:\n    from lib import old",
        "try:\n    from lib import old\nexcept ImportError:\n    raise SystemExit",
        "import lib\nx = [each for each in lib.old.items()]",
        "import lib\nif lib.old and x:\n    pass",
        "with warnings.catch_warnings():\n    from lib import old",
    ],
)
def test_the_dependency_stays_at_the_last_release_with_the_name(index, project, code):
    history(index, code)
    assert "which lib 5.0 does not have" in project.lock("app").stdout
    assert project.pins() == {"app": "1.0", "lib": "2.0"}


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    from lib import old\nexcept ImportError:\n    old = None",
        "import lib\ndef f(\n    x,\n):\n    return lib.old",
        "import lib\nx = hasattr(lib, 'old') and lib.old",
        "import lib\nif not hasattr(lib, 'old'):\n    lib.old = 1\nx = lib.old",
        "import lib\nlib = object()\nx = lib.old",
        "with try_import():\n    from lib import old",
        "import lib\nx = [lib.old for each in things]",
        "from lib import never_there",
        pytest.param("x = " + "+".join("1" * 2500), id="too deep to walk"),
        '''"""\nfrom lib import old\n"""''',
    ],
)
def test_code_that_may_do_without_the_name_holds_nothing(index, project, code):
    history(index, code)
    project.lock("app")
    assert project.pins()["lib"] == "5.0"


@pytest.mark.parametrize(
    ("newest", "files", "locked"),
    [
        ("from .core import *", {"lib/core.py": "old = 1"}, "5.0"),
        ("from .core import *", {"lib/core.py": "new = 1"}, "2.0"),
        ("from .core import *", {"lib/core.abi3.so": ""}, "5.0"),
        ("from other import *", {}, "5.0"),
        ("", {"lib/old.cpython-311-x86_64-linux-gnu.so": ""}, "5.0"),
        ("class New:\n    def old(self):\n        pass\n# old is gone", {}, "2.0"),
        ("print 'Python 2'", {}, "5.0"),
        ("def load():\n    global new, old\n    new = old = 1", {}, "5.0"),
        ("def load():\n    global new\n    new = 1", {}, "2.0"),
        ("import lib as me\nfor n in NAMES:\n    setattr(me, n, 1)", {}, "5.0"),
        ("from .core import *", {"lib/core.py": SETS.format("model")}, "2.0"),
        ("from .core import *", {"lib/core.py": SETS.format("this_module")}, "5.0"),
        (TABLE.format("'old': ('use new', new)"), {}, "5.0"),
        (TABLE.format("'old': ('use new', None)"), {}, "2.0"),
        (TABLE.format(""), {}, "2.0"),
        (FORWARDS, {}, "5.0"),
        (FORWARDS + LISTED, {}, "2.0"),
        (FORWARDS + LISTED + "MOVED = {'lib.old': 1}", {}, "5.0"),
    ],
)
def test_only_a_name_that_is_certainly_missing_counts(index, project, newest, files, locked):
    history(index, "from lib import old", newest, files)
    project.lock("app")
    assert project.pins()["lib"] == locked


@pytest.mark.parametrize(("used", "locked"), [("Inner", "2.0"), ("other", "5.0")])
def test_a_lazy_name_is_followed_once_something_takes_it(index, project, used, locked):
    code = f"if TYPE_CHECKING:\n    from .inner import Inner\nfrom app import {used}"
    history(index, code)
    project.lock("app")
    assert project.pins()["lib"] == locked


def test_what_a_requested_package_imports_is_followed(index, project):
    history(index, "from lib import old")
    index.add("tool 1.0", "app", "lib", code="import app", day="2020-07-01")
    project.lock("tool")
    assert project.pins()["lib"] == "2.0"


def test_pins_that_leave_no_way_out_get_an_advisory(index, project):
    history(index, "from lib import old")
    assert (
        "advisory wheel-names-lib-app: app 1.0 imports lib.old"
        in project.lock("app==1.0\nlib==4.0").stdout
    )
    assert "imports lib.old" in project.run("check", "lockfiles/linux/constraints.txt").stdout


def test_a_pinned_dependency_holds_back_a_package_that_needs_a_later_name(index, project):
    index.add("lib 1.0", day="2024-01-01")
    index.add("lib 2.0", code="new = 1", day="2024-06-01")
    for minor in range(1, 6):
        code = "from lib import new" if minor > 2 else ""
        index.add(f"app 1.{minor}", "lib", code=code, day=f"2024-0{minor + 4}-01")
    project.lock("app\nlib==1.0")
    assert project.pins() == {"app": "1.2", "lib": "1.0"}
    project.lock("app\nlib==1.0", "--offline", "-o", "again")
    assert "app==1.2" in project.read("again/constraints.txt")


def test_a_common_module_that_no_dependency_brings_any_more_is_added(index, project):
    history(index, "import lib, six, stranger")
    index.add("six 1.16")
    index.add("stranger 1.0")
    project.lock("app")
    assert project.pins() == {"app": "1.0", "lib": "5.0", "six": "1.16"}


@pytest.mark.parametrize(
    ("code", "locked", "said"),
    [
        ("from lib import old", "2.0", "Your code imports lib.old, which lib 5.0 does not have"),
        ("from lib.gone import x", "2.0", "rule wheel-code-lib: holds lib at 2.0"),
        ("from lib import new, old", "5.0", "lib 2.0 has it, but lacks lib.new"),
        ("from lib import new, typo", "5.0", ""),
        ("def unused():\n    from lib import old", "5.0", ""),
    ],
)
def test_the_users_own_imports_are_kept_too(index, project, code, locked, said):
    history(index, "", newest="new = 1")
    index.add("lib 0.1", code=FORWARDS, day="2019-01-01")
    report = project.lock("lib", "--code", project.write("train.py", code)).stdout
    assert (project.pins()["lib"], "wheel-code" in report) == (locked, bool(said))
    assert said in report
    project.write("train.py", f"# A comment moves every line.\n{code}")
    project.run("--check")


def test_a_lazy_part_with_a_stand_in_adds_no_package(index, project):
    code = "if TYPE_CHECKING:\n    from .extra import Solver\nfrom app import Solver"
    index.add("app 1.0", code=code, files={"app/extra.py": "import scipy"}, day="2020-01-01")
    index.add("scipy 1.0")
    project.lock("app")
    assert project.pins() == {"app": "1.0"}


@pytest.mark.parametrize(
    ("asked", "removed", "locked"),
    [("app==1.0", "2026", "1.0"), ("app==1.0", "2025", "2.0"), ("app", "2026", "2.0")],
)
def test_a_large_compiled_wheel_is_read_for_an_old_pin(index, project, asked, removed, locked):
    files = {"app/weights.bin": random.Random(0).randbytes(5 * 2**20)}
    parts = {"code": "from lib import old", "files": files, "tag": "py3-none-manylinux2014_x86_64"}
    index.add("app 1.0", "lib", day="2025-01-01", **parts)
    index.add("lib 1.0", code="old = 1", day="2024-01-01")
    index.add("lib 2.0", day=f"{removed}-06-01")
    project.lock(asked)
    assert project.pins()["lib"] == locked


CALLS = "import lib\nclass A:\n    def f(self):\n        return lib.old()"


@pytest.mark.parametrize(
    ("code", "locked"),
    [
        (CALLS, "2.0"),
        ("def f():\n    from lib.gone import x", "2.0"),
        ("import lib\ndef f(lib):\n    return lib.old", "5.0"),
        ("import lib\ndef f():\n    if NEW:\n        return 1\n    return lib.old", "5.0"),
        ("import lib\ndef f():\n    return lib.old if OLD else 1", "5.0"),
        ("import lib\nif OLD:\n    def f():\n        return lib.old", "5.0"),
        ("import lib\ndef f():\n    return lib.never_there", "5.0"),
    ],
)
def test_an_old_pin_keeps_the_names_that_its_functions_use(index, project, code, locked):
    history(index, code)
    report = project.lock("app==1.0").stdout
    assert project.pins()["lib"] == locked
    assert ("rule wheel-functions-lib-app: holds lib" in report) == (locked == "2.0")
    project.run("--check")


@pytest.mark.parametrize(
    ("other", "locked"),
    [
        *(("lib", "5.0"), ("new", "5.0"), ("above", "5.0"), ("any", "2.0")),
        *(("optional[more]", "5.0"), ("optional", "2.0")),
    ],
)
def test_a_function_holds_back_nothing_else_that_was_requested(index, project, other, locked):
    history(index, CALLS)
    index.add("new 1.0", "lib")
    index.add("new 2.0", "lib>=3")
    index.add("above 1.0", "new")
    index.add("any 1.0", "lib>=2")
    index.add("optional 1.0", "new; extra == 'more'")
    report = project.lock(f"app==1.0\n{other}").stdout
    assert project.pins()["lib"] == locked
    advisory = "advisory wheel-functions-lib-app: A function of app 1.0 uses lib.old, which lib 5.0"
    assert (advisory in report) == (locked == "5.0")
    project.run("--check")


def test_a_hold_that_a_dependent_followed_is_still_named_on_the_next_run(index, project):
    history(index, "from lib import old")
    index.add("addon 1.0", "lib==2.0", day="2026-01-01")
    index.add("addon 2.0", "lib==5.0", day="2026-01-01")
    assert "rule wheel-names-lib-app: holds lib" in project.lock("app==1.0\naddon").stdout
    project.run("--check")
