"""Do old pins work when locked for today? `python benchmarks/control.py MEASURE [PACKAGE...]`.

control.txt holds one old release of each exercised package, which the survey never tries.
unexercised.txt holds one each of packages that have no exercise, and --unexercised takes those.

draw    print a new sample, which --seed varies and --sample reads back
pairs   print one in which an old release of the field's centre stands beside an unpinned partner
plain   with no rules and no wheel facts
lock    with both, and nothing run
repair  after `--verify --repair`, with no probe

A line of a sample ends with its Python, after a `#`. Without one, lockgen chooses.
uv installs each lock. The exercise of each package on the line judges it, or else its import does.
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
# The centre of the field, each with the partners that call it or that it calls.
CENTRE = {
    "transformers": ("accelerate", "peft", "trl", "diffusers", "sentence-transformers"),
    "accelerate": ("transformers", "peft", "trl", "diffusers"),
    "peft": ("trl", "diffusers", "sentence-transformers"),
    "trl": ("peft",),
    "datasets": ("trl", "sentence-transformers", "transformers"),
    "diffusers": ("transformers", "peft"),
    "sentence-transformers": ("datasets", "peft"),
    "lightning": ("torchvision", "transformers"),
    "torchvision": ("transformers", "lightning", "diffusers", "trl"),
}


def draw(exercise: Exercise, seed: str, count: int = 1) -> list[tuple[str, str]]:
    """Releases of one to five years' age, each on the newest Python that it has a wheel for."""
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
    drawn = random.Random(exercise.name + seed).sample(sorted(found), min(count, len(found)))
    return [(f"{exercise.name}=={version}", found[version]) for version in drawn]


def measure(
    exercises: list[Exercise], pins: list[str], python: str, flags: list[str], lines: int
) -> str:
    needs = [name for each in exercises for name in each.needs]
    with TemporaryDirectory() as scratch:
        folder, wanted = Path(scratch), [*pins, *needs]
        (folder / "requirements.in").write_text("\n".join(wanted), encoding="utf-8")
        command = [sys.executable, "-m", "lockgen", "--target", "linux"]
        command += ["--python", python] if python else []
        command += ["--as-of", str(DAY), "--json", "-o", "lock", *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            return "refused: " + done.stderr[done.stderr.find("error:") :][:200].replace("\n", " ")
        report = json.loads(done.stdout)
        repair, rules = report["repair"], [rule["id"] for rule in report["rules"]]
        with environment(report["python"]) as (interpreter, install):
            first = folder / "lock/build-requirements.txt"
            phases = [["-r", first], ["--no-build-isolation"]] if first.exists() else [[]]
            phases[-1] += ["-r", folder / "lock/requirements.txt"]
            for arguments in phases:
                if install("--no-deps", *arguments).trouble:
                    return "FAILS to install"
            requested, verdicts = [*(each.name for each in exercises), *needs], []
            for exercise in exercises:
                if not exercise.source:
                    module = SitePackages(interpreter).module_of(exercise.name)
                    exercise = msgspec.structs.replace(exercise, source=f"import {module}")
                verdict, output = try_in(interpreter, exercise, requested, [], lines)
                verdicts.append(verdict)
                if "FAILS" in verdict:
                    break
    if "FAILS" in verdict:
        centre = (f"{name} {report['pins'][name]}" for name in CENTRE if name in report["pins"])
        verdict = "\n    ".join([f"FAILS in {exercise.name}", ", ".join(centre), *output, ""])
    elif any("passes" in each for each in verdicts):
        verdict = "works"
    else:
        return "unjudged: alone, it has nothing to try"
    trials = f" after {repair['trials']} trials" if repair else ""
    return verdict + trials + (f" ({', '.join(rules)})" if rules else "")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=["draw", "pairs", *FLAGS])
    parser.add_argument("names", nargs="*", metavar="PACKAGE")
    parser.add_argument("--unexercised", action="store_true")
    parser.add_argument("--seed", default="")
    parser.add_argument("--sample", type=Path)
    parser.add_argument("--each", type=int, default=1, help="releases to draw of each")
    parser.add_argument("--lines", type=int, default=1, help="of each failure's output")
    options, known = parser.parse_intermixed_args(), exercises_for(Path())
    kept = "unexercised.txt" if options.unexercised else "control.txt"
    sample = options.sample or Path(__file__).with_name(kept)

    def exercise(name: str) -> Exercise:
        return known.get(name) or Exercise(name, "", SpecifierSet(), (), (), (), (), is_own=False)

    if options.measure == "draw":
        names = options.names or sorted({each.name for each in known.values()})
        for name in names:
            for pin, python in draw(exercise(name), options.seed, options.each):
                print(f"{pin}  # {python}", flush=True)
        return
    if options.measure == "pairs":
        for name in options.names or CENTRE:
            for partner in CENTRE[name]:
                for pin, python in draw(exercise(name), options.seed + partner, options.each):
                    print(f"{pin} {partner}  # {python}", flush=True)
        return
    verdicts, flags = [], FLAGS[options.measure]
    for line in sample.read_text(encoding="utf-8").splitlines():
        wanted, _, python = (part.strip() for part in line.partition("#"))
        names = [Requirement(each).name for each in wanted.split()]
        if names[0] in options.names or not options.names:
            exercises = [*map(exercise, names)]
            verdicts.append(measure(exercises, wanted.split(), python, flags, options.lines))
            print(f"{wanted}: {verdicts[-1]}", flush=True)
    verdicts = [each for each in verdicts if not each.startswith("unjudged")]
    print(f"{sum(each.startswith('works') for each in verdicts)} of {len(verdicts)} work")


if __name__ == "__main__":
    main()
