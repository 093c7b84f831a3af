"""What installing the pins does to the image."""

from collections.abc import Iterator

from lockgen.checks.check import Check
from lockgen.checks.pinned import Pinned
from lockgen.model.text import listed
from lockgen.rules.findings import Finding, Gap, Outcome, note
from lockgen.solver.image import broken_requirements
from lockgen.targets.gpus import is_torch_library


def _find(pinned: Pinned) -> Iterator[Outcome]:
    request, provider, pins = pinned.request, pinned.provider, pinned.pins
    replaced = {
        name: f"{name} {held} -> {pin.url or pin.version}"
        for name, pin in pins.items()
        if (held := request.image.get(name)) and held != pin.version
    }
    if replaced:
        moves = ", ".join(replaced.values())
        text = f"this lock replaces {len(replaced)} of the image's packages: {moves}"
        yield note("image", text, *replaced)
    for limit in broken_requirements(request, provider, pins):
        text = f"{pins[limit.name]} breaks {limit.place}, which needs {limit}"
        yield note("image", text, limit.name)
    if unread := provider.image_contents.unread:
        yield Gap(
            "image", tuple(unread), "the needs of the image's {}", "the index does not tell them"
        )
    if "torch" in request.target.fixed:
        yield from _overwrites_libraries(pinned)


def _overwrites_libraries(pinned: Pinned) -> Iterator[Finding]:
    limits = pinned.request.image_limits(pinned.provider)
    bound = {limit.name for holder, limit in limits if holder.name == "torch"}
    if free := [name for name in pinned.pins if is_torch_library(name) and name not in bound]:
        text = (
            f"{listed(free)} may overwrite what the image's torch loads, whose version is "
            "unknown; `lockgen targets capture` records it"
        )
        yield note("image", text, *free)


CHECK = Check(_find, steers=False)
