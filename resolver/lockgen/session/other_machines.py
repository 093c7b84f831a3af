"""Which change of the target would give a release a wheel."""

from collections.abc import Iterator

import msgspec

from lockgen.model.releases import Release
from lockgen.model.requirements import exact_version
from lockgen.model.text import listed
from lockgen.model.versions import newer_than
from lockgen.session.locked_indexes import START_AFRESH
from lockgen.session.session import Session
from lockgen.solver.request import Provider, Request
from lockgen.targets.interpreter import Interpreter

_OLDEST_PYTHON = 6


def way_to_a_wheel(session: Session, release: Release) -> str | None:
    if release.needs_glibc:
        return f"{release} {session.request.interpreter.too_old_for(release.needs_glibc)}"
    python = _newest_python_for(session, [release])
    return python and f"{release} has a wheel for Python {python}: try --python {python}"


def glibc_that_holds(request: Request, provider: Provider, pin: Release) -> str | None:
    """The newest release may have another fault too, which would hide this one."""
    newer = newer_than(provider.versions(pin.name), pin.version)
    releases = (provider.release(pin.name, v) for v in newer if not v.is_prerelease)
    held = next((each for each in releases if each.needs_glibc), None)
    if pin.needs_build or held is None or held.needs_glibc is None:
        return None
    return f"{held.version} {request.interpreter.too_old_for(held.needs_glibc)}"


def ways_out(session: Session, request: Request) -> Iterator[str]:
    """For a refusal, where the user's own pins have wheels only elsewhere."""
    provider, target = session.provider, request.target
    pins = [
        provider.release(stated.name, version)
        for stated in request.requirements
        if exact_version(stated.requirement.specifier)
        for version in list(stated.requirement.specifier.filter(provider.versions(stated.name)))[:1]
    ]
    lacking = [p for p in pins if p.obstacle and p.obstacle.kind in ("files", "python")]
    if lacking and not target.fixed and (python := _newest_python_for(session, pins)):
        yield f"Python {python} has wheels of {listed(map(str, lacking))}: try --python {python}"
    finder = session.sources.finder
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


def _newest_python_for(session: Session, releases: list[Release]) -> str | None:
    """The newest older Python for which each of those that have wheels has one."""
    target, finder = session.request.target, session.sources.finder
    wheels = [
        [file for _, file in finder.listing(each.name).files(each.version) if file.is_wheel]
        for each in releases
        if each.origin == "index"
    ]
    for minor in range(session.request.interpreter.version.minor - 1, _OLDEST_PYTHON - 1, -1):
        older = Interpreter(msgspec.structs.replace(target, python=f"3.{minor}"))
        fits = (
            any(
                older.wheel_rank(f.filename) is not None and older.supports(f.requires_python)
                for f in files
            )
            for files in wheels
            if files
        )
        if any(wheels) and not target.fixed and all(fits):
            return f"3.{minor}"
    return None
