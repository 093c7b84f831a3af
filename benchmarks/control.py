"""Do old pins work when locked for today? `python benchmarks/control.py MEASURE [PACKAGE...]`.

control.txt holds one old release of each exercised package, which the survey never tries.
unexercised.txt holds one each of packages that have no exercise, and --unexercised takes those.

draw    print a new sample, which --seed varies and --sample reads back
plain   with no rules and no wheel facts
lock    with both, and nothing run
repair  after `--verify --repair`, with no probe

uv installs each lock, and the package's exercise judges it, or else importing the package does.
"""

import argparse
import json
import random
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from exercises import environment, try_in
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from lockgen.inputs.settings import Settings
from lockgen.model.progress import Progress
from lockgen.rules.exercises import Exercise, exercises_for
from lockgen.session.session import Session
from lockgen.system.cache import Cache, default_cache_dir
from lockgen.system.context import Context
from lockgen.targets.target import Target
from lockgen.verify.site_packages import SitePackages

DAY = date(2026, 12, 20)
FLAGS = {
    "plain": ["--no-rules", "--no-wheel-facts"],
    "lock": [],
    "repair": ["--verify", "--repair"],
}


def draw(exercise: Exercise, seed: str) -> str | None:
    """A release of one to five years' age, on the newest Python that it has a wheel for."""
    context, found = Context(Cache(default_cache_dir()), Progress(), False), {}
    for python in ("3.10", "3.11"):
        with Session(
            Path(), Settings(no_rules=True), Target(name="t", python=python), context
        ) as s:
            for version in exercise.versions.filter(s.provider.versions(exercise.name), False):
                release = s.provider.release(exercise.name, version)
                age = DAY - (release.uploaded or DAY)
                is_plain = release.files and not release.needs_build and release.yanked is None
                if is_plain and timedelta(365) < age < timedelta(5 * 365):
                    found[version] = python
    if not found:
        return None
    version = random.Random(exercise.name + seed).choice(sorted(found))
    return f"{exercise.name}=={version}  # {found[version]}"


def measure(exercise: Exercise, pin: str, python: str, flags: list[str]) -> str:
    with TemporaryDirectory() as scratch:
        folder, wanted = Path(scratch), [pin, *exercise.needs]
        (folder / "requirements.in").write_text("\n".join(wanted), encoding="utf-8")
        command = [sys.executable, "-m", "lockgen", "--target", "linux", "--python", python]
        command += ["--as-of", str(DAY), "--json", "-o", "lock", *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            return "refused: " + done.stderr[done.stderr.find("error:") :][:200].replace("\n", " ")
        report = json.loads(done.stdout)
        repair, rules = report["repair"], [rule["id"] for rule in report["rules"]]
        with environment(python) as (interpreter, install):
            first = folder / "lock/build-requirements.txt"
            phases = [["-r", first], ["--no-build-isolation"]] if first.exists() else [[]]
            phases[-1] += ["-r", folder / "lock/requirements.txt"]
            for arguments in phases:
                if install("--no-deps", *arguments).trouble:
                    return "FAILS to install"
            if not exercise.source:
                module = SitePackages(interpreter).module_of(exercise.name)
                exercise = msgspec.structs.replace(exercise, source=f"import {module}")
            verdict, output = try_in(interpreter, exercise, [exercise.name, *exercise.needs], [], 1)
    if "nothing to try" in verdict:
        return "unjudged: alone, it has nothing to try"
    verdict = "works" if "passes" in verdict else f"FAILS: {' '.join(output)[:140]}"
    trials = f" after {repair['trials']} trials" if repair else ""
    return verdict + trials + (f" ({', '.join(rules)})" if rules else "")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=["draw", *FLAGS])
    parser.add_argument("names", nargs="*", metavar="PACKAGE")
    parser.add_argument("--unexercised", action="store_true")
    parser.add_argument("--seed", default="")
    parser.add_argument("--sample", type=Path)
    options, known = parser.parse_intermixed_args(), exercises_for(Path())
    kept = "unexercised.txt" if options.unexercised else "control.txt"
    sample = options.sample or Path(__file__).with_name(kept)

    def exercise(name: str) -> Exercise:
        return known.get(name) or Exercise(name, "", SpecifierSet(), (), (), (), (), is_own=False)

    if options.measure == "draw":
        names = options.names or sorted({each.name for each in known.values()})
        pins = (draw(exercise(name), options.seed) for name in names)
        print(*filter(None, pins), sep="\n", flush=True)
        return
    verdicts = []
    for line in sample.read_text(encoding="utf-8").splitlines():
        pin, _, python = (part.strip() for part in line.partition("#"))
        name = Requirement(pin).name
        if name in options.names or not options.names:
            verdicts.append(measure(exercise(name), pin, python, FLAGS[options.measure]))
            print(f"{pin}: {verdicts[-1]}", flush=True)
    verdicts = [each for each in verdicts if not each.startswith("unjudged")]
    print(f"{sum(each.startswith('works') for each in verdicts)} of {len(verdicts)} work")


if __name__ == "__main__":
    main()
