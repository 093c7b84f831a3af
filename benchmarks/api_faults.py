"""Are missing APIs found with no rule? `python benchmarks/api_faults.py MEASURE [CASE...]`.

avoided  once the bad pins that should move are free, is the lock outside the fault's ranges?
shown    does a finding name the pair for the bad pins, and none for the good ones?

A CASE is an id or a kind in api_faults.toml. Its probe, if it has one, is the project's code.
Nothing is installed or run.
"""

import argparse
import re
import shutil
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from locking import Lock, NoLock, lock, parse_options
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.rules.rule import Case

PROBES = Path(__file__).resolve().with_suffix("")
RULES = PROBES.parents[1] / "knowledge/rules"


class Fault(msgspec.Struct, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    id: str
    kind: str
    error: str
    source: str | None = None
    python: str
    as_of: date
    bad: list[str]
    good: list[str]
    derived: bool = False
    at_fault: list[str]
    lacking: str
    free: list[str]
    exercise: str | None = None
    cases: list[Case]

    def lock(self, requirements: list[str], options: argparse.Namespace) -> Lock:
        with TemporaryDirectory() as folder:
            probe = PROBES / f"{self.id}.py"
            if not probe.exists():
                probe = RULES / self.id / "probe.py"
            if probe.exists() and not options.without_code:
                shutil.copy(probe, Path(folder, "probe.py"))
            flags = ["--python", self.python, "--as-of", str(self.as_of), "--no-rules"]
            return lock(Path(folder), requirements, *flags, "--cache-dir", options.cache_dir)

    def is_in(self, locked: Lock) -> bool:
        versions = {name: Version(version) for name, version in locked.pins.items()}
        return any(
            self.python in SpecifierSet(case.python or "") and case.broken_by(versions)
            for case in self.cases
        )

    def is_named_by(self, finding: dict[str, Any]) -> bool:
        rule = finding["rule"]
        if rule.startswith("wheel-imports-"):
            ranges = [*finding["packages"], *finding.get("requires", ())]
            named = {Requirement(each).name for each in ranges}
            return self.lacking in named and not named.isdisjoint(self.at_fault)
        # Where a method is overridden or inherited, either package can be said to lack it.
        rule = rule.replace("wheel-functions-", "wheel-names-")
        return rule == f"wheel-code-{self.lacking}" or any(
            rule in (f"wheel-names-{self.lacking}-{name}", f"wheel-names-{name}-{self.lacking}")
            for name in self.at_fault
        )


def freed(pin: str, names: list[str]) -> str:
    requirement = Requirement(pin)
    if requirement.name in names:
        requirement.specifier = SpecifierSet()
    return str(requirement)


def ids(locked: Lock) -> str:
    return ", ".join(sorted({each["rule"] for each in locked.findings})) or "no finding"


def avoided(fault: Fault, options: argparse.Namespace) -> tuple[str, str]:
    locked = fault.lock([freed(pin, fault.free) for pin in fault.bad], options)
    names = [name for name in (*fault.at_fault, fault.lacking) if name in locked.pins]
    detail = f"{' '.join(f'{name}=={locked.pins[name]}' for name in names)} ({ids(locked)})"
    if fault.is_in(locked):
        return "MISSED", detail
    # The newest release of that day may be past the fault, so that a plain resolve avoids it too.
    return "ok" if locked.findings else "ok with no finding", detail


def shown(fault: Fault, options: argparse.Namespace) -> tuple[str, str]:
    good = fault.lock(fault.good, options)
    if other := next(filter(fault.is_named_by, good.findings), None):
        return "ALSO FOR THE GOOD PINS", other["text"]
    try:
        bad = fault.lock(fault.bad, options)
    except NoLock as refusal:
        rules = re.findall(r"rule (wheel-names-\S+) forbids", str(refusal))
        if any(fault.is_named_by({"rule": rule}) for rule in rules):
            return "ok", f"refused by {rules[0]}"
        raise
    found = next(filter(fault.is_named_by, bad.findings), None)
    return ("ok", found["text"]) if found else ("MISSED", f"{fault.error} ({ids(bad)})")


MEASURES = {"avoided": avoided, "shown": shown}


def main() -> None:
    document = tomllib.loads(PROBES.with_suffix(".toml").read_text(encoding="utf-8"))
    faults = msgspec.convert(document["fault"], list[Fault])
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--without-code", action="store_true", help="leave the probes out")
    options = parse_options(parser, {name for each in faults for name in (each.id, each.kind)})
    if options.names:
        faults = [each for each in faults if {each.id, each.kind} & set(options.names)]

    def measure(fault: Fault) -> tuple[str, str]:
        try:
            return MEASURES[options.measure](fault, options)
        except NoLock as error:
            return "NO LOCK", str(error)

    verdicts, passed = Counter[str](), Counter[str]()
    with ThreadPoolExecutor(options.jobs) as pool:
        for fault, (verdict, detail) in zip(faults, pool.map(measure, faults), strict=True):
            print(f"{fault.id} [{fault.kind}]: {verdict}: {detail}", flush=True)
            verdicts[verdict] += 1
            passed[fault.kind] += verdict.startswith("ok")
    for kind, count in Counter(each.kind for each in faults).items():
        print(f"{kind}: {passed[kind]} of {count}")
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    print(f"{passed.total()} of {len(faults)} {options.measure}: {counts}")


if __name__ == "__main__":
    main()
