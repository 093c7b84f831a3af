"""Going back to before a CUDA extra existed would drop the GPU, and not fit it."""

from collections.abc import Iterator

from lockgen.checks.check import Check, wheel_finding
from lockgen.checks.pinned import Pinned
from lockgen.model.text import listed
from lockgen.model.versions import newer_than
from lockgen.rules.findings import Finding
from lockgen.rules.rule import Case
from lockgen.solver.policy import Policy


def _find(pinned: Pinned) -> Iterator[Finding]:
    request, provider = pinned.request, pinned.provider
    if not any(each.is_from_a_wheel for each in request.binding):
        return
    for stated in request.requirements:
        if not (stated.requirement.extras and (pin := pinned.pins.get(stated.name))):
            continue
        newer = newer_than(provider.versions(pin.name), pin.version)
        if not (newest := Policy(request, provider).best(pin.name, newer)):
            continue
        offered = stated.requirement.extras & provider.metadata(newest).extras
        if lost := sorted(offered - provider.metadata(pin).extras):
            case = Case((f"{pin.name}<={pin.version.public}",))
            reason = f"{pin} has no extra called {listed(lost)} yet."
            yield wheel_finding("extra", pin, case, reason)


CHECK = Check(_find)
