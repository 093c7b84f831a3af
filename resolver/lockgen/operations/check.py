"""`lockgen check`: judge the pins that another tool chose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from packaging.version import InvalidVersion, Version

from lockgen.inputs.pins import read_pins
from lockgen.inputs.settings import Settings, project_settings
from lockgen.model.errors import BadInput
from lockgen.model.releases import TorchBuild
from lockgen.model.requirements import UserRequirement, exact_version
from lockgen.model.text import listed
from lockgen.rules.remedies import remedy
from lockgen.rules.rule import Versions
from lockgen.rules.scope import active_cases
from lockgen.session.plan import target_for
from lockgen.session.session import Session
from lockgen.solver.policy import Policy
from lockgen.solver.validation import machine_faults
from lockgen.system.context import Context
from lockgen.targets.gpus import constrains_torch, incompatibility
from lockgen.targets.target import Target


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    place: str
    text: str
    fatal: bool
    rule: str | None = None
    fix: str | None = None
    source: str | None = None
    security: str | None = None


@dataclass(frozen=True)
class CheckOptions:
    files: Sequence[Path]
    flags: Settings = field(default_factory=Settings)
    rules_only: bool = False


@dataclass(frozen=True)
class CheckResult:
    target: Target
    findings: Sequence[Finding]


def check(root: Path, options: CheckOptions, context: Context) -> CheckResult:
    settings = options.flags.over(project_settings(root))
    settings = msgspec.structs.replace(
        settings, inputs=(), constraints=(), overrides=(), as_of=None
    )
    target = msgspec.structs.replace(target_for(settings, root), stack=())
    findings = []
    with Session(root, settings, target, context) as session:
        for path in options.files:
            findings += _check_pins(root / path, session, rules_only=options.rules_only)
    return CheckResult(target, findings)


def _check_pins(path: Path, session: Session, *, rules_only: bool) -> list[Finding]:
    request, pins = session.request, read_pins(path)
    user_requirements = {
        d.name: d for d in pins.exact if request.interpreter.applies(d.requirement)
    }
    loose = {d.name: d for d in pins.other if request.interpreter.applies(d.requirement)}
    versions = {name: _version(stated) for name, stated in user_requirements.items()}
    if not versions and not loose:
        return [Finding(str(path), "holds no pin, so nothing was checked", fatal=False)]
    findings = list(
        _rule_findings(session, loose | user_requirements, dict.fromkeys(loose) | versions)
    )
    if not rules_only:
        session.prefetch(replace(request, kept=versions))
        for name, stated in user_requirements.items():
            findings += _machine_findings(session, stated, versions[name])
    if loose:
        text = f"not pinned to one version, so not checked: {listed(sorted(loose))}"
        findings.append(Finding(str(path), text, fatal=False))
    return findings


def _version(stated: UserRequirement) -> Version:
    try:
        return Version(exact_version(stated.requirement.specifier) or "")
    except InvalidVersion as error:
        raise BadInput(str(error), place=stated.place) from error


def _rule_findings(
    session: Session, user_requirements: dict[str, UserRequirement], pins: Versions
) -> Iterator[Finding]:
    for active in active_cases(session.rules, session.request.target, session.names, pins.keys()):
        unknown = any(
            dependency.name in pins and pins[dependency.name] is None
            for dependency in active.case.required
        )
        if unknown or not active.broken_by(pins, session.request.image):
            continue
        rule = active.rule
        members = [
            user_requirements[m.name] for m in active.case.members if m.name in user_requirements
        ]
        said = rule.reason if active.binding else active.advisory()
        yield Finding(
            str(members[0].place),
            f"{listed(map(str, members))}: {said}",
            fatal=active.binding,
            rule=rule.id,
            fix=remedy(rule, active.case) if rule.effect != "advise" else None,
            source=rule.source,
            security=rule.security,
        )


def _machine_findings(
    session: Session, stated: UserRequirement, version: Version
) -> Iterator[Finding]:
    request, provider, name = session.request, session.provider, stated.name
    target, specifier = request.target, stated.requirement.specifier
    found = list(specifier.filter(provider.versions(name), prereleases=True))
    if name in target.fixed:
        if not found:
            text = f"{stated} would replace the image's {name} {target.fixed[name]}"
            yield Finding(str(stated.place), text, fatal=True)
        return
    if not found:
        tag = re.fullmatch(r"cu(\d+)(\d)|cpu", version.local or "") if name == "torch" else None
        build = tag and TorchBuild(tag[1] and f"{tag[1]}.{tag[2]}")
        reason = incompatibility(build, target) if build and constrains_torch(target) else None
        text = reason or "is on no index that was named, so its files were not checked"
        yield Finding(str(stated.place), f"{stated} {text}", fatal=bool(reason))
        return
    release = provider.release(name, found[0])
    if release.obstacle:
        yield Finding(str(stated.place), f"{release} {release.obstacle.text}", fatal=True)
        return
    for fault in machine_faults(request, provider, release):
        yield Finding(str(stated.place), fault, fatal=True)
    if release.yanked is not None:
        yield Finding(str(stated.place), f"{release} is yanked", fatal=False)
    if release.needs_build and release.native:
        older = [each for each in provider.versions(name) if each <= release.version]
        best = Policy(request, provider).best(name, older)
        fix = f"use {name}=={best.version}" if best and not best.needs_build else None
        text = f"{release} has no wheel for the target, so installing it needs a compiler"
        yield Finding(str(stated.place), text, fatal=True, fix=fix)
