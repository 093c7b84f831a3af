"""Auditing pins that another tool chose."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
from packaging.version import InvalidVersion, Version

from lockgen.inputs.pins import read_pins
from lockgen.rules.remedies import remedy
from lockgen.rules.rule import Installed
from lockgen.rules.scope import clauses_for
from lockgen.solver.audit import machine_faults
from lockgen.solver.policy import Policy
from lockgen.targets.gpus import constrains_torch, misfit
from lockgen.values.errors import BadInput
from lockgen.values.releases import TorchBuild
from lockgen.values.requirements import Demand, exact_version
from lockgen.values.text import listed
from lockgen.workflows.job import Job


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    place: str
    text: str
    fatal: bool
    rule: str | None = None
    fix: str | None = None
    source: str | None = None
    security: str | None = None


def check_pins(path: Path, job: Job, *, rules_only: bool) -> list[Finding]:
    request, pins = job.request, read_pins(path)
    demands = {d.name: d for d in pins.exact if request.interpreter.needs(d.requirement)}
    loose = {d.name: d for d in pins.other if request.interpreter.needs(d.requirement)}
    versions = {name: _version(demand) for name, demand in demands.items()}
    if not versions and not loose:
        return [Finding(str(path), "holds no pin, so nothing was checked", fatal=False)]
    findings = list(_rule_findings(job, loose | demands, dict.fromkeys(loose) | versions))
    if not rules_only:
        job.prefetch(replace(request, kept=versions))
        for name, demand in demands.items():
            findings += _machine_findings(job, demand, versions[name])
    if loose:
        text = f"not pinned to one version, so not checked: {listed(sorted(loose))}"
        findings.append(Finding(str(path), text, fatal=False))
    return findings


def _version(demand: Demand) -> Version:
    try:
        return Version(exact_version(demand.requirement.specifier) or "")
    except InvalidVersion as error:
        raise BadInput(f"{demand.place}: {error}") from error


def _rule_findings(job: Job, demands: dict[str, Demand], pins: Installed) -> Iterator[Finding]:
    for clause in clauses_for(job.rules, job.request.target, job.names, pins.keys()):
        unknown = any(need.name in pins and pins[need.name] is None for need in clause.case.needed)
        if unknown or not clause.broken_by(pins, job.request.image):
            continue
        rule = clause.rule
        members = [demands[m.name] for m in clause.case.members if m.name in demands]
        said = rule.reason if clause.binding else clause.advisory()
        yield Finding(
            members[0].place,
            f"{listed(map(str, members))}: {said}",
            fatal=clause.binding,
            rule=rule.id,
            fix=remedy(rule, clause.case) if rule.effect != "advise" else None,
            source=rule.source,
            security=rule.security,
        )


def _machine_findings(job: Job, demand: Demand, version: Version) -> Iterator[Finding]:
    request, catalog, name = job.request, job.catalog, demand.name
    target, specifier = request.target, demand.requirement.specifier
    found = list(specifier.filter(catalog.versions(name), prereleases=True))
    if name in target.fixed:
        if not found:
            text = f"{demand} would replace the image's {name} {target.fixed[name]}"
            yield Finding(demand.place, text, fatal=True)
        return
    if not found:
        tag = re.fullmatch(r"cu(\d+)(\d)|cpu", version.local or "") if name == "torch" else None
        build = tag and TorchBuild(tag[1] and f"{tag[1]}.{tag[2]}")
        reason = misfit(build, target) if build and constrains_torch(target) else None
        text = reason or "is on no index that was named, so its files were not checked"
        yield Finding(demand.place, f"{demand} {text}", fatal=bool(reason))
        return
    release = catalog.release(name, found[0])
    if release.obstacle:
        yield Finding(demand.place, f"{release} {release.obstacle.text}", fatal=True)
        return
    for fault in machine_faults(request, catalog, release):
        yield Finding(demand.place, fault, fatal=True)
    if release.yanked is not None:
        yield Finding(demand.place, f"{release} is yanked", fatal=False)
    if release.needs_build and release.native:
        older = [each for each in catalog.versions(name) if each <= release.version]
        best = Policy(request, catalog).best(name, older)
        fix = f"use {name}=={best.version}" if best and not best.needs_build else None
        text = f"{release} has no wheel for the target, so installing it needs a compiler"
        yield Finding(demand.place, text, fatal=True, fix=fix)
