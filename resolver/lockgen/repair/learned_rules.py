"""What a repair found, as a rule no wider than what was tried."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
from packaging.version import Version

from lockgen.inputs.probe import is_script, probe_words, script_for_a_rule
from lockgen.lockfile.record import Lock
from lockgen.model.requirements import requirement_name
from lockgen.model.text import listed
from lockgen.repair.faults import Fault, FaultKind
from lockgen.repair.symptoms import Symptom
from lockgen.rules.findings import Finding
from lockgen.rules.loader import PROJECT_RULES, rule_text
from lockgen.rules.rule import LEARNED, Case, Reproduction, Rule
from lockgen.system.documents import read_text
from lockgen.system.files import replace_files
from lockgen.verify.environment import stand_ins


@dataclass(frozen=True)
class LearnedRule:
    """A fault, with the narrow case in which one repair saw it."""

    fault: Fault
    name: str
    case: Case
    symptom: Symptom
    locks: tuple[Lock, Lock]
    """Before and after the fix."""

    @property
    def package(self) -> str:
        return self.fault.package

    @property
    def needs_probe(self) -> bool:
        return self.symptom.failure.step == "probe"

    @cached_property
    def rule(self) -> Rule:
        (bad, good), failure = self.locks, self.symptom.failure
        reproduce = Reproduction(
            python=good.target.python,
            as_of=bad.settings.as_of,
            bad=_requirements(bad),
            good=_requirements(good),
            exercise=failure.package if failure.step == "exercise" else None,
        )
        case = msgspec.structs.replace(self.case, python=f"=={good.target.python_minor}.*")
        id = LEARNED + re.sub(r"[^\w.-]", "-", self.name)
        summary = f"The {failure.step} step fails"
        return self.fault.rule(id, "reproduced", summary, [case], reproduce)

    @property
    def finding(self) -> Finding:
        """The rule as the solver takes it."""
        return Finding.of_rule(self.rule, self.rule.case[0])

    def widened(self) -> "LearnedRule":
        """Also against the releases on the far side of the failing ones, away from the cure."""
        if self.fault.kind != "avoid":
            return self
        beside = [text for text in self.case.packages if requirement_name(text) != self.package]
        edges = f"{self.fault.edges} The rest of {listed(self.fault.ranges)} was not run."
        fault = msgspec.structs.replace(self.fault, edges=edges)
        return replace(self, fault=fault, case=Case((*beside, *self.fault.ranges)))

    def passing_with(self, good: Lock) -> "LearnedRule":
        return replace(self, locks=(self.locks[0], good))


def avoid(
    name: str, edge: Version, bad: Lock, good: Lock, symptom: Symptom, *, ran_edge: bool = True
) -> LearnedRule:
    """A package had to move. `edge` is its failing release next to the good one."""
    low, high = sorted((edge, bad.versions()[name]))
    passing = f"{good.pins[name].version} does not" if name in good.pins else "doing without helps"
    if low == high:
        edges = f"Ran: {name} {low} fails; {passing}."
    elif ran_edge:
        edges = f"Ran: {name} {low} and {high} fail; {passing}."
        edges += " Releases between those two are taken to fail too."
    else:
        edges = f"Ran: {name} {bad.pins[name].version} fails; {passing}."
        edges += f" This error is known to reach as far as {edge}."
    sign = "<=" if good.versions().get(name, edge) > edge else ">="
    fault = _fault("avoid", name, [f"{name}{sign}{edge.public}"], edges, symptom)

    words = [name, str(low)]
    packages = [f"{name}=={low}" if low == high else f"{name}>={low.public},<={high.public}"]
    if symptom.failure.step != "install" and (partner := _partner(name, bad, good, symptom)):
        words += [partner, str(bad.pins[partner].version)]
        packages.insert(0, f"{partner}=={bad.pins[partner].version}")
    return LearnedRule(fault, "-".join(words), Case(tuple(packages)), symptom, (bad, good))


def add(
    name: str, versions: str, sponsor: str | None, bad: Lock, good: Lock, symptom: Symptom
) -> LearnedRule | None:
    """A package was missing. None for an empty lock, since a rule is about some package."""
    if not bad.pins:
        return None
    edges = f"Ran: the error goes away with {name} {good.pins[name].version}."
    fault = _fault("add", name, [name + versions], edges, symptom)
    user = _user(bad, symptom, sponsor)
    version = bad.pins[user].version
    if user not in (*symptom.owners, sponsor, symptom.failure.package):
        # The project's own code needs it, beside any release of the package that the rule names.
        return LearnedRule(fault, f"project-needs-{name}", fault.case(user), symptom, (bad, good))
    # Older releases too, or fixing a later fault by going back would undo this fix.
    case = fault.case(f"{user}<={Version(version).public}" if version else user)
    return LearnedRule(fault, f"{user}-{version}-needs-{name}", case, symptom, (bad, good))


def build_with(name: str, tools: Sequence[str], bad: Lock, symptom: Symptom) -> LearnedRule:
    """A rule to try: that a source release builds with these tools."""
    version = bad.pins[name].version
    edges = f"Ran: the build gets past that error with {listed(tools)}."
    fault = _fault("build", name, tools, edges, symptom)
    words = f"{name}-{version}-builds-with-{requirement_name(tools[0])}"
    return LearnedRule(fault, words, fault.case(f"{name}=={version}"), symptom, (bad, bad))


def as_before(earlier: Fault, bad: Lock, symptom: Symptom) -> LearnedRule:
    """A rule to try: that the cure of an earlier fault with the same error serves again."""
    fault = _fault(earlier.kind, earlier.package, earlier.ranges, earlier.edges, symptom)
    if fault.kind == "avoid":
        case = Case(fault.ranges)
    else:
        case = fault.case(fault.package if fault.kind == "build" else _user(bad, symptom))
    return LearnedRule(fault, "-".join(fault.ranges), case, symptom, (bad, bad))


def write_learned_rule(root: Path, learned: LearnedRule, probe: str | None) -> Path:
    """Store a rule in the project, with the probe if that showed its fault. Returns its folder."""
    folder, files = root / PROJECT_RULES / learned.rule.id, {"rule.toml": rule_text(learned.rule)}
    if probe and learned.needs_probe:
        source = read_text(root / probe) if is_script(probe, root) else None
        command = probe if source is not None else shlex.join(probe_words(probe, root))
        files["probe.py"] = script_for_a_rule(command, source)
    replace_files(folder, files)
    return folder


def _partner(name: str, bad: Lock, good: Lock, symptom: Symptom) -> str | None:
    """The other side of the clash: the nearest package that uses this one, and stayed as it was.

    A validator or a lazy loader can own every frame of an error that it only passes on.
    """
    before, after, dependents = bad.versions(), good.versions(), bad.pins[name].via
    users = [n for n in symptom.owners if n in dependents or name in symptom.imported.get(n, ())]
    requested = [n for n in dependents if n in bad.pins and bad.pins[n].requested]
    for other in (*users, *requested, *symptom.owners, *symptom.named, *dependents):
        if other != name and other in before and after.get(other) == before[other]:
            return other
    return None


def _user(bad: Lock, symptom: Symptom, sponsor: str | None = None) -> str:
    """The locked package that needs a missing one."""
    requested = [name for name, pin in bad.pins.items() if pin.requested]
    blamed = (*symptom.owners, sponsor, symptom.failure.package, *requested, *bad.pins)
    return next(name for name in blamed if name and name in bad.pins)


def _fault(
    kind: FaultKind, package: str, ranges: Sequence[str], edges: str, symptom: Symptom
) -> Fault:
    return Fault(
        kind=kind,
        package=package,
        ranges=tuple(ranges),
        error=symptom.headline,
        signature=symptom.signature,
        edges=edges,
    )


def _requirements(lock: Lock) -> tuple[str, ...]:
    versions = {**lock.versions(), **stand_ins(lock)}
    return tuple(f"{name}=={v}" for name, v in versions.items() if not lock.pins[name].url)
