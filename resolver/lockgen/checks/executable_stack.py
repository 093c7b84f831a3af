"""From 2.41, glibc refuses to load a library that asks for an executable stack."""

from collections.abc import Iterator
from functools import partial

from packaging.version import Version

from lockgen.checks.check import Check, each_release, wheel_finding
from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import Unreadable
from lockgen.model.edges import Edge, find_edge, range_between
from lockgen.model.releases import Release
from lockgen.rules.findings import Gap, Outcome
from lockgen.rules.rule import Case

_FIRST_GLIBC = Version("2.41")
_QUESTION = "whether this glibc loads the libraries of {}"
_SYMPTOM = "cannot enable executable stack as shared object requires"
_REMEDY = (
    "To keep it, ignore this rule and set GLIBC_TUNABLES=glibc.rtld.execstack=2 wherever it runs."
)


def _read_ahead(pinned: Pinned) -> None:
    for release in _wheels(pinned):
        pinned.facts.ahead(partial(pinned.facts.stack, release))


def _find(pinned: Pinned) -> Iterator[Outcome]:
    return each_release(pinned, _wheels(pinned), _inspect, "stack", _QUESTION)


def _wheels(pinned: Pinned) -> list[Release]:
    if pinned.target.macos or Version(pinned.target.glibc) < _FIRST_GLIBC:
        return []
    # Whatever its tag: mxnet 1.6 has its libraries in a wheel for any platform.
    return [pin for pin in pinned.installed_over_the_image if pin.files[0].is_wheel]


def _inspect(pinned: Pinned, release: Release) -> Iterator[Outcome]:
    stack = pinned.facts.stack(release)
    if library := stack.executable_for:
        reason = (
            f"{release} cannot be loaded with glibc {_FIRST_GLIBC} or later, "
            f"since {library} asks for an executable stack."
        )
        case = _case(pinned, release)
        yield wheel_finding("stack", release, case, reason, remedy=_REMEDY, symptom=_SYMPTOM)
    elif not stack.is_known:
        yield Gap("stack", (release.name,), _QUESTION, "a library's headers are not at its start")


def _case(pinned: Pinned, release: Release) -> Case:
    """The releases on both sides that share the fault."""
    if not pinned.explores or release.origin != "index":
        return Case((f"{release.name}=={release.version}",))
    versions = [each for each in pinned.provider.versions(release.name) if not each.is_prerelease]
    # To go back to an earlier major version would be a slide, and no escape.
    near = [v for v in versions if v < release.version and v.major == release.version.major]
    earlier = _edge(pinned, release, near)
    later = _edge(pinned, release, [v for v in versions[::-1] if v > release.version])
    releases = f"{release.name}<={later.last_faulty.version.public}"
    if earlier.first_free:
        releases = range_between(earlier.last_faulty, later.last_faulty)
    is_stuck = later.first_free is None and later.last_faulty.version < versions[0]
    own = pinned.request.interpreter.version.minor
    return Case((releases,), python=f"<3.{own + 1}" if is_stuck else None)


def _edge(pinned: Pinned, release: Release, versions: list[Version]) -> Edge:
    def is_free(other: Release) -> bool | None:
        try:
            return pinned.facts.stack(other).executable_for is None
        except Unreadable:
            return None

    return find_edge(release, list(pinned.wheels(release.name, versions)), is_free)


CHECK = Check(_find, _read_ahead)
