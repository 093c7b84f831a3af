"""What a user should hear about a fresh lock, beyond its pins and rules."""

from collections.abc import Iterator
from datetime import date
from functools import cache

import msgspec
from packaging.version import Version

from lockgen.derived.packages import known_package
from lockgen.exports.origins import variables
from lockgen.inputs.settings import Settings
from lockgen.lockfile.changes import changed_files
from lockgen.lockfile.evidence import why_lapsed
from lockgen.lockfile.pip_files import built_against_torch, built_last, install_commands, unhashable
from lockgen.lockfile.record import Lock
from lockgen.model.releases import Release
from lockgen.model.secrets import redacted
from lockgen.model.text import listed
from lockgen.rules.rule import DERIVED
from lockgen.session.gpu_notes import gpu_notes, untried_old_pins
from lockgen.session.image_notes import image_notes
from lockgen.session.other_machines import glibc_that_holds, way_to_a_wheel
from lockgen.session.provenance import Provenance
from lockgen.session.session import Session
from lockgen.session.upgrades import UPGRADE_FLAG
from lockgen.solver.solve import Solution
from lockgen.targets.gpus import find_gpu
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target


def lock_notes(
    session: Session, solution: Solution, lock: Lock, previous: Lock | None
) -> list[str]:
    limits = solution.problem.request.constraints
    absent = sorted({d.name for d in limits if d.place.source == UPGRADE_FLAG} - lock.pins.keys())
    notes = [
        *end_of_life(lock.target),
        *_about_the_machine(lock.target, lock.settings),
        *_replaced_machine(previous, lock),
        *session.spec.notes,
        *([] if lock.pins else ["the inputs ask for nothing on this target"]),
        *(f"there is no {name} in the lock to upgrade" for name in absent),
        *_held_back(solution),
        *_about_pins(session, solution, lock),
        *_about_python(session, solution),
        *gpu_notes(session, solution.problem.request, solution.graph.pins),
        *untried_old_pins(session, solution, lock),
        *image_notes(session, solution),
        *_about_indexes(session, solution),
        *(
            f"{file} has other contents than were locked before"
            for _, file in changed_files(previous, lock)
        ),
        *_about_installing(lock),
    ]
    lapsed = previous and previous.evidence.level != lock.evidence.level == "resolved"
    if previous and lapsed and (reason := why_lapsed(previous, lock, session.root)):
        notes.append(f"the earlier evidence no longer holds: {reason}")
    return list(map(redacted, notes))


def end_of_life(target: Target) -> Iterator[str]:
    if target.end_of_life and target.end_of_life < date.today():
        yield f"the {target.name} image reached its end of life on {target.end_of_life}"


def _held_back(solution: Solution) -> Iterator[str]:
    request = solution.problem.request
    requested = {each.name for each in request.requirements}
    # A wheel that was turned down and left the lock is in no line of the summary.
    derived = (each.case.names for each in request.binding if each.rule.id.startswith(DERIVED))
    dropped = {name for names in derived for name in names} - solution.graph.pins.keys()
    for name, holdback in solution.holdbacks.items():
        pin, newest = holdback.pin, holdback.newest
        if pin.version == solution.problem.policy.preferred(name):
            continue
        if glibc := glibc_that_holds(request, solution.problem.provider, pin):
            yield f"{name} stops at {pin.version}: {glibc}"
        elif holdback.obstacle:
            yield f"{name} stops at {pin.version}: {newest.version} {holdback.obstacle.text}"
        elif name in solution.slides:
            yield (
                f"{pin} ({pin.uploaded}) is years behind {newest.version}; "
                f"`lockgen why {name}` tells what holds it"
            )
        elif newest.needs_build and not pin.needs_build and not holdback.cases:
            yield f"took the wheel of {pin}: {newest.version} has none for the target"
        elif name in requested and dropped and not holdback.cases:
            yield f"{name} stops at {pin.version}; `lockgen why {name}` tells what holds it"


