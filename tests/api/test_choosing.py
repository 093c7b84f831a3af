"""Which release is chosen, when the pin is too new, too old, or cannot suit every use."""

import random

import pytest

from support.distributions import core_metadata


def history(index, *names, package="lib", **options):
    """Releases 1.0, 2.0 and so on, each with the names in one of the strings."""
    for major, own in enumerate(names, 1):
        code = "".join(f"{name} = 1\n" for name in own.split())
        index.add(f"{package} {major}.0", code=code, **options)


def lock(project, code, requirements="lib", *flags, **options):
    project.write("train.py", code)
    return project.lock(requirements, *flags, **options).text


def test_the_last_release_with_the_name_is_found_among_many(index, project):
    history(index, *["old"] * 13, *[""] * 27)
    report = lock(project, "from lib import old")
    assert project.pins() == {"lib": "13.0"}
    assert "train.py:1 imports lib.old, which lib 14.0 removed" in report
    assert len({path for path in index.requests if path.endswith(".whl")}) < 16


def test_a_name_that_only_one_release_had(index, project):
    history(index, "", "", "", "old", *[""] * 8)
    lock(project, "from lib import old")
    assert project.pins() == {"lib": "4.0"}


def test_a_release_that_brings_the_name_back_is_taken(index, project):
    history(index, "old", "")
    lock(project, "from lib import old")
    index.add("lib 3.0", code="old = 1")
    project.run("-U")
    assert project.pins() == {"lib": "3.0"}


def test_a_yanked_release_or_a_pre_release_is_no_cure(index, project):
    index.add("lib 1.0", code="old = 1", yanked=True)
    index.add("lib 2.0rc1", code="old = 1")
    index.add("lib 2.0")
    lock(project, "from lib import old")
    assert project.pins() == {"lib": "2.0"}


def test_a_cure_that_the_target_cannot_install_is_only_named(index, project):
    index.add("lib 1.0", code="old = 1", tag="cp37-cp37m-manylinux_2_17_x86_64")
    index.add("lib 2.0")
    assert "lib 1.0 would do, but has wheels only for Python" in lock(
        project, "from lib import old", "lib", "--python", "3.11"
    )
    assert project.pins() == {"lib": "2.0"}


def test_a_kept_pin_moves_forward_for_new_code(index, project):
    history(index, "")
    project.lock("lib")
    index.add("lib 2.0")
    index.add("lib 3.0", code="def f(new=0): pass")
    lock(project, "import lib\nlib.f(new=1)")
    assert project.pins() == {"lib": "3.0"}


def test_the_line_that_moved_a_kept_pin_forward_is_named(index, project):
    history(index, "")
    project.lock("lib")
    index.add("lib 2.0", code="new = 1")
    assert "train.py:1" in lock(project, "from lib import new")


def test_a_pin_that_is_too_old_is_told_what_the_line_needs(index, project):
    history(index, "", "", "new", "new")
    report = lock(project, "from lib import new", "lib==1.0")
    assert "train.py:1 imports lib.new, which needs lib 3.0" in report


