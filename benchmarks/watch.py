"""What would the watch have found? `python benchmarks/watch.py FOLDER FIRST LAST [PACKAGE...]`.

It replays `lockgen rules survey --since DAY --as-of DAY` from the first day to the last. The
built-in rules that were reproduced on those days or later are hidden, and each proposal counts as
merged. A run resumes from FOLDER, where the proposed rules are in lockgen_knowledge/rules.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

from replay import cpu_seconds

from lockgen.rules.exercises import exercises_for
from lockgen.rules.loader import RuleBook
from lockgen.system.documents import knowledge_path
from lockgen.system.files import replace_file


def knowledge_before(day: date, folder: Path) -> Path:
    """A copy that takes the place of the built-in knowledge when `folder` is on the path."""
    copy = folder / "lockgen_knowledge"
    if not copy.exists():
        # A wheel also has all the rules in one file.
        shutil.copytree(knowledge_path(""), copy, ignore=shutil.ignore_patterns("rules.json"))
        for rule in RuleBook(folder):
            if rule.reproduce and (rule.reproduce.as_of or date.max) >= day:
                shutil.rmtree(copy / "rules" / rule.id)
    return copy


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("first", type=date.fromisoformat)
    parser.add_argument("last", type=date.fromisoformat)
    parser.add_argument("packages", nargs="*", help="by default all, in a fixed random order")
    parser.add_argument("--step", type=int, default=1, help="the days that one run covers")
    parser.add_argument("--minutes-each", default="inf", help="as for the survey")
    options = parser.parse_intermixed_args()
    folder = options.folder.resolve()
    rules, path = knowledge_before(options.first, folder) / "rules", folder / "runs.json"
    runs = json.loads(path.read_text()) if path.exists() else {}
    search_path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    names = sorted({each.name for each in exercises_for(folder).values()})
    random.Random(0).shuffle(names)
    for name in options.packages or names:
        for offset in range(0, (options.last - options.first).days + 1, options.step):
            since = options.first + timedelta(offset)
            day = min(since + timedelta(options.step - 1), options.last)
            if (key := f"{name} {since} {day}") in runs:
                continue
            command = [sys.executable, "-m", "lockgen", "rules", "survey", name, "--json"]
            command += ["--since", str(since), "--as-of", str(day), "--output", str(rules)]
            command += ["--results", str(folder / "results")]
            command += ["--minutes-each", options.minutes_each]
            started, variables = cpu_seconds(), os.environ | {"PYTHONPATH": search_path}
            done = subprocess.run(command, cwd=folder, env=variables, capture_output=True)
            if done.returncode:
                print(key, "did not finish:", (done.stdout + done.stderr).decode()[-500:])
                continue
            run = runs[key] = json.loads(done.stdout)[name]
            run["cpu_seconds"] = round(cpu_seconds() - started, 1)
            replace_file(path, json.dumps(runs, indent=1).encode())
            print(key, *(run[part] for part in ("cpu_seconds", "releases", "changes", "uncured")))
            sys.stdout.flush()
    new = [
        each["rule"] for run in runs.values() for each in run["changes"] if each["what"] == "new"
    ]
    minutes = sum(run["cpu_seconds"] for run in runs.values()) / 60
    print(f"{len(runs)} runs took {minutes:.1f} CPU minutes, and proposed {len(new)} rules", *new)
    return 0


if __name__ == "__main__":
    sys.exit(main())
