"""Measure lockgen on reproduced incidents: `python benchmarks/incidents.py MEASURE [CASE...]`.

caught       does `--no-rules --verify`, with no probe, notice the breakage?
false-alarm  does `--no-rules --verify --code` pass once the known fix is added?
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
from pathlib import Path
from typing import Any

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
            env=os.environ | {"CARGO_NET_OFFLINE": "true"},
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


MEASURES = {"caught": caught, "false-alarm": false_alarm}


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
