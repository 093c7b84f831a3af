"""What to try after a refusal, beyond changing the requirements."""

from collections.abc import Iterator

from lockgen.checks.other_machines import newest_python_for
from lockgen.model.requirements import exact_version
from lockgen.model.text import listed
from lockgen.session.locked_indexes import START_AFRESH
from lockgen.session.session import Session
from lockgen.solver.request import Request


def ways_out(session: Session, request: Request) -> Iterator[str]:
    """For a refusal, where the user's own pins have wheels only elsewhere."""
    provider, finder, target = session.provider, session.sources.finder, request.target
    pins = [
        provider.release(stated.name, version)
        for stated in request.requirements
        if exact_version(stated.requirement.specifier)
        for version in list(stated.requirement.specifier.filter(provider.versions(stated.name)))[:1]
    ]
    lacking = [p for p in pins if p.obstacle and p.obstacle.kind in ("files", "python")]
    if lacking and not target.fixed and (python := newest_python_for(request, finder, pins)):
        yield f"Python {python} has wheels of {listed(map(str, lacking))}: try --python {python}"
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
