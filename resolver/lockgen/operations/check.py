"""`lockgen check`: judge the pins that another tool chose."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from lockgen.inputs.settings import Settings
from lockgen.model.errors import BadInput, Refusal
from lockgen.model.text import listed
from lockgen.session.findings import Finding, dependency_findings, machine_findings, rule_findings
from lockgen.session.gpu_notes import gpu_notes
from lockgen.session.image_fit import WAY_OUT, machine_fault
from lockgen.session.one_change import one_change
from lockgen.session.pinned_file import PinnedFile, open_for_pins, project_beside
from lockgen.session.session import Session
from lockgen.session.sound_constraints import Constraint, sound_constraints
from lockgen.system.context import Context
from lockgen.system.files import replace_files
from lockgen.targets.gpus import is_cuda_library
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


@dataclass(frozen=True)
class Fix:
    constraints: Sequence[Constraint]
    next_step: str
    is_whole: bool = True
    """False where the user has to add a requirement as well."""


def check(root: Path, options: CheckOptions, context: Context) -> CheckResult:
    findings = []
    with open_for_pins(root, options.flags, context) as session:
        for path in options.files:
            pinned = PinnedFile(root / path, session.request.interpreter, session.settings)
            findings += _check_pins(pinned, session, rules_only=options.rules_only)
    return CheckResult(session.request.target, findings)


def fix(root: Path, file: Path, output: Path, flags: Settings, context: Context) -> Fix:
    """Adds to `output`, which is a constraints file or a pyproject.toml."""
    from lockgen.exports.constraints import constraints_file, pyproject

    path, is_project = root / output, output.suffix == ".toml"
    if path.resolve() == (root / file).resolve():
        raise BadInput(f"--fix would overwrite {file}", "name a constraints file or pyproject.toml")
    if path.exists() and not is_project:
        flags = msgspec.structs.replace(flags, constraints=(str(output),))
    inputs = [str(output)] if is_project else project_beside(root, file)
    with open_for_pins(root, flags, context, inputs) as session, session.spec.reporting_problems():
        if fault := machine_fault(session.request.target, session.provider):
            raise Refusal(fault, WAY_OUT)
        pinned = PinnedFile(root / file, session.request.interpreter, session.settings)
        found = sound_constraints(session, pinned)
    if not found:
        return Fix([], "resolve again from your requirements, which need no further constraint")
    limits = [(each.requirement, each.reason) for each in found if not (each.adds and is_project)]
    additions = [(each.requirement, each.reason) for each in found if each.adds]
    if is_project:
        poetry = file.name == "poetry.lock"
        text = pyproject(path, limits, additions, poetry=poetry)
        step = f"run `{'poetry' if poetry else 'uv'} lock`"
    else:
        text = constraints_file(path, limits)
        step = f"resolve again from your requirements with `-c {output}`"
        if additions:
            step = f"add {listed(dict(additions))} to your requirements, and {step}"
    replace_files(path.parent, {path.name: text})
    return Fix(found, step, is_project or not additions)


def _check_pins(pinned: PinnedFile, session: Session, *, rules_only: bool) -> list[Finding]:
    request, path, pins = session.request, pinned.path, pinned.pins
    exact, loose, versions = pinned.exact, pinned.loose, pinned.versions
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
    cases = pinned.cases(session)
    findings += rule_findings(session, loose | exact, named, cases)
    if fault := machine_fault(request.target, None if rules_only else session.provider):
        return [Finding(str(path), fault, fatal=True, fix=WAY_OUT)]
    if not rules_only and versions:
        session.prefetch(replace(request, kept=versions))
        findings += _index_findings(session, pinned, notes)
        findings = _with_one_change(session, pinned, findings)
    return findings + [Finding(str(path), note, fatal=False) for note in notes]


def _index_findings(session: Session, pinned: PinnedFile, notes: list[str]) -> list[Finding]:
    """What only the releases themselves show. What could not be checked is added to `notes`."""
    request, exact, versions = session.request, pinned.exact, pinned.versions
    unfit = {name: list(machine_findings(session, exact[name], versions[name])) for name in exact}
    findings = [finding for each in unfit.values() for finding in each]
    releases = pinned.releases(session)
    if not pinned.pins.is_resolved:
        findings += dependency_findings(session, exact, releases, versions)
    if request.derive:
        stated = pinned.loose | exact
        asked = replace(request, requirements=list(stated.values()))
        derived = session.deriver.every_fault(asked, releases)
        if any(finding.fatal for finding in unfit.get("torch", ())):
            # Its libraries share its fault, and change when it does.
            derived = [each for each in derived if not all(map(is_cuda_library, each.case.names))]
        findings += rule_findings(session, stated, dict.fromkeys(stated) | versions, derived)
        notes += gpu_notes(session, asked, releases)
    session.sources.finder.check_forbidden(exact.keys() - request.target.fixed.keys())
    return findings


def _with_one_change(
    session: Session, pinned: PinnedFile, findings: list[Finding]
) -> list[Finding]:
    places = {finding.place for finding in findings if finding.fatal}
    if not places:
        return findings
    at_fault = [name for name, stated in pinned.exact.items() if str(stated.place) in places]
    change = one_change(session, pinned, at_fault)
    return [msgspec.structs.replace(f, fix=change) if change and f.fatal else f for f in findings]
