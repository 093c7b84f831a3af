"""Checking a finished set of pins by walking it directly, without nogoods or any search."""

from collections.abc import Iterator, Mapping

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from lockgen.model.releases import Release
from lockgen.model.requirements import without_marker
from lockgen.solver.request import Provider, Request
from lockgen.targets.gpus import constrains_torch, incompatibility


def validate(request: Request, provider: Provider, pins: Mapping[str, Release]) -> list[str]:
    """Every fault found. Empty means that the pins are `resolved`."""
    faults = list(_requirement_faults(request, provider, pins))
    installed = {name: None if pin.unlocked else pin.version for name, pin in pins.items()}
    for finding in request.cases:
        if finding.binds and finding.broken_by(installed, request.image):
            faults.append(f"rule {finding.id} is broken: {finding.case}")
    for pin in pins.values():
        faults += machine_faults(request, provider, pin)
    return faults


def machine_faults(request: Request, provider: Provider, pin: Release) -> Iterator[str]:
    """Each reason why the target cannot install the release, or run it on its GPU."""
    target = request.target
    if pin.name in target.fixed and pin.version != Version(target.fixed[pin.name]):
        yield f"{pin} would replace the image's {target.fixed[pin.name]}"
    if pin.origin != "index":
        return
    if not pin.files:
        yield f"{pin} has no file for the target"
        return
    for file in pin.files:
        tags = parse_wheel_filename(file.filename)[3] if file.is_wheel else None
        if tags is not None and request.interpreter.tags.keys().isdisjoint(tags):
            yield f"{file.filename} is not for the target"
        if not request.interpreter.supports(file.requires_python):
            yield f"{pin} needs Python {file.requires_python}"
    if pin.name == "torch" and constrains_torch(target):
        build = provider.torch_build(pin)
        if build and (reason := incompatibility(build, target)):
            yield f"{pin} {reason}"


def _requirement_faults(
    request: Request, provider: Provider, pins: Mapping[str, Release]
) -> Iterator[str]:
    def unmet(requirement: Requirement) -> bool:
        overrides = [
            d.requirement.specifier for d in request.overrides if d.name == requirement.name
        ]
        ranges: list[SpecifierSet] = overrides or [requirement.specifier]
        pin = pins.get(requirement.name)
        return pin is None or not (
            pin.unlocked or all(each.contains(pin.version, prereleases=True) for each in ranges)
        )

    limits = [(str(stated.place), stated.requirement) for stated in request.constraints]
    for name, version in request.target.fixed.items():
        release = provider.release(name, Version(version))
        limits += [
            (str(release), requirement)
            for requirement in (
                *provider.metadata(release).requires,
                *provider.metadata(release).limits,
            )
            if request.interpreter.applies(requirement)
            and requirement.name not in request.target.fixed
        ]
    for who, limit in limits:
        if limit.name in pins and unmet(limit):
            yield f"{who} allows only {without_marker(limit)}, not {pins[limit.name]}"

    asked = [(str(stated.place), stated.requirement) for stated in request.requirements]
    visits = [(name, "") for name in pins]
    visited = set(visits)
    while asked or visits:
        if visits:
            name, extra = visits.pop()
            asked += [
                (str(pins[name]), requirement)
                for requirement in provider.metadata(pins[name]).declared(extra)
                if request.interpreter.applies(requirement, extra)
            ]
            continue
        who, requirement = asked.pop()
        if unmet(requirement):
            found = pins.get(requirement.name, "nothing")
            yield f"{who} needs {without_marker(requirement)}, but {found} is pinned"
            continue
        fresh = {(requirement.name, extra) for extra in requirement.extras} - visited
        visited |= fresh
        visits += sorted(fresh)
