"""Another tool's lock as one of lockgen's, which is verified and never written."""

import re
from dataclasses import replace

import msgspec

from lockgen.foreign.pinned_file import PinnedFile
from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput, Inconclusive, Place, Unsatisfiable
from lockgen.model.text import listed
from lockgen.project.lock_builder import make_lock
from lockgen.project.plan import Plan
from lockgen.session.session import Session
from lockgen.system.documents import read_text


def as_a_lock(session: Session, pinned: PinnedFile) -> Lock:
    """With no rule, and with its versions whatever the packages' metadata says."""
    request, progress = session.request, session.context.progress
    if loose := sorted(pinned.loose.keys() - session.direct.keys()):
        raise BadInput(
            f"{listed(loose)} is not pinned, so this file is not a lock",
            f"lock and verify it with `lockgen --target TARGET {pinned.path} --verify`",
            place=pinned.loose[loose[0]].place,
        )
    if not pinned.exact and not session.direct:
        raise BadInput("holds no pin", place=Place(pinned.path))
    own = request.requirements if pinned.pins.is_resolved else ()
    asked = {each.name for each in (*own, *pinned.roots(session))} | session.direct.keys()
    exact = list(pinned.exact.values())
    request = replace(
        request,
        requirements=[*exact, *request.requirements],
        constraints=(),
        overrides=(),
        cases=(),
        derive=None,
    )
    plan = Plan(session.root, session.settings, request.target, session.root, None, (), "")
    try:
        lock = make_lock(plan, session, request).lock
    except Unsatisfiable:
        lock = make_lock(plan, session, replace(request, overrides=exact)).lock
    missing = lock.pins.keys() - pinned.exact.keys() - session.direct.keys()
    if missing and not pinned.pins.is_resolved:
        progress.warn(f"{pinned.path} lacks {listed(sorted(missing))}, which pip would add")
    pins = {
        name: msgspec.structs.replace(pin, requested=name in asked)
        for name, pin in lock.pins.items()
        if not (name in missing and pinned.pins.is_resolved)
    }
    lock = msgspec.structs.replace(lock, pins=pins, overrides=()).resolved_only()
    _refuse_other_files(pinned, lock)
    return lock


def _refuse_other_files(pinned: PinnedFile, lock: Lock) -> None:
    """A package of the same name and version from another place would prove nothing."""
    digests = set(re.findall(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b", read_text(pinned.path)))
    others = [
        name
        for name, pin in lock.pins.items()
        if name in pinned.exact and any(len(digest) == 64 for digest in digests)
        if (own := {*pin.files.values(), *re.findall(r"[0-9a-f]{40}", pin.url or "")})
        if own.isdisjoint(digests)
    ]
    if others:
        raise Inconclusive(
            f"the files that were found for {listed(others)} are not those of {pinned.path}",
            "name the index that they came from with --index-url or --extra-index-url",
        )
