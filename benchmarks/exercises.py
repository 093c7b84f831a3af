"""Do exercises raise false alarms? `python benchmarks/exercises.py [PACKAGE...] [--day DAY]`.

uv installs each package with its partners as they were on a day, so lockgen's rules have no say.
A failure is either the exercise's fault, or a breakage that users met on that day.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version
from uv import find_uv_bin

from lockgen.model.progress import Progress
from lockgen.rules.exercises import Exercise, exercises_for
from lockgen.system.cache import default_cache_dir
from lockgen.system.process import run, scrubbed_environment
from lockgen.targets.target import Target
from lockgen.verify.exercise_folder import without_network, write_exercise
from lockgen.verify.failures import error_tail
from lockgen.verify.interpreters import find_python
from lockgen.verify.site_packages import SitePackages

# Few days, since each brings a torch of its own.
DAYS = {"2022-03-25": "3.9", "2023-09-01": "3.10", "2025-03-01": "3.11", "2026-12-20": "3.12"}


def attempt(exercise: Exercise, day: str, options: argparse.Namespace) -> tuple[str, list[str]]:
    target = Target(name="exercise", python=DAYS[day])
    base = find_python(target, default_cache_dir(), Progress(), offline=False)
    wanted = [exercise.name, *exercise.needs, *(() if options.alone else exercise.partners)]
    uv = [find_uv_bin(), "--no-config", "-q"]
    with TemporaryDirectory() as scratch, without_network() as proxies:
        home, python = Path(scratch, "home"), Path(scratch, "env/bin/python")
        home.mkdir()
        subprocess.run([*uv, "venv", "--no-project", "-p", base, python.parents[1]], check=True)
        # Every environment had setuptools before Python 3.12.
        tools = ["setuptools"] if Version(DAYS[day]) < Version("3.12") else []
        command = [*uv, "pip", "install", "-p", python, "--exclude-newer", day, *tools, *wanted]
        installing = run([*command, *options.also], home, os.environ, 600)
        if installing.trouble:
            return "not installable", error_tail(installing.output, 3)
        versions = SitePackages(python).versions
        release = versions[exercise.name]
        if not exercise.suits(Version(release), versions):
            return f"{release} is out of its range", []
        script = write_exercise(home, exercise, versions, wanted, options.extra)
        variables = scrubbed_environment() | proxies | {"HOME": str(home), "TMPDIR": str(home)}
        variables["PATH"] = f"{python.parent}{os.pathsep}{variables['PATH']}"
        started = time.monotonic()
        outcome = run([python, script], home, variables, 300)
    if outcome.trouble:
        return f"{release} FAILS: it {outcome.trouble}", error_tail(outcome.output, options.lines)
    return f"{release} passes in {time.monotonic() - started:.0f} s", []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PACKAGE")
    parser.add_argument("--day", action="append", choices=DAYS, help="by default, all")
    parser.add_argument("--alone", action="store_true", help="leave the partners out")
    parser.add_argument("--also", action="append", default=[], help="a further requirement")
    parser.add_argument("--extra", action="append", default=[], help="an extra that --also brings")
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
