"""What is not known about a lock's fit, said so that silence is never taken for a pass."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta

from lockgen.derived.cuda_builds import declared_major
from lockgen.derived.packages import known_package
from lockgen.derived.pinned import Pinned
from lockgen.derived.source_builds import builds_with_torch
from lockgen.lockfile.record import Lock
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.session.image_fit import unchecked_torch
from lockgen.session.session import Session
from lockgen.solver.request import Provider, Request
from lockgen.solver.solve import Solution
from lockgen.targets.gpus import driver_shortfall, minimum_driver

_YEARS_BEHIND = timedelta(days=730)


def gpu_notes(session: Session, request: Request, pins: Mapping[str, Release]) -> Iterator[str]:
    pinned, target = session.deriver.pinned(request, pins, explores=False), request.target
    yield from unchecked_torch(target, session.provider)
    if session.settings.no_wheel_facts:
        yield "--no-wheel-facts: apart from torch's, no wheel was checked against the machine"
        return
    built = [
        n
        for n, pin in pins.items()
        if builds_with_torch(session.provider, pin) or known_package(n).compiles_on_first_use
    ]
    if unchecked := target.gpu and sorted({*session.deriver.unchecked(pinned), *built}):
        yield f"whether {listed(unchecked)} can run on the {target.gpu} could not be checked"
    for name in pins:
        known = known_package(name)
        if known.compiles_on_first_use:
            yield f"{name} compiles operators on first use, which needs an nvcc for torch's CUDA"
        lacks_cuda = target.gpu and not target.image and known.lacks_gpu_packages(pins)
        if lacks_cuda and (name in pinned.requested or not pinned.parents(name)):
            fix = f"for the GPU, ask for {name}[{known.gpu_extra}]"
            yield f"{name} is locked without its CUDA libraries; {fix}"
    if target.driver is None:
        yield from _driver_needed(pinned)
    elif target.cuda_compat and target.cuda and driver_shortfall(target.cuda, target.driver):
        yield (
            f"driver {target.driver} is too old for CUDA {target.cuda}, so the image relies on "
            f"cuda-compat: put {target.cuda_compat} first in LD_LIBRARY_PATH, as exported jobs do"
        )


def _driver_needed(pinned: Pinned) -> Iterator[str]:
    majors = {
        release.name: declared_major(pinned, release) for release in pinned.installed_over_the_image
    }
    major = max(filter(None, majors.values()), default=None)
    if major and (driver := minimum_driver(major)):
        names = [name for name in majors if majors[name] == major]
        who = listed([name for name in names if name in pinned.requested] or names[:1])
        yield (
            f"this lock needs NVIDIA driver {driver} or newer, for the CUDA {major} in {who}; "
            "pass --driver if yours is older"
        )


def untried_old_pins(session: Session, solution: Solution, lock: Lock) -> Iterator[str]:
    """Metadata cannot have foreseen a major release that came years after it."""
    if lock.evidence.level != "resolved":
        return
    pins, provider, behind = solution.graph.pins, session.provider, {}
    for name, pin in pins.items():
        if not (lock.pins[name].requested and pin.uploaded and pin.origin == "index"):
            continue
        newer = [
            str(other)
            for dependency in solution.problem.request.dependencies(provider.metadata(pin))
            if (other := pins.get(dependency.name))
            and _is_a_later_major(provider, other, pin.uploaded)
        ]
        if newer:
            behind[f"{pin} ({pin.uploaded.year})"] = newer
    if behind:
        later = list(dict.fromkeys(each for newer in behind.values() for each in newer))
        shown = later[:3] + ([f"{len(later) - 3} more"] if later[3:] else [])
        yield (
            f"{listed(behind)} came years before {listed(shown)}, and nothing has shown that they "
            "work together; --verify tries them"
        )


def _is_a_later_major(provider: Provider, release: Release, day: date) -> bool:
    major = release.version.major
    # A version that is a year or a date has no majors.
    if not 0 < major < 1000 or (release.uploaded or date.min) < day + _YEARS_BEHIND:
        return False
    first = min(each for each in provider.versions(release.name) if each.major == major)
    return (provider.release(release.name, first).uploaded or date.min) > day
