"""A module, name, member or parameter that some code uses, and that a locked release lacks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from packaging.version import Version

from lockgen.api.project import is_an_example
from lockgen.api.report import UNREACHED, Cure, Fault, Report
from lockgen.api.wording import errors, what_changed, what_it_does
from lockgen.checks.check import Check, wheel_finding
from lockgen.checks.pinned import Pinned
from lockgen.checks.python_apis import python_findings
from lockgen.checks.unprovided import import_strength, unprovided_findings
from lockgen.model.releases import Release
from lockgen.model.text import some_of
from lockgen.rules.findings import Finding, Gap, Outcome, Strength
from lockgen.rules.rule import Case, covers

_QUESTION = "the APIs of {}"


def _find(pinned: Pinned) -> Iterator[Outcome]:
    report, unread = _report(pinned)
    unread = report.unread | unread
    yield from _judged(pinned, report.faults, unread)
    yield from python_findings(pinned, report.faults)
    yield from unprovided_findings(pinned, report.unprovided)
    for name, cause in sorted(unread.items()):
        yield Gap("names", (name,), _QUESTION, cause)
    if report.unparsed:
        yield Gap("code", (), "some of your code", f"{some_of(report.unparsed, 3)} did not parse")


def code_that_holds(pinned: Pinned, newer: Release) -> list[Finding] | None:
    """What the project's own code has against an upgrade. None where that cannot be told."""
    upgraded = replace(pinned, pins={**pinned.pins, newer.name: newer}, explores=True)
    apis, files = pinned.resources.apis, upgraded.readable

    def examined() -> list[Fault]:
        from lockgen.api.roots import own_faults

        environment = apis.environment(files, pinned.request.interpreter.version)
        return own_faults(environment, apis.announce)

    faults, unread = apis.remembered("own faults", files, list[Fault], examined)
    own = [each for each in faults if newer.name in each.lack.packages]
    found = [each for each in _judged(upgraded, own, unread) if each.packages == (newer.name,)]
    return None if unread else found


def _judged(pinned: Pinned, faults: Sequence[Fault], unread: dict[str, str]) -> Iterator[Finding]:
    """Adds to `unread` the packages whose other releases could not be read."""
    by_package: defaultdict[str, list[Fault]] = defaultdict(list)
    for fault in faults:
        for name in fault.lack.packages:
            if not _are_the_images(pinned, name, fault.site.package):
                by_package[name].append(fault)
    cures: dict[str, list[Cure]] = {}
    for name, own in sorted(by_package.items()):
        cures[name], failures = _cures(pinned, pinned.pins[name], own)
        unread |= failures
    for name, found in _one_for_each_stray(pinned, by_package, cures).items():
        yield from _findings(pinned, pinned.pins[name], by_package[name], found)


def _one_for_each_stray(
    pinned: Pinned, faults: Mapping[str, list[Fault]], cures: Mapping[str, list[Cure]]
) -> dict[str, list[Cure]]:
    """Where several packages once had the method, the one that dropped it fewest series ago."""
    rivals: defaultdict[tuple[str, str], list[tuple[int, str, Cure]]] = defaultdict(list)
    for name, cure in ((package, each) for package in cures for each in cures[package]):
        if (fault := faults[name][cure.faults[0]]).use.kind == "stray":
            first = Version(cure.first_with)
            since = {v.release[:2] for v in pinned.provider.versions(name) if v >= first}
            rivals[fault.site.package, what_it_does(fault)].append((len(since), name, cure))
    beaten = [id(cure) for each in rivals.values() for _, _, cure in sorted(each)[1:]]
    return {name: [each for each in cures[name] if id(each) not in beaten] for name in cures}


