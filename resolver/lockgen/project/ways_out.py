"""What to try after a refusal, beyond changing the requirements."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from functools import reduce

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.checks.other_machines import nearest_pythons
from lockgen.inputs.specification import OtherPython
from lockgen.model.errors import Amendment, ExplainedConflict, LockgenError, amendment
from lockgen.session.locked_indexes import START_AFRESH
from lockgen.session.session import Session
from lockgen.solver.request import Request
from lockgen.targets.macos import lacks_its_python
from lockgen.targets.pythons import outside, pythons_for
from lockgen.targets.target import Target

_PYTHONS_TRIED = 2


def conflict_hints(
    session: Session, request: Request, conflicts: Sequence[ExplainedConflict]
) -> Iterator[str]:
    """What the reasons of a conflict leave unsaid."""
    finder, target = session.sources.finder, request.target
    releases = [each for conflict in conflicts for each in conflict.unusable]
    for release in releases:
        if release.other_pythons and not release.obstacle:
            yield f"{release} {release.lacks_a_wheel}"
    for name in sorted({stated.name for stated in request.requirements} & {*finder.names_listed()}):
        listing = finder.listing(name)
        if listing.rivals and not listing.offers:
            yield f"{name} is gone from the index that it was locked from; {START_AFRESH}"
        elif listing.rivals[1:] and listing.offers[0] is listing.rivals[0]:
            yield f"{name} comes only from {listing.offers[0].source}, which has files of its own"
    wants_torch = "torch" in finder.names_listed() and "torch" not in target.fixed
    if target.architecture == "aarch64" and target.gpu and wants_torch:
        yield (
            "for aarch64, the default index has few CUDA builds of torch: add PyTorch's own index "
            "for your CUDA version with --extra-index-url"
        )


def conflict_amendments(
    request: Request, conflicts: Sequence[ExplainedConflict]
) -> Iterator[Amendment]:
    target = request.target
    releases = [each for conflict in conflicts for each in conflict.unusable]
    if systems := [each.needs_system for each in releases if each.needs_system]:
        system, name = min(systems, key=Version), "macOS" if target.macos else "glibc"
        yield amendment(f"for {name} {system} or newer", **{name.lower(): system})
    # The Python that does away with the most conflicts comes first.
    helped = Counter(minor for each in conflicts for minor in _minors(each))
    pythons = sorted(nearest_pythons(request, helped), key=lambda e: -helped[Version(e).minor])
    yield from (_on_python(target, python) for python in pythons[:_PYTHONS_TRIED])
    if target.fixed and any(" image fixes " in line for e in conflicts for line in e.reasons):
        yield _without_the_image(target, None)
    if target.macos and any(each.obstacle and each.obstacle.kind == "files" for each in releases):
        yield amendment("for Linux", target="linux", macos=None)
    if any(each.obstacle and each.obstacle.kind == "gpu" for each in releases):
        yield from _newer_driver(target)

    too_late = (e.uploaded for e in releases if e.obstacle and e.obstacle.kind == "date")
    if days := sorted(filter(None, too_late)):
        for day in dict.fromkeys((days[0], days[-1])):
            yield amendment(f"with the releases up to {day}", as_of=day)
    # Each conflict's first choice together, then each one's second, and so on.
    lists = [each.amendments for each in conflicts if each.amendments]
    for rank in range(max(map(len, lists), default=0)):
        yield reduce(Amendment.then, (each[min(rank, len(each) - 1)] for each in lists))


def machine_amendments(request: Request) -> Iterator[Amendment]:
    """For a machine on which no pins at all could train."""
    target = request.target
    if lacks_its_python(target):
        yield amendment("for a Python that lockgen chooses", python=None)
    if target.fixed:
        yield _without_the_image(target, None)
    yield from _newer_driver(target)


def amend_other_pythons(request: Request, problems: Sequence[LockgenError]) -> None:
    """Gives each list's refusal of the target's Python one that all the lists allow."""
    refusals = [each for each in problems if isinstance(each, OtherPython)]
    minors = [
        Version(python).minor
        for python in (pythons_for(date.today()) if refusals else ())
        if all(SpecifierSet(each.versions).contains(f"{python}.99") for each in refusals)
    ]
    pythons = nearest_pythons(request, minors)[:_PYTHONS_TRIED]
    for each in refusals:
        each.amendments = [_on_python(request.target, python) for python in pythons]


def _minors(conflict: ExplainedConflict) -> set[int]:
    if conflict.on_pythons:
        pythons = outside(conflict.on_pythons, pythons_for(date.today()))
        return {Version(each).minor for each in pythons}
    return {minor for each in conflict.unusable for minor in each.other_pythons}


def _on_python(target: Target, python: str) -> Amendment:
    if target.image_versions():
        return _without_the_image(target, python)
    return amendment(f"for Python {python}", python=python)


def _without_the_image(target: Target, python: str | None) -> Amendment:
    """The image's packages were built for its own Python, so they go with it."""
    usual, purpose = Target(name="linux", python=target.python), "without the image"
    machine = {
        field: getattr(target, field)
        for field in ("gpu", "driver", "glibc", "architecture")
        if getattr(target, field) != getattr(usual, field)
    }
    if python:
        return amendment(f"for Python {python} {purpose}", target="linux", python=python, **machine)
    return amendment(f"for the same machine {purpose}", target="linux", **machine)


def _newer_driver(target: Target) -> Iterator[Amendment]:
    if target.driver or target.cuda:
        yield amendment("for a machine with a newer driver", driver=None, cuda=None)
