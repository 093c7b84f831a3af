"""Compiled modules are kept between verifications, and steps run side by side."""

import os

import pytest

# Python reports each compilation to an audit hook.
COMPILED = """import sys
compiled = []
sys.addaudithook(lambda event, details: event == "compile" and compiled.append(str(details[1])))
import app.extra
print("compiled:", any(name.endswith("extra.py") for name in compiled), "value:", app.extra.VALUE)
print("in this environment:", app.extra.work.__code__.co_filename.startswith(sys.prefix))
raise SystemExit(1)
"""
MEETS = """import pathlib, time
pathlib.Path({here!r}).touch()
end = time.time() + 30
while not pathlib.Path({there!r}).exists():
    assert time.time() < end
    time.sleep(0.01)
"""
several_cpus = pytest.mark.skipif(os.cpu_count() < 2, reason="one CPU runs one step at a time")


def test_a_module_is_compiled_once_and_never_stands_in_for_another_release(index, project):
    for value in (1, 2):
        index.add(f"app {value}.0", files={"app/extra.py": f"VALUE = {value}\ndef work(): pass"})
    project.write("probe.py", COMPILED)
    for value, compiled in [(1, True), (1, False), (2, True)]:
        error = project.lock(f"app=={value}.0", "--probe", "probe.py", "--no-code", code=1).stderr
        assert f"compiled: {compiled} value: {value}" in error
        assert "in this environment: True" in error


@several_cpus
def test_imports_run_at_the_same_time(index, project):
    outbox = project.outbox()
    for name, other in [("one", "two"), ("two", "one")]:
        code = MEETS.format(here=str(outbox / name), there=str(outbox / other))
        index.add(f"{name} 1.0", files={f"{name}/__init__.py": code})
    project.lock("one\ntwo", "--verify")
    assert project.record()["evidence"]["imports"] == {"one": ["one"], "two": ["two"]}


def test_the_first_failure_in_order_is_reported_and_ends_the_other_steps(index, project):
    index.add("one 1.0", files={"one/__init__.py": "import time; time.sleep(0.3); 1 / 0"})
    index.add("three 1.0", files={"three/__init__.py": "raise KeyError"})
    index.add("two 1.0", files={"two/__init__.py": "import time; time.sleep(3600)"})
    error = project.lock("one\nthree\ntwo", "--verify", "--time-limit", "3600", code=1).stderr
    assert "ZeroDivisionError" in error
    assert "KeyError" not in error


@several_cpus
def test_a_step_that_is_killed_beside_others_runs_again_alone(index, project):
    outbox = project.outbox()
    mark = f"import os, pathlib\nmark = pathlib.Path({str(outbox / 'mark')!r})\n"
    once = mark + "if not mark.exists():\n    mark.touch()\n    os.kill(os.getpid(), 9)"
    index.add("one 1.0", files={"one/__init__.py": once})
    index.add("two 1.0")
    project.lock("one\ntwo", "--verify")
    assert (outbox / "mark").exists()