def _report(pinned: Pinned) -> tuple[Report, dict[str, str]]:
    apis, python = pinned.resources.apis, pinned.request.interpreter.version
    requested = [pin for pin in pinned.installed_over_the_image if pin.name in pinned.requested]
    exercised = [
        pin.name
        for pin in requested
        if (exercise := pinned.resources.exercise(pin.name))
        if exercise.suits(pin.version, pinned.pins)
    ]
    roots = [pin.name for pin in requested], exercised, _held_by_the_user(pinned, requested)

    def examined() -> Report:
        # Imported late, since a warm lock has the answer already.
        from lockgen.api.roots import examine

        return examine(apis.environment(pinned.readable, python), *roots, apis.announce)

    return apis.remembered((roots, str(python)), pinned.readable, Report, examined)


def _held_by_the_user(pinned: Pinned, requested: Sequence[Release]) -> list[str]:
    """Those that cannot take a later release, while one of their dependencies could move."""
    request, held = pinned.request, []
    for pin in requested:
        stated = (
            each for each in (*request.requirements, *request.constraints) if each.name == pin.name
        )
        newest = next((v for v in pinned.provider.versions(pin.name) if not v.is_prerelease), None)
        is_old = not all(covers(each.requirement, newest) for each in stated)
        is_old = is_old or pin.name in request.exact_pins
        if is_old and any(each.name not in request.exact_pins for each in pinned.dependencies(pin)):
            held.append(pin.name)
    return held


def _cures(pinned: Pinned, pin: Release, faults: list[Fault]) -> tuple[list[Cure], dict[str, str]]:
    def searched() -> list[Cure]:
        from lockgen.checks.api_search import Search

        return Search(pinned, pin, faults).cures()

    versions = pinned.provider.versions(pin.name)
    allowed = pinned.resources.settings.as_of, pinned.target, len(versions), versions[:1]
    fixed = sorted(pinned.request.exact_pins.keys() & {pin.name, *(e.site.package for e in faults)})
    question = pin.name, faults, allowed, fixed, pinned.explores
    return pinned.resources.apis.remembered(question, pinned.readable, list[Cure], searched)


def _are_the_images(pinned: Pinned, *names: str) -> bool:
    image, pins = pinned.request.image, pinned.pins
    return all(name in pins and pins[name].version == image.get(name) for name in names)


def _findings(
    pinned: Pinned, pin: Release, faults: Sequence[Fault], cures: Sequence[Cure]
) -> Iterator[Finding]:
    """One for each user and edge, so that a limit which rules out one leaves the others."""
    lines: defaultdict[str, dict[str, tuple[str, int]]] = defaultdict(dict)
    found: dict[tuple[str, Case, Strength], Finding] = {}
    reach: dict[Finding, Version] = {}
    for cure in sorted(cures, key=lambda each: faults[each.faults[0]].doubt):
        own = [faults[number] for number in cure.faults]
        finding = _finding(pinned, pin, own[0], cure)
        if any(_stops_the_program(pinned, each) for each in own):
            finding = replace(finding, cured_by=(pin.name, Version(cure.first_with)))
        found.setdefault((finding.id, finding.case, finding.strength), finding)
        reach[finding] = Version(cure.first_with)
        for fault in own:
            site = fault.site
            lines[finding.id][_sentence(pinned, pin, fault, cure)] = site.module, site.line
    # The one that holds the package furthest comes first.
    for finding in sorted(found.values(), key=reach.__getitem__):
        own_lines = lines[finding.id]
        yield replace(finding, lines=tuple(sorted(own_lines, key=own_lines.__getitem__)))