def _about_pins(session: Session, solution: Solution, lock: Lock) -> Iterator[str]:
    for name, pin in solution.graph.pins.items():
        metadata = session.provider.metadata(pin)
        if metadata.assumed:
            advice = "" if name == "torch" else f"; state any with --declare '{name}: DEPENDENCY'"
            yield f"{pin.url or pin} {metadata.assumed}{advice}"
        elif unknown := sorted(solution.graph.extras[name] - metadata.extras):
            yield f"{pin} has no extra called {listed(unknown, 'or')}"
        for old in metadata.renamed:
            yield f"{pin} asks for {old}, which is now called {known_package(old).renamed_to}"
        if pin.yanked is not None:
            yield f"{pin} is yanked" + (pin.yanked and f": {pin.yanked}")
        if site := session.prebuilt.unreachable.get(name):
            yield f"{site} gave no answer, so whether it has a prebuilt {pin} is unknown"
        if pin.needs_build and not lock.pins[name].built_from_source:
            yield f"{pin} is the wheel that its makers built for this torch, CUDA and Python"
        elif pin.needs_build and (pin.native or metadata.compiles):
            yield f"{pin} has no wheel for the target, so installing it needs a compiler"
            if way := way_to_a_wheel(session, pin):
                yield way
        if pin.version.is_prerelease and pin.origin == "index":
            yield f"{pin} is a pre-release"


def _about_installing(lock: Lock) -> Iterator[str]:
    if blockers := unhashable(lock):
        yield f"no hashes were written: pip takes all or none, and {listed(blockers)} has none"
        exposed = (
            n for n, p in lock.pins.items() if p.index and not p.file_url and "+" not in p.label
        )
        if names := listed(exposed):
            yield f"without hashes, pip may take {names} from another index that has that version"
    if later := built_last(lock):
        steps = ", then ".join(f"`{command}`" for command in install_commands(lock))
        needs = "torch, and nvcc for GPU code" if built_against_torch(lock) else "the locked tools"
        yield f"installing {listed(later)} needs {needs}; run {steps}"
    for name in (name for name in variables(lock) if name.startswith("LOCKGEN_")):
        yield f"a URL's token was kept out of the lock: set {name} to it wherever the lock is used"
    if lock.overrides:
        yield "overrides contradict some metadata, so install with `pip install --no-deps`"


def _about_the_machine(target: Target, settings: Settings) -> Iterator[str]:
    if "python" in target.unconfirmed and not settings.python:
        yield (
            f"Python {target.python} is unconfirmed for {target.name}: give --python, or capture "
            "the machine with `lockgen targets capture --command`"
        )
    caveat = target.gpu and find_gpu(target.gpu).sagemaker_caveat
    if caveat and target.platform == "sagemaker":
        yield caveat


def _replaced_machine(previous: Lock | None, lock: Lock) -> Iterator[str]:
    if previous and previous.target.summary() != lock.target.summary():
        yield (
            f"this replaces the lock for {previous.target.summary()}; to keep both, pass -o, or "
            "give each machine a table under [tool.lockgen.targets]"
        )


def _about_python(session: Session, solution: Solution) -> Iterator[str]:
    """A bare 3.11 is taken for a late patch, which the machine may not have."""
    request = solution.problem.request
    target, late = request.target, request.interpreter

    @cache
    def at(patch: int) -> Interpreter:
        return Interpreter(msgspec.structs.replace(target, python=f"{target.python}.{patch}"))

    def suits(pin: Release, early: Interpreter) -> bool:
        metadata = session.provider.metadata(pin)
        ranges = [metadata.requires_python, *(file.requires_python for file in pin.files[:1])]
        left_out = (
            r
            for r in metadata.requires
            if not late.applies(r) and r.name not in solution.graph.pins
        )
        return all(map(early.supports, ranges)) and not any(map(early.applies, left_out))

    floors = {}
    for pin in solution.graph.pins.values() if target.python == target.python_minor else ():
        if pin.origin != "image":
            floors[pin] = next((n for n in range(late.version.micro) if suits(pin, at(n))), 0)
    if floor := max(floors.values(), default=0):
        names = listed(str(pin) for pin, patch in floors.items() if patch == floor)
        yield (
            f"this lock needs Python {target.python}.{floor} or later, for {names}; "
            "if the machine's is older, give its whole version with --python"
        )


def _about_indexes(session: Session, solution: Solution) -> Iterator[str]:
    pins, finder = solution.graph.pins.values(), session.sources.finder
    for pin in (pin for pin in pins if pin.origin == "index"):
        listing = finder.listing(pin.name)
        source = listing.source_of(pin)
        for rival in (each for each in listing.rivals if each not in listing.offers):
            if Version(rival.versions[0].public) > listing.versions()[0]:
                yield f"{pin.name} comes from {source}, though {rival.source} has a newer one"
    if names := Provenance(session.sources, pins).beyond_uvs_reach():
        yield (
            f"uv may look for {listed(names[:3])} on the wrong index: install with pip, or give uv "
            "`--index-strategy unsafe-best-match`, which the hashes make safe"
        )
