"""`lockgen check`: judge the pins that another tool chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from lockgen.inputs.pins import read_pins
from lockgen.inputs.settings import Settings, project_settings
from lockgen.model.errors import BadInput, Inconclusive
from lockgen.model.releases import Release
from lockgen.model.requirements import (
    UserRequirement,
    exact_version,
    parse_requirement,
    with_extras,
)
from lockgen.model.text import listed
from lockgen.rules.scope import ActiveCase, active_cases
from lockgen.session.findings import Finding, dependency_findings, machine_findings, rule_findings
from lockgen.session.gpu_notes import gpu_notes
from lockgen.session.plan import target_for
from lockgen.session.session import Session
from lockgen.solver.solve import Conflict, solve
from lockgen.system.context import Context
from lockgen.targets.gpus import driver_fault
from lockgen.targets.target import Target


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
    request, settings = session.request, session.settings
    selected = {canonicalize_name(name) for name in (*settings.extras, *settings.groups)}
    pins = read_pins(path, request.interpreter, selected)
    exact = {stated.name: stated for stated in pins.exact}
    loose = {stated.name: stated for stated in pins.other if stated.name not in exact}
    versions = {name: _version(stated) for name, stated in exact.items()}
    notes = pins.notes if versions or loose else ["holds no pin, so nothing was checked"]
    if loose:
        notes.append(f"not pinned to one version, so not checked: {listed(sorted(loose))}")
    findings = [
        Finding(
            str(each.place),
            f"{each} contradicts {exact[each.name]} ({exact[each.name].place})",
            fatal=True,
        )
        for each in pins.exact
        if not each.requirement.specifier.contains(versions[each.name], prereleases=True)
    ]
    named = dict.fromkeys(loose) | versions
    cases = active_cases(session.rules, request.target, session.names, named.keys())
    findings += rule_findings(session, loose | exact, named, cases)
    if fault := driver_fault(request.target):
        return [Finding(str(path), fault, fatal=True)]
    if not rules_only and versions:
        session.prefetch(replace(request, kept=versions))
        for name, stated in exact.items():
            findings += machine_findings(session, stated, versions[name])
        releases = _releases(session, exact)
        if not pins.is_resolved:
            findings += dependency_findings(session, exact, releases, versions)
        if request.derive:
            asked = replace(request, requirements=list(exact.values()))
            derived = session.deriver.every_fault(asked, releases)
            findings += rule_findings(session, loose | exact, named, derived)
            notes += gpu_notes(session, asked, releases)
        session.sources.finder.check_forbidden(exact.keys() - request.target.fixed.keys())
        is_wrong = any(finding.fatal for finding in findings)
        if is_wrong and (fix := _fix_from_the_solver(session, exact, releases, versions)):
            findings = [msgspec.structs.replace(f, fix=fix) if f.fatal else f for f in findings]
    return findings + [Finding(str(path), note, fatal=False) for note in notes]


def _releases(session: Session, exact: Mapping[str, UserRequirement]) -> dict[str, Release]:
    """Those of the pins that the indexes have, and whose metadata can be read."""
    provider, releases = session.provider, {}
    for name, stated in exact.items():
        for version in islice(
            stated.requirement.specifier.filter(provider.versions(name), True), 1
        ):
            if (release := provider.release(name, version)).obstacle is None:
                releases[name] = release
    return releases


def _fix_from_the_solver(
    session: Session,
    exact: Mapping[str, UserRequirement],
    releases: Mapping[str, Release],
    versions: Mapping[str, Version],
) -> str | None:
    """One change for the whole file, so that no fix leads into another problem."""
    request, provider = session.request, session.provider
    needed = {
        dependency.name
        for release in releases.values()
        for dependency in request.dependencies(provider.metadata(release))
        if dependency.specifier.contains(versions.get(dependency.name) or "0", prereleases=True)
    }
    # Those that only came along are left free to go, or they would hold their parents in place.
    wanted = [
        UserRequirement(
            parse_requirement(with_extras(name, stated.requirement.extras)), stated.place
        )
        for name, stated in exact.items()
        if name not in needed and provider.versions(name)
    ]
    kept = {
        name: releases[name].version if name in releases else Version(v.public)
        for name, v in versions.items()
    }
    # A pin that needs a compiler has to move, which a kept one would not.
    kept = {
        n: v
        for n, v in kept.items()
        if not (n in releases and releases[n].needs_build and releases[n].native)
    }
    cases = active_cases(session.rules, request.target, session.names, exact.keys())
    try:
        graph = solve(replace(request, requirements=wanted, cases=cases, kept=kept), provider).graph
    except (Conflict, Inconclusive):
        return None
    moved = [
        f"{name}=={pin.version}"
        for name, pin in graph.pins.items()
        if name in exact and not exact[name].requirement.specifier.contains(pin.version, True)
    ]
    by_rules = (
        n for n in graph.pins if any(isinstance(e.parent, ActiveCase) for e in graph.edges[n])
    )
    added = [f"{name}=={graph.pins[name].version}" for name in by_rules if name not in exact]
    gone = sorted(releases.keys() - graph.pins.keys())
    parts = [
        f"{verb} {listed(items)}"
        for verb, items in (("use", moved), ("add", added), ("drop", gone))
        if items
    ]
    return "; ".join(parts) if moved or added else None


def _version(stated: UserRequirement) -> Version:
    try:
        return Version(exact_version(stated.requirement.specifier) or "")
    except InvalidVersion as error:
        raise BadInput(str(error), place=stated.place) from error