def _finding(pinned: Pinned, pin: Release, fault: Fault, cure: Cure) -> Finding:
    last, is_too_new = Version(cure.last_lacking).public, Version(cure.first_with) < pin.version
    lacking = f"{pin.name}{'>=' if is_too_new else '<='}{last}"
    if cure.lacking_from:
        lacking += f",>={Version(cure.lacking_from).public}"
    if is_too_new and pin.origin == "index":
        newest = max(pinned.provider.versions(pin.name)[0], pin.version).public
        lacking = f"{pin.name}=={last}" if newest == last else f"{lacking},<={newest}"
    finding = partial(
        wheel_finding,
        reason=f"{_sentence(pinned, pin, fault, cure)}.",
        strength=_strength(pinned, fault, cure),
        remedy=_remedy(pinned, pin, cure),
        symptom=errors(fault.lack),
        gives_way=pin.name,
        is_shown_to_work=is_too_new,
    )
    if (user := pinned.pins.get(fault.site.package)) is None:
        return finding("code", pin, Case((lacking,)))
    kind = "functions" if fault.site.function or fault.use.kind == "override" else "names"
    users = cure.users or f"{user.name}<={user.version.public}"
    if not cure.is_installable and _stops_the_program(pinned, fault):
        # No release that the target can install would help, so the package itself is unusable.
        case = Case((users,), python=_pythons_without(pinned, pin.name, cure))
        return finding(kind, user, case, beside=pin.name, strength="refuse", gives_way=None)
    if is_too_new:
        return finding(kind, user, Case((users, lacking)), beside=pin.name)
    is_only_kept = pin.version == pinned.request.kept.get(pin.name)
    mover = pin.name if is_only_kept else user.name
    return finding(kind, user, Case((cure.users, lacking)), beside=pin.name, gives_way=mover)


def _pythons_without(pinned: Pinned, name: str, cure: Cure) -> str | None:
    """Those on this side of the Pythons that the cure has wheels for."""
    minors = pinned.provider.release(name, Version(cure.first_with)).other_pythons
    own = pinned.request.interpreter.version.minor
    if not minors or minors[0] < own < minors[-1]:
        return None
    return f">=3.{minors[-1] + 1}" if own > minors[-1] else f"<3.{minors[0]}"


def _strength(pinned: Pinned, fault: Fault, cure: Cure) -> Strength:
    if not (cure.is_installable and cure.is_worthwhile):
        return "advise"
    if not fault.site.package:
        # A search would move the pin, so pins that are taken as they are have a problem.
        return "steer" if pinned.explores else "refuse"
    if fault.doubt == UNREACHED:
        return "prefer"
    return "refuse" if _stops_the_program(pinned, fault) else "steer"


def _stops_the_program(pinned: Pinned, fault: Fault) -> bool:
    """Whether it is in the project's own code or tests, or in an import that they must make."""
    if not fault.site.package:
        return not is_an_example(fault.site.module)
    is_certain = not fault.doubt and fault.use.kind != "override"
    return is_certain and import_strength(pinned, fault.site) == "refuse"


def _remedy(pinned: Pinned, pin: Release, cure: Cure) -> str | None:
    other = f"{pin.name} {cure.first_with}"
    if not cure.is_installable:
        release = pinned.provider.release(pin.name, Version(cure.first_with))
        return f"{other} would do, but {release.lacks_a_wheel}."
    if not cure.is_worthwhile:
        return f"{other} would do, but lacks something else that your code uses."
    return None


def _sentence(pinned: Pinned, pin: Release, fault: Fault, cure: Cure) -> str:
    site, project = fault.site, pinned.resources.apis.project
    is_too_new = Version(cure.first_with) < pin.version
    edge = f"{pin.name} {cure.last_lacking if is_too_new else cure.first_with}"
    if is_too_new and not cure.is_edge_sure:
        edge += " or a later release"
    text = f"{what_it_does(fault)}, {what_changed(fault.lack, edge, is_too_new=is_too_new)}"
    if not site.package:
        return f"{project.place(site.module, site.line)} {text}"
    module, _, line = site.root.partition(":")
    is_called = bool(site.function or fault.doubt)
    origin = f", reached from {project.place(module, int(line))}" if line and is_called else ""
    return f"{pinned.pins[site.package]} {text} (in {site.function or site.module}{origin})"


CHECK = Check(_find)
