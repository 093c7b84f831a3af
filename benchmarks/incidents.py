"""Measure lockgen on reproduced incidents: `python benchmarks/incidents.py MEASURE [CASE...]`.

caught       does `--no-rules --verify`, with no probe, notice the breakage?
false-alarm  does `--no-rules --verify --code` pass once the known fix is added?
rules        does a lock made with no flag pass the probe, which is the project's code?
no-rules     does one made with `--no-rules`?
repair       does `--no-rules --probe --repair` find a lock that passes it?
unaided      does `--no-rules --repair`, with no probe?
diagnose     does the plain resolve's real output lead to the case's own rule?
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from lockgen.model.progress import Progress
from lockgen.system.cache import default_cache_dir
from lockgen.system.process import scrubbed_environment
from lockgen.targets.target import Target
from lockgen.verify.interpreters import find_python

OFFLINE_BUILDS = {"CARGO_NET_OFFLINE": "true"}
REPOSITORY = Path(__file__).resolve().parents[1]
Row = dict[str, Any]


@dataclass
class Case:
    folder: Path
    work: Path
    cache: Path

    def __post_init__(self) -> None:
        self.facts = tomllib.loads((self.folder / "case.toml").read_text(encoding="utf-8"))
        self.requirements = Path(shutil.copy(self.folder / "requirements.in", self.work))
        self.lock_file = self.work / "lockfiles/linux/requirements.txt"
        places = (
            self.folder / "probe.py",
            REPOSITORY / "benchmarks/api_faults" / f"{self.folder.name}.py",
            REPOSITORY / "knowledge/rules" / self.folder.name / "probe.py",
        )
        self.probe = next(path for path in places if path.exists())

    def lockgen(self, *arguments: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-m", "lockgen", *arguments],
            cwd=self.work,
            env=os.environ | OFFLINE_BUILDS | {"LOCKGEN_CACHE_DIR": str(self.cache)},
            input=text,
            capture_output=True,
            text=True,
        )

    def lock(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        machine = ["--target", "linux", "--python", self.facts["python"]]
        when = ["--as-of", self.facts["as_of"]]
        done = self.lockgen(*machine, *when, "--json", self.requirements, *arguments)
        (self.work / "log.txt").write_text(done.stderr + done.stdout, encoding="utf-8")
        return done

    def works(self) -> bool:
        """Whether the probe passes on the lock. The same pins are installed only once."""
        question = hashlib.sha256(self.probe.read_bytes() + self.requirements.read_bytes())
        question.update(f"{self.facts['python']} {self.facts['as_of']}".encode())
        for path in sorted(self.lock_file.parent.glob("*requirements.txt")):
            # Comments give the reasons for the pins, which change more often than the pins do.
            words = re.sub(r"(?m)(^|\s)#.*", "", path.read_text(encoding="utf-8")).split()
            question.update(" ".join([path.name, *words]).encode())
        kept = self.cache / "incident-verdicts" / f"{self.folder.name}-{question.hexdigest()}.json"
        if kept.exists():
            verdict = json.loads(kept.read_text(encoding="utf-8"))
            (self.work / "judged.txt").write_text(verdict["output"], encoding="utf-8")
            return verdict["works"]
        done = self.judge()
        verdict = {"works": done.returncode == 0, "output": done.stdout + done.stderr}
        # A failed install or a killed probe may be the network's or the machine's fault.
        if self.probe in done.args and done.returncode >= 0:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(verdict), encoding="utf-8")
        return verdict["works"]

    def judge(self, *, plain: bool = False) -> subprocess.CompletedProcess[str]:
        """Install the lock, or else a plain resolve, and run the probe. lockgen has no say."""
        python = find_python(
            Target(name="judge", python=self.facts["python"]),
            self.cache,
            Progress(),
            offline=False,
        )
        lock = self.lock_file
        with tempfile.TemporaryDirectory() as scratch:
            # The user's requirements and the date go in too, so a lock that defies either fails.
            wanted = ["--exclude-newer", self.facts["as_of"]]
            # A renamed package is the one requirement that a lock may leave out.
            is_renamed = not plain and "is an old name" in (self.work / "log.txt").read_text()
            wanted += [] if is_renamed else ["-r", self.requirements]
            wanted += [] if plain else ["--no-deps", "-r", lock]
            install = [find_uv_bin(), "pip", "install", "-p", "env"]
            phases = [[*install, *wanted]]
            if (first := lock.with_name("build-requirements.txt")).exists() and not plain:
                phases = [
                    [*install, "--no-deps", "-r", first],
                    [*phases[0], "--no-build-isolation"],
                ]
            variables = scrubbed_environment("HOME|UV_CACHE_DIR") | OFFLINE_BUILDS
            variables |= {"HF_HOME": scratch, "PATH": f"{scratch}/env/bin:{variables['PATH']}"}
            for command in (
                [find_uv_bin(), "venv", "--no-project", "-p", python, "env"],
                *phases,
                [f"{scratch}/env/bin/python", self.probe],
            ):
                done = subprocess.run(
                    command, cwd=scratch, env=variables, capture_output=True, text=True
                )
                if done.returncode:
                    break
        (self.work / "judged.txt").write_text(done.stdout + done.stderr, encoding="utf-8")
        return done


def first_error(done: subprocess.CompletedProcess[str]) -> str:
    return next((line for line in done.stderr.splitlines() if line.startswith("error:")), "")[:160]


def caught(case: Case) -> Row | None:
    if case.facts["fails_on"] != "use":
        return None
    done = case.lock("--no-rules", "--verify")
    recorded_error = case.facts["error"] in done.stderr
    return {
        "ok": done.returncode == 1,
        "recorded_error": recorded_error,
        "error": first_error(done),
    }


def false_alarm(case: Case) -> Row:
    fix = case.work / "fix.in"
    fix.write_text("\n".join(case.facts["fix"]), encoding="utf-8")
    done = case.lock(fix, "--no-rules", "--verify", "--code", case.probe)
    return {"ok": done.returncode == 0, "error": first_error(done)}


def lock_only(case: Case, *flags: str, has_code: bool = True) -> Row:
    if has_code:
        shutil.copy(case.probe, case.work / "probe.py")
    done = case.lock(*flags)
    return {"ok": done.returncode == 0 and case.works(), "error": first_error(done)}


def no_rules(case: Case, *, has_code: bool = True) -> Row:
    return lock_only(case, "--no-rules", has_code=has_code)


def repair(case: Case, *, has_probe: bool = True) -> Row:
    started = time.monotonic()
    done = case.lock("--no-rules", "--repair", *(["--probe", case.probe] if has_probe else []))
    seconds = round(time.monotonic() - started)
    if done.returncode:
        return {"ok": False, "seconds": seconds, "error": first_error(done)}
    report = json.loads(done.stdout)["repair"] or {"trials": 1, "changes": []}
    moved = [f"{each['name']} {each['before']} -> {each['after']}" for each in report["changes"]]
    figures = {"seconds": seconds, "trials": report["trials"], "changed": len(moved)}
    return {"ok": case.works(), **figures, "changes": moved[:4]}


def diagnose(case: Case) -> Row:
    broken = case.judge(plain=True)
    report = json.loads(
        case.lockgen("diagnose", "--json", text=broken.stdout + broken.stderr).stdout
    )
    named = [match["id"] for match in report["matches"]]
    return {"ok": named[:1] == [case.folder.name], "named": named}


MEASURES = {
    "caught": caught,
    "false-alarm": false_alarm,
    "rules": lock_only,
    "no-rules": no_rules,
    "repair": repair,
    "unaided": partial(repair, has_probe=False),
    "diagnose": diagnose,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("names", nargs="*", metavar="CASE")
    parser.add_argument("--cases", type=Path, default=REPOSITORY / "benchmarks/incidents")
    parser.add_argument("--keep", type=Path, help="a new folder for each case's lock and log")
    parser.add_argument("--cache-dir", type=Path, default=default_cache_dir())
    parser.add_argument("--without-code", action="store_true", help="for rules and no-rules")
    options = parser.parse_intermixed_args()
    measure = MEASURES[options.measure]
    if options.without_code:
        if measure not in (lock_only, no_rules):
            parser.error("--without-code goes with rules or no-rules")
        measure = partial(measure, has_code=False)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for facts in sorted(options.cases.resolve().glob("*/case.toml")):
            name = facts.parent.name
            if options.names and name not in options.names:
                continue
            work = Path(options.keep or scratch, name).resolve()
            work.mkdir(parents=True)
            started = time.monotonic()
            if row := measure(Case(facts.parent, work, options.cache_dir.resolve())):
                rows.append({"seconds": round(time.monotonic() - started)} | row)
                print(name, json.dumps(rows[-1]), flush=True)
    print(f"{sum(row['ok'] for row in rows)} of {len(rows)} ok")
    for key in ("seconds", "trials", "changed"):
        if values := [row[key] for row in rows if key in row]:
            print(f"median {key}: {statistics.median(values)}, most: {max(values)}")


if __name__ == "__main__":
    main()
