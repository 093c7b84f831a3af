"""What installing a lock does to the image."""

from collections.abc import Iterator

from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.session.session import Session
from lockgen.solver.graph import Edge
from lockgen.solver.image import is_from_the_image
from lockgen.solver.solve import Solution
from lockgen.targets.gpus import is_torch_library


def image_notes(session: Session, solution: Solution) -> Iterator[str]:
    image, pins = solution.problem.request.image, solution.graph.pins
    replaced = [
        f"{name} {held} -> {pin.url or pin.version}"
        for name, pin in pins.items()
        if (held := image.get(name)) and held != pin.version
    ]
    if replaced:
        yield f"this lock replaces {len(replaced)} of the image's packages: {', '.join(replaced)}"
    for limit in solution.problem.request.constraints:
        pin = pins.get(limit.name)
        if pin and is_from_the_image(limit) and pin.version != image.get(pin.name):
            yield f"{pin.name} is held at {pin.version}: {limit.place} needs {limit}"
    for limit in solution.breaks:
        pin = pins[limit.name]
        yield f"{pin} breaks {limit.place}, which needs {limit}; your requirements leave no choice"
    if unread := session.provider.image_contents.unread:
        verb = "requires" if len(unread) == 1 else "require"
        yield f"what the image's {listed(unread)} {verb} is unknown, so it was not checked"
    if "torch" in solution.problem.request.target.fixed:
        bound = {
            edge.requirement.name
            for name in pins
            for edge in solution.graph.limits(name)
            if _is_torch(edge)
        }
        if free := [name for name in pins if is_torch_library(name) and name not in bound]:
            yield (
                f"{listed(free)} may overwrite what the image's torch loads, whose version is "
                "unknown; `lockgen targets capture` records it"
            )


def _is_torch(edge: Edge) -> bool:
    return isinstance(edge.parent, Release) and edge.parent.name == "torch"
