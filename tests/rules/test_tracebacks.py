"""One reader for tracebacks, however they were printed."""

import textwrap

import pytest

from lockgen.rules.tracebacks import read_tracebacks, root_cause

CAUSE = """Traceback (most recent call last):
  File "train.py", line 9, in <module>
    lib.work()
  File "/env/site-packages/lib/core.py", line 3, in work
    raise ValueError("bad shape")
ValueError: bad shape
"""
LATER = 'Traceback (most recent call last):\n  File "run.py", line 1, in <module>\n    run()\n'
DIRECT = "\nThe above exception was the direct cause of the following exception:\n\n"
IPYTHON = """ValueError                                Traceback (most recent call last)
File ~/train.py:9
----> 9 lib.work()
File /env/site-packages/lib/core.py:3, in work()
      2 except KeyError:
----> 3     raise ValueError("bad shape")

ValueError: bad shape
"""
CHILD_FAILED = f"{CAUSE}{LATER}subprocess.CalledProcessError: exit status 1\n"


@pytest.mark.parametrize(
    "output",
    [
        CAUSE,
        f"{LATER}KeyError: 'harmless'\n{CAUSE}",
        f"{CAUSE}{DIRECT}{LATER}RuntimeError: cannot load\n",
        CHILD_FAILED,
        textwrap.indent(CHILD_FAILED, "[rank0]: "),
        textwrap.indent(CAUSE, "12:00:01 ") + "12:00:02 AlgorithmError: the job failed\n",
        IPYTHON,
    ],
)
def test_the_root_cause(output):
    cause = root_cause(read_tracebacks(output))
    assert cause.error == "ValueError: bad shape"
    assert [frame.line for frame in cause.frames] == [9, 3]
    assert cause.frames[-1].file == "/env/site-packages/lib/core.py"


def test_a_crash_has_frames_but_no_error():
    dump = 'Thread 0x1 (most recent call first):\n  File "b.py", line 2 in g\n'
    (crash,) = read_tracebacks(f'{dump}  File "a.py", line 1 in f\nAborted\n')
    assert [frame.file for frame in crash.frames] == ["a.py", "b.py"]
    assert root_cause([crash]) is None