def test_an_older_release_that_does_without_the_removed_name_is_taken(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib")
    index.add("app 2.0", "lib", code="from lib import old")
    project.lock("app\nlib==2.0")
    assert project.pins() == {"app": "1.0", "lib": "2.0"}


def test_a_kept_package_moves_forward_to_suit_a_new_pin(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib", code="from lib import old")
    project.lock("app")
    index.add("app 2.0", "lib")
    project.lock("app\nlib==2.0")
    assert project.pins() == {"app": "2.0", "lib": "2.0"}


def test_a_name_that_was_lost_and_came_back_allows_the_later_release(index, project):
    history(index, "old", "", "old")
    project.lock("lib==2.0")
    lock(project, "from lib import old")
    assert project.pins() == {"lib": "3.0"}


def test_an_old_library_is_not_bought_with_a_package_that_the_code_cannot_use(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib")
    index.add("app 2.0", "lib>=2", code="a = b = 1")
    report = lock(project, "from lib import old\nfrom app import a, b", "app\nlib")
    assert project.pins() == {"app": "2.0", "lib": "2.0"}
    assert "train.py:1 imports lib.old" in report


def test_a_hold_goes_when_the_package_that_needed_it_is_upgraded(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib", code="from lib import old")
    project.lock("app")
    index.add("app 2.0", "lib")
    assert "wheel-names" not in project.run("-U").stdout
    assert project.pins() == {"app": "2.0", "lib": "2.0"}


def test_a_module_that_moved_to_another_locked_distribution_holds_nothing(index, project):
    index.add("lib 1.0", files={"lib/extra.py": "x = 1"})
    index.add("lib 2.0", "lib-extra", code="import os")
    index.add("lib-extra 1.0", module=False, files={"lib/extra.py": "x = 1"})
    lock(project, "from lib.extra import x")
    assert project.pins()["lib"] == "2.0"


def test_a_package_that_the_code_imports_only_in_part_is_not_refused(index, project):
    history(index, "old", "")
    files = {"tools/__init__.py": "x = 1"}
    index.add("app 1.0", "lib", code="from lib import old", files=files)
    lock(project, "from tools import x", "app==1.0\nlib==2.0")
    assert project.pins() == {"app": "1.0", "lib": "2.0"}


def test_a_guarded_import_of_a_broken_package_is_not_refused(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib", code="from lib import old")
    lock(project, "try:\n    import app\nexcept ImportError:\n    pass", "app==1.0\nlib==2.0")
    assert project.pins() == {"app": "1.0", "lib": "2.0"}


def test_an_import_under_an_option_is_not_refused(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib", code="from lib import old")
    lock(project, "def main(args):\n    if args.plot:\n        import app", "app==1.0\nlib==2.0")
    assert project.pins() == {"app": "1.0", "lib": "2.0"}


def test_a_cap_that_keeps_the_library_too_old_gives_way(index, project):
    history(index, "", "new")
    index.add("app 1.0", "lib")
    index.add("app 2.0", "lib<2")
    lock(project, "from lib import new", "app\nlib")
    assert project.pins() == {"app": "1.0", "lib": "2.0"}


def test_a_module_that_moved_to_a_second_wheel_of_the_package_is_still_there(index, project):
    init = "import pkgutil\n__path__ = pkgutil.extend_path(__path__, __name__)\n"
    init += "from lib.steps import *\n" + "# A long licence.\n" * 500
    steps = {"lib/steps.py": "def step(): pass"}
    index.add("lib 1.0", files={"lib/__init__.py": init, **steps})
    index.add("lib 2.0", "lib-core", files={"lib/__init__.py": init})
    index.add("lib-core 2.0", files=steps)
    lock(project, "import lib\nlib.step()", "lib")
    assert project.pins()["lib"] == "2.0"


def test_a_later_stub_for_a_module_does_not_condemn_the_release_before_it(index, project):
    index.add("lib 1.0", files={"lib/__init__.py": ""}, module="other")
    index.add("lib 2.0", files={"lib/__init__.py": "", "lib/made.pyi": ""}, module="other")
    index.add("app 1.0", "lib", code="import lib.made")
    assert "rule" not in project.lock("app==1.0\nlib==1.0").stdout.replace("rules agree", "")


@pytest.mark.parametrize(("test", "is_named"), [("TYPE_CHECKING", False), ("True", True)])
def test_a_member_that_is_later_declared_beside_its_hook(index, project, test, is_named):
    hook = "class Tools:\n    def __getattr__(self, name):\n        return self.made[name]\n"
    index.add("lib 1.0", code=hook)
    index.add("lib 2.0", code=f"{hook}    if {test}:\n        def now(self): ...\n")
    assert ("Tools.now" in lock(project, "import lib\nlib.Tools().now()", "lib==1.0")) == is_named


def test_a_pinned_dependency_holds_back_a_package_that_needs_a_later_name(index, project):
    history(index, "", "new")
    for minor in range(1, 6):
        index.add(f"app 1.{minor}", "lib", code="from lib import new" if minor > 2 else "")
    project.lock("app\nlib==1.0")
    assert project.pins() == {"app": "1.2", "lib": "1.0"}
    project.lock("app\nlib==1.0", "--offline", "-o", "again")
    assert "app==1.2" in project.read("again/constraints.txt")


@pytest.mark.parametrize(
    ("releases", "code", "locked", "left"),
    [
        (("a", "a b", "b"), "a, b", "2.0", None),
        (("a b", "c"), "a, b, c", "1.0", "lib.c"),
        (("a", "b c"), "a, b, c", "2.0", "lib.a"),
        (("a", "b"), "a, b", "2.0", "lib.a"),
        (("a", "b c", "d"), "a, b, c, d", "2.0", "lib.d"),
        (("a", ""), "a, typo", "1.0", None),
    ],
)
def test_as_many_uses_as_possible_and_the_rest_named(index, project, releases, code, locked, left):
    history(index, *releases)
    report = lock(project, f"from lib import {code}")
    assert project.pins() == {"lib": locked}
    assert f"imports {left}" in report if left else "advisory" not in report
    before = project.files()
    project.run("--check")
    project.run("-U")
    assert project.files()["constraints.txt"] == before["constraints.txt"]


def test_the_users_pin_wins_over_their_code_and_the_line_is_named(index, project):
    history(index, "old", "")
    assert "train.py:1 imports lib.old" in lock(project, "from lib import old", "lib>=2")
    assert project.pins() == {"lib": "2.0"}


def test_pins_under_which_a_package_cannot_be_imported_are_refused(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib", code="from lib import old")
    assert "app 1.0 imports lib.old" in project.lock("app==1.0\nlib==2.0", code=1).stderr
    project.lock("app==1.0\nlib==2.0", "--ignore-rule", "wheel-names-lib-app")
    assert project.pins() == {"app": "1.0", "lib": "2.0"}


def test_a_function_that_may_never_run_refuses_nothing(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib", code="import lib\ndef run(x):\n    if x.size:\n        lib.old")
    assert "advisory" in lock(project, "import app\napp.run(data)", "app==1.0\nlib==2.0")


def test_the_code_and_a_package_that_want_opposite_ends(index, project):
    history(index, "old", "new")
    index.add("app 1.0", "lib", code="from lib import new")
    report = lock(project, "import app\nfrom lib import old", "app\nlib")
    assert project.pins() == {"app": "1.0", "lib": "2.0"}
    assert "train.py:2 imports lib.old" in report


def test_with_no_code_what_a_requested_package_imports_is_followed(index, project):
    history(index, "old", "")
    history(index, "old", "", package="other")
    code = "from lib import old\ndef f():\n    from other import old"
    index.add("app 1.0", "lib", "other", code=code)
    index.add("tool 1.0", "app", code="import app")
    project.lock("tool")
    assert project.pins() == {"app": "1.0", "lib": "1.0", "other": "2.0", "tool": "1.0"}


def test_with_no_code_the_exercise_is_followed(index, project):
    history(index, "old", "")
    index.add("joblib 1.4", "lib", code="import lib\ndef dump(*given, **options):\n    lib.old")
    project.lock("joblib")
    assert project.pins()["lib"] == "1.0"


def test_a_large_compiled_wheel_is_read(index, project):
    history(index, "old", "")
    files = {"app/weights.bin": random.Random(0).randbytes(5 * 2**20)}
    parts = {"code": "from lib import old", "files": files, "tag": "py3-none-manylinux2014_x86_64"}
    index.add("app 1.0", "lib", **parts)
    project.lock("app")
    assert project.pins()["lib"] == "1.0"


@pytest.mark.parametrize("folder", ["", "src/"])
def test_source_only_releases_are_read(index, project, folder):
    for version, code in (("1.0", "old = 1"), ("2.0", "")):
        metadata = core_metadata("plain", version).replace("2.1", "2.2", 1)
        files = {"PKG-INFO": metadata, f"{folder}plain/__init__.py": code}
        index.add_source(f"plain {version}", files)
    lock(project, "from plain import old", "plain")
    assert project.pins() == {"plain": "1.0"}


def test_a_hold_that_a_dependent_followed_is_still_named_on_the_next_run(index, project):
    history(index, "old", "", "")
    index.add("app 1.0", "lib", code="from lib import old")
    index.add("addon 1.0", "lib==1.0")
    index.add("addon 2.0", "lib==3.0")
    assert "rule wheel-names-lib-app: holds lib" in project.lock("app==1.0\naddon").stdout
    project.run("--check")


def test_a_function_is_only_advised_on_where_another_pin_needs_the_newest(index, project):
    history(index, "old", "")
    index.add("app 1.0", "lib", code="import lib\ndef run(x):\n    if x:\n        lib.old")
    index.add("new 1.0", "lib")
    index.add("new 2.0", "lib>=2")
    report = lock(project, "import app, new\napp.run(data)", "app==1.0\nnew==2.0")
    assert project.pins()["lib"] == "2.0"
    assert "advisory wheel-functions-lib-app: app 1.0 uses lib.old" in report
    project.run("--check")


def test_an_edge_that_could_not_be_judged_is_not_called_the_removal(index, project):
    index.add("lib 1.0", code="def f(old=0): pass")
    index.add("lib 2.0", code="def f(**options): return options")
    index.add("lib 3.0", code="def f(): pass")
    report = lock(project, "import lib\nlib.f(old=1)")
    assert "which lib 2.0 or a later release removed" in report


def test_a_conflict_is_shown_once_however_many_lines_lead_into_it(index, project):
    index.add("lib 1.0")
    index.add("lib 2.0")
    index.add("mid 1.0", "lib>=2")
    index.add("top 1.0", "lib<2", "mid")
    said = project.lock("top\nmid\nlib", code=1).stderr
    assert said.count("top 1.0 needs lib<2") == 1


@pytest.mark.parametrize(("newest", "pin"), [("new = 1", "2.0"), ("other = 1", "1.0")])
def test_what_an_import_uses_in_place_of_a_missing_name(index, project, newest, pin):
    index.add("lib 1.0", code="old = 1")
    index.add("lib 2.0", code=newest)
    code = "import lib\nif hasattr(lib, 'new'):\n    kind = lib.new\nelse:\n    kind = lib.old"
    index.add("app 1.0", "lib", code=code)
    project.lock("app")
    assert project.pins()["lib"] == pin


def test_a_hold_is_not_escaped_through_a_prerelease(index, project):
    history(index, "old", "")
    index.add("top 1.0", "lib>=2")
    index.add("top 2.0rc1")
    report = lock(project, "import top\nfrom lib import old", "top\nlib")
    assert project.pins() == {"top": "1.0", "lib": "2.0"}
    assert "advisory wheel-code-lib" in report


def test_a_hold_that_only_leads_down_the_releases_gives_way(index, project):
    for minor in range(70):
        index.add(f"lib 1.{minor}", code="import yaml\nold = 1")
    index.add("lib 2.0")
    index.add("pyyaml 1.0", "lib>=2")
    report = lock(project, "from lib import old")
    assert project.pins() == {"lib": "2.0"}
    assert "advisory wheel-code-lib" in report
