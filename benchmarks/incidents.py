"""Measure lockgen on reproduced incidents: `python benchmarks/incidents.py MEASURE [CASE...]`.

caught       does `--no-rules --verify`, with no probe, notice the breakage?
false-alarm  does `--no-rules --verify --code` pass once the known fix is added?
rules        does a lock made with the rules and `--code` pass the probe?
repair       does `--no-rules --probe --repair` find a lock that passes it?
unaided      does `--no-rules --repair`, with no probe?
diagnose     does the plain resolve's real output lead to the case's own rule?
"""

import argparse
import json
import os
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

    def __post_init__(self) -> None:
        self.facts = tomllib.loads((self.folder / "case.toml").read_text(encoding="utf-8"))
        self.requirements = self.folder / "requirements.in"
        own = self.folder / "probe.py"
        rule = REPOSITORY / "knowledge/rules" / self.folder.name
        self.probe = own if own.exists() else rule / "probe.py"

    def lockgen(self, *arguments: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-m", "lockgen", *arguments],
            cwd=self.work,
            env=os.environ | OFFLINE_BUILDS,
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

    def judge(self, *, plain: bool = False) -> subprocess.CompletedProcess[str]:
        """Install the lock, or else a plain resolve, and run the probe. lockgen has no say."""
        python = find_python(
            Target(name="judge", python=self.facts["python"]),
            default_cache_dir(),
            Progress(),
            offline=False,
        )
        lock = self.work / "lockfiles/linux/requirements.txt"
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


def rules(case: Case) -> Row:
    done = case.lock("--code", case.probe)
    return {"ok": done.returncode == case.judge().returncode == 0, "error": first_error(done)}


def repair(case: Case, *, has_probe: bool = True) -> Row:
    started = time.monotonic()
    done = case.lock("--no-rules", "--repair", *(["--probe", case.probe] if has_probe else []))
    seconds = round(time.monotonic() - started)
    if done.returncode:
        return {"ok": False, "seconds": seconds, "error": first_error(done)}
    report = json.loads(done.stdout)["repair"] or {"trials": 1, "changes": []}
    moved = [f"{each['name']} {each['before']} -> {each['after']}" for each in report["changes"]]
    figures = {"seconds": seconds, "trials": report["trials"], "changed": len(moved)}
    return {"ok": case.judge().returncode == 0, **figures, "changes": moved[:4]}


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
    "rules": rules,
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
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for facts in sorted(options.cases.resolve().glob("*/case.toml")):
            name = facts.parent.name
            if options.names and name not in options.names:
                continue
            work = Path(options.keep or scratch, name).resolve()
            work.mkdir(parents=True)
            started = time.monotonic()
            if row := MEASURES[options.measure](Case(facts.parent, work)):
                rows.append({"seconds": round(time.monotonic() - started)} | row)
                print(name, json.dumps(rows[-1]), flush=True)
    print(f"{sum(row['ok'] for row in rows)} of {len(rows)} ok")
    for key in ("seconds", "trials", "changed"):
        if values := [row[key] for row in rows if key in row]:
            print(f"median {key}: {statistics.median(values)}, most: {max(values)}")


if __name__ == "__main__":
    main()
