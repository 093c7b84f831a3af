"""All that lockgen knows against a file of pins, by the same rules and checks as for a lock."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lockgen.checks.image_fit import WAY_OUT, machine_fault
from lockgen.foreign.findings import (
    at_their_places,
    broken_rules,
    dependency_findings,
    machine_findings,
    problem,
    way_out,
)
from lockgen.foreign.one_change import one_change
from lockgen.foreign.pinned_file import PinnedFile
from lockgen.rules.findings import Finding, Gap, Outcome, note
from lockgen.rules.same_fault import distinct
from lockgen.session.session import Session
from lockgen.targets.gpus import is_cuda_library


class Review(NamedTuple):
    file: PinnedFile
    findings: dict[Finding, str | None]
    """Each with the change to this file that would mend it, where one is known."""
    gaps: Sequence[Gap] = ()


def review(session: Session, file: PinnedFile, *, rules_only: bool) -> Review:
    """With `rules_only`, no index is asked."""
    request, versions = session.request, file.versions
    if fault := machine_fault(request.target, None if rules_only else session.provider):
        return Review(file, {Finding("target", fault, strength="refuse"): WAY_OUT})
    named, cases = dict.fromkeys(file.loose) | versions, file.cases(session)
    broken = at_their_places(broken_rules(cases, named, request.image), file.loose | file.exact)
    outcomes = [*_about_the_file(file), *broken]
    has_index = bool(versions) and not rules_only
    if has_index:
        outcomes += _from_the_index(session, file)
    findings = distinct(each for each in outcomes if isinstance(each, Finding))

    faulty = {each.place for each in findings if each.strength == "refuse"}
    at_fault = [name for name, stated in file.exact.items() if stated.place in faulty]
    change = one_change(session, file, at_fault) if has_index and faulty else None

    def fix(finding: Finding) -> str | None:
        if change and finding.strength == "refuse":
            return change
        if not finding.id:
            return finding.remedy
        if finding.effect == "advise":
            return None
        return way_out(finding, [*cases, *findings], named, request.image)

    gaps = [each for each in outcomes if isinstance(each, Gap)]
    return Review(file, {finding: fix(finding) for finding in findings}, gaps)


def _about_the_file(file: PinnedFile) -> Iterator[Outcome]:
    if not (file.versions or file.loose):
        yield note("input", "holds no pin, so nothing was checked")
    for text in file.pins.notes if file.versions or file.loose else ():
        yield note("input", text)
    if file.loose:
        yield Gap("input", tuple(file.loose), "{}", "only a pin to one version can be")
    for stated in file.pins.exact:
        if not stated.requirement.specifier.contains(file.versions[stated.name], prereleases=True):
            other = file.exact[stated.name]
            yield problem("input", f"{stated} contradicts {other} ({other.place})", stated)


def _from_the_index(session: Session, file: PinnedFile) -> list[Outcome]:
    """What only the releases themselves show."""
    request, exact, versions = session.request, file.exact, file.versions
    session.prefetch(replace(request, kept=versions))
    outcomes = [
        outcome
        for name in exact
        for outcome in machine_findings(session, exact[name], versions[name])
    ]
    said = {(each.kind, each.packages) for each in outcomes}
    is_torch_unfit = any(
        isinstance(each, Finding) and each.binds and each.packages == ("torch",)
        for each in outcomes
    )
    releases = file.releases(session)
    if not file.pins.is_resolved:
        outcomes += dependency_findings(session, exact, releases, versions)

    stated = file.loose | exact
    checked = session.checker.review(replace(request, requirements=list(stated.values())), releases)
    outcomes += [each for each in checked if isinstance(each, Gap)]
    findings = [each for each in checked if isinstance(each, Finding)]
    faults = broken_rules(
        [f for f in findings if f.id], dict.fromkeys(stated) | versions, request.image
    )
    if is_torch_unfit:
        # Its libraries share its fault, and change when it does.
        faults = (each for each in faults if not all(map(is_cuda_library, each.case.names)))
    notes = [each for each in findings if not each.id and (each.kind, each.packages) not in said]
    outcomes += at_their_places([*faults, *notes], stated)
    session.sources.finder.check_forbidden(exact.keys() - request.target.fixed.keys())
    return outcomes
