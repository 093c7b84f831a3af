"""What a repair found, as a rule no wider than what was tried."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from packaging.version import Version

from lockgen.inputs.probe import command_as_a_script, is_script
from lockgen.lockfile.record import Lock
from lockgen.model.requirements import requirement_name
from lockgen.model.text import listed, one_line
from lockgen.repair.additions import Addition
from lockgen.repair.symptoms import Symptom
from lockgen.rules.findings import Finding
from lockgen.rules.loader import PROJECT_RULES, rule_text
from lockgen.rules.rule import LEARNED, Case, Reproduction, Rule
from lockgen.system.documents import read_text
from lockgen.system.files import replace_files
from lockgen.verify.environment import stand_ins


@dataclass(frozen=True)
class LearnedRule:
    rule: Rule
    package: str
    symptom: Symptom
    locks: tuple[Lock, Lock]
    """Before and after the fix."""
    edge: Version | None = None
    """For a package that moved, its failing release next to the good one."""

    @property
    def needs_probe(self) -> bool:
        return self.symptom.failure.step == "probe"

    @property
    def active(self) -> Finding:
        return Finding.of_rule(self.rule, self.rule.case[0])


def avoid(
    name: str, edge: Version, bad: Lock, good: Lock, symptom: Symptom, *, ran_edge: bool = True
) -> LearnedRule:
    """`edge` is the failing release next to the good one."""
    low, high = sorted((edge, bad.versions()[name]))
    packages = [f"{name}=={low}" if low == high else f"{name}>={low.public},<={high.public}"]
    partner = None if symptom.failure.step == "install" else _partner(name, bad, good, symptom)
    if partner:
        packages.insert(0, f"{partner}=={bad.pins[partner].version}")
    ran = f"Ran: {name} {low} fails" if low == high else f"Ran: {name} {low} and {high} fail"
    passing = f"{good.pins[name].version} does not" if name in good.pins else "doing without helps"
    between = "" if low == high else " Releases between those two are taken to fail too."
    if not ran_edge and low != high:
        ran, between = f"Ran: {name} {high} fails", f" This kind of error starts with {low}."
    rule = _rule(
        "-".join(filter(None, (name, str(low), partner, partner and bad.pins[partner].version))),
        Case(tuple(packages), python=f"=={bad.target.python_minor}.*"),
        f"{ran}; {passing}.{between}",
        (bad, good),
        symptom,
    )
    return LearnedRule(
        msgspec.structs.replace(rule, gives_way=name), name, symptom, (bad, good), edge
    )


def add(addition: Addition, bad: Lock, good: Lock, symptom: Symptom) -> LearnedRule:
    requested = [name for name, pin in bad.pins.items() if pin.requested]
    blamed = (*symptom.owners, addition.declared_by, symptom.failure.package, *requested)
    user = next(name for name in blamed if name and name in bad.pins)
    version = bad.pins[user].version
    rule = _rule(
        f"{user}-{version}-needs-{addition.name}",
        Case(
            # Older releases too, or fixing a later fault by going back would undo this fix.
            (f"{user}<={Version(version).public}" if version else user,),
            (addition.name + addition.versions,),
            f"=={bad.target.python_minor}.*",
        ),
        f"Ran: the error goes away with {addition.name} {good.pins[addition.name].version}.",
        (bad, good),
        symptom,
    )
    return LearnedRule(rule, addition.name, symptom, (bad, good))


def build_with(
    name: str, tools: Sequence[str], bad: Lock, good: Lock, symptom: Symptom
) -> LearnedRule:
    version = bad.pins[name].version
    rule = _rule(
        f"{name}-{version}-builds-with-{requirement_name(tools[0])}",
        build_case(name, tools, bad),
        f"Ran: the build gets past that error with {listed(tools)}.",
        (bad, good),
        symptom,
    )
    return LearnedRule(msgspec.structs.replace(rule, for_build=True), name, symptom, (bad, good))


def build_case(name: str, tools: Sequence[str], lock: Lock) -> Case:
    python = f"=={lock.target.python_minor}.*"
    return Case((f"{name}=={lock.pins[name].version}",), tuple(tools), python)


def with_good_set(learned: LearnedRule, good: Lock) -> LearnedRule:
    """With two faults in a row, only the final pins really pass."""
    assert learned.rule.reproduce
    reproduce = msgspec.structs.replace(learned.rule.reproduce, good=_requirements(good))
    rule = msgspec.structs.replace(learned.rule, reproduce=reproduce)
    return replace(learned, rule=rule)


def write_learned_rule(root: Path, learned: LearnedRule, probe: str | None) -> Path:
    folder, files = root / PROJECT_RULES / learned.rule.id, {"rule.toml": rule_text(learned.rule)}
    if probe and learned.needs_probe:
        is_own = is_script(probe, root)
        files["probe.py"] = read_text(root / probe) if is_own else command_as_a_script(probe)
    replace_files(folder, files)
    return folder


def _partner(name: str, bad: Lock, good: Lock, symptom: Symptom) -> str | None:
    """The other side of the clash: the nearest package that uses this one, and stayed as it was.

    A validator or a lazy loader can own every frame of an error that it only passes on.
    """
    dependents = bad.pins[name].via
    users = [n for n in symptom.owners if n in dependents or name in symptom.imported.get(n, ())]
    requested = [n for n in dependents if n in bad.pins and bad.pins[n].requested]
    for other in (*users, *requested, *symptom.owners, *symptom.named, *dependents):
        pin = bad.pins.get(other)
        if (
            other != name
            and pin
            and pin.version
            and good.versions().get(other) == Version(pin.version)
        ):
            return other
    return None


def _rule(name: str, case: Case, edges: str, locks: tuple[Lock, Lock], symptom: Symptom) -> Rule:
    bad, good = locks
    return Rule(
        id=LEARNED + re.sub(r"[^\w.-]", "-", name),
        effect="require" if case.require else "forbid",
        reason=one_line(f"The {symptom.failure.step} step fails: {symptom.headline}"),
        source="found by `lockgen --repair`",
        standing="reproduced",
        signature=symptom.signature,
        edges=edges,
        case=(case,),
        reproduce=Reproduction(
            python=bad.target.python,
            as_of=bad.settings.as_of,
            bad=_requirements(bad),
            good=_requirements(good),
            exercise=symptom.failure.package if symptom.failure.step == "exercise" else None,
        ),
    )


def _requirements(lock: Lock) -> tuple[str, ...]:
    versions = {**lock.versions(), **stand_ins(lock)}
    return tuple(f"{name}=={v}" for name, v in versions.items() if not lock.pins[name].url)
