"""What a user should hear about a fresh lock, beyond its pins and rules."""

from collections.abc import Iterator
from datetime import date

from lockgen.lockfile.pip_files import unhashable
from lockgen.lockfile.record import Lock
from lockgen.model.text import listed
from lockgen.session.session import Session
from lockgen.session.upgrades import UPGRADE_FLAG
from lockgen.solver.solve import Solution
from lockgen.targets.target import Target


def lock_notes(session: Session, solution: Solution, lock: Lock) -> list[str]:
    limits = solution.problem.request.constraints
    absent = sorted({d.name for d in limits if d.place.source == UPGRADE_FLAG} - lock.pins.keys())
    return [
        *end_of_life(lock.target),
        *session.spec.notes,
        *([] if lock.pins else ["the inputs ask for nothing on this target"]),
        *(f"there is no {name} in the lock to upgrade" for name in absent),
        *_held_back(solution),
        *_about_pins(session, solution),
        *_about_installing(lock),
    ]


def end_of_life(target: Target) -> Iterator[str]:
    if target.end_of_life and target.end_of_life < date.today():
        yield f"the {target.name} image reached its end of life on {target.end_of_life}"


def _held_back(solution: Solution) -> Iterator[str]:
    for name, holdback in solution.holdbacks.items():
        pin, newest = holdback.pin, holdback.newest
        if pin.version == solution.problem.policy.preferred(name):
            continue
        if holdback.obstacle:
            yield f"{name} stops at {pin.version}: {newest.version} {holdback.obstacle.text}"
        elif name in solution.slides:
            yield (
                f"{pin} ({pin.uploaded}) is years behind {newest.version}; "
                f"`lockgen why {name}` tells what holds it"
            )
        elif newest.needs_build and not pin.needs_build and not holdback.cases:
            yield f"took the wheel of {pin}: {newest.version} has none for the target"


def _about_pins(session: Session, solution: Solution) -> Iterator[str]:
    for name, pin in solution.graph.pins.items():
        metadata = session.provider.metadata(pin)
        if metadata.assumed:
            advice = "" if name == "torch" else f"; state any with --declare '{name}: DEPENDENCY'"
            yield f"{pin.url or pin} {metadata.assumed}{advice}"
        elif unknown := sorted(solution.graph.extras[name] - metadata.extras):
            yield f"{pin} has no extra called {listed(unknown, 'or')}"
        if pin.yanked is not None:
            yield f"{pin} is yanked" + (pin.yanked and f": {pin.yanked}")
        if pin.needs_build and (pin.native or metadata.compiles):
            yield f"{pin} has no wheel for the target, so installing it needs a compiler"
        if pin.origin == "index" and (later := session.sources.finder.listing(name).shadowed):
            yield f"{name} comes from the first index that has it, though {later} has a newer one"


def _about_installing(lock: Lock) -> Iterator[str]:
    if blockers := unhashable(lock):
        yield f"no hashes were written: pip takes all or none, and {listed(blockers)} has none"
    if lock.overrides:
        yield "overrides contradict some metadata, so install with `pip install --no-deps`"
