"""The one interface of all checks, and what helps to write one."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lockgen.checks.pinned import Pinned
from lockgen.checks.wheel_facts import Unreadable
from lockgen.model.releases import Release
from lockgen.rules.findings import Finding, Gap, Outcome, Strength
from lockgen.rules.rule import DERIVED, Case


class Check(NamedTuple):
    find: Callable[[Pinned], Iterable[Outcome]]
    """Gives what is wrong with a set of pins, and what it could not tell about them."""
    read_ahead: Callable[[Pinned], None] | None = None
    """Starts the downloads that `find` will wait for. It never changes an answer."""
    steers: bool = True
    """Whether its findings can move pins. If not, it runs only on the final ones."""


def each_release(
    pinned: Pinned,
    releases: Iterable[Release],
    inspect: Callable[[Pinned, Release], Iterable[Outcome]],
    kind: str,
    question: str,
) -> Iterator[Outcome]:
    """Inspects the releases in turn. A wheel that cannot be read leaves a gap about `question`."""
    for release in releases:
        try:
            yield from inspect(pinned, release)
        except Unreadable as error:
            yield Gap(kind, (release.name,), question, error.cause)


def wheel_finding(
    kind: str,
    about: Release,
    case: Case,
    reason: str,
    *,
    beside: str | None = None,
    strength: Strength = "refuse",
    remedy: str | None = None,
    symptom: str = "",
    gives_way: str | None = None,
    is_shown_to_work: bool = False,
) -> Finding:
    """What a release's own files show. Its id is `wheel-KIND[-BESIDE]-PACKAGE`."""
    return Finding(
        kind,
        reason,
        case,
        strength,
        id=DERIVED + "-".join(filter(None, [kind, beside, about.name])),
        source=f"read from {about.files[0].filename if about.files else about}",
        remedy=remedy,
        symptom=symptom,
        gives_way=gives_way,
        is_shown_to_work=is_shown_to_work,
    )


def only(release: Release) -> Case:
    """A case that covers this one release."""
    return Case((f"{release.name}=={release.version}",))
