"""Do exercises raise false alarms? `python benchmarks/exercises.py [PACKAGE...] [--day DAY]`.

uv installs each package with its partners as they were on a day, so lockgen's rules have no say.
A failure is either the exercise's fault, or a breakage that users met on that day.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version
from uv import find_uv_bin

from lockgen.model.progress import Progress
from lockgen.rules.exercises import Exercise, exercises_for
from lockgen.system.cache import Cache, default_cache_dir
from lockgen.system.process import Outcome, run, scrubbed_environment
from lockgen.system.sandbox import Confinement
from lockgen.targets.target import Target
from lockgen.verify.bytecode import BytecodeCache
from lockgen.verify.exercise_folder import without_network, write_exercise
from lockgen.verify.exercise_support import SKIPPED
from lockgen.verify.failures import error_tail
from lockgen.verify.interpreters import find_python
from lockgen.verify.site_packages import SitePackages

# Few days, since each brings a torch of its own.
DAYS = {"2022-03-25": "3.9", "2023-09-01": "3.10", "2025-03-01": "3.11", "2026-12-20": "3.12"}


@contextmanager
def environment(version: str) -> Iterator[tuple[Path, Callable[..., Outcome]]]:
    """A new one's Python, and the way to install into it."""
    target = Target(name="exercise", python=version)
    base = find_python(target, default_cache_dir(), Progress(), offline=False)
    uv = [find_uv_bin(), "--no-config", "-q"]
    with TemporaryDirectory() as scratch:
        python = Path(scratch, "bin/python")
        subprocess.run([*uv, "venv", "--no-project", "-p", base, scratch], check=True)

        def install(*arguments: str | Path) -> Outcome:
            command = [*uv, "pip", "install", "-p", python, *arguments]
            done = subprocess.run(command, capture_output=True, text=True)
            return Outcome(done.returncode, done.stderr)

        yield python, install


def try_in(
    python: Path, exercise: Exercise, requested: list[str], extras: list[str], lines: int
) -> tuple[str, list[str]]:
    installed, bytecode = SitePackages(python), BytecodeCache(Cache(default_cache_dir()))
    versions = installed.versions
    release = versions[exercise.name]
    if not exercise.suits(Version(release), versions):
        return f"{release} is out of its range", []
    with TemporaryDirectory() as home, without_network() as proxies:
        script = write_exercise(Path(home), exercise, versions, requested, extras)
        variables = scrubbed_environment() | proxies | {"HOME": home, "TMPDIR": home}
        variables["PATH"] = f"{python.parent}{os.pathsep}{variables['PATH']}"
        bytecode.restore(installed)
        started = time.monotonic()
        confinement = Confinement([Path(home), python.parents[1]])
        outcome = run([python, script], Path(home), variables, 300, confinement)
        bytecode.save(installed)
    if outcome.code == SKIPPED:
        return f"{release} has nothing to try", []
    if outcome.trouble:
        return f"{release} FAILS: it {outcome.trouble}", error_tail(outcome.output, lines)
    return f"{release} passes in {time.monotonic() - started:.0f} s", []


def attempt(exercise: Exercise, day: str, options: argparse.Namespace) -> tuple[str, list[str]]:
    wanted = [exercise.name, *exercise.needs, *(() if options.alone else exercise.in_full)]
    # Every environment had setuptools before Python 3.12.
    tools = ["setuptools"] if Version(DAYS[day]) < Version("3.12") else []
    with environment(DAYS[day]) as (python, install):
        installing = install("--exclude-newer", day, *tools, *wanted, *options.also)
        if installing.trouble:
            return "not installable", error_tail(installing.output, 3)
        return try_in(
            python, exercise, wanted, [] if options.alone else [*exercise.extras], options.lines
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PACKAGE")
    parser.add_argument("--day", action="append", choices=DAYS, help="by default, all")
    parser.add_argument("--alone", action="store_true", help="leave the partners out")
    parser.add_argument("--also", action="append", default=[], help="a further requirement")
    parser.add_argument("--lines", type=int, default=12, help="of each failure's output")
    options = parser.parse_args()
    known, failures = exercises_for(Path()), 0
    for name in options.names or sorted({each.name for each in known.values()}):
        for day in options.day or DAYS:
            verdict, output = attempt(known[name], day, options)
            failures += "FAILS" in verdict
            print(f"{name} on {day}: {verdict}", *output, sep="\n    ", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
