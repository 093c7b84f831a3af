"""A bare Python 3.11 is taken for a late patch release, which the machine may not have."""

from collections.abc import Iterator
from functools import cache

import msgspec

from lockgen.checks.check import Check
from lockgen.checks.pinned import Pinned
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.rules.findings import Finding, note
from lockgen.targets.interpreter import Interpreter


def _find(pinned: Pinned) -> Iterator[Finding]:
    target, late = pinned.target, pinned.request.interpreter
    if target.python != target.python_minor:
        return

    @cache
    def at(patch: int) -> Interpreter:
        return Interpreter(msgspec.structs.replace(target, python=f"{target.python}.{patch}"))

    floors = {}
    for pin in pinned.pins.values():
        if pin.origin != "image":
            suited = (n for n in range(late.version.micro) if _suits(pinned, pin, at(n)))
            floors[pin] = next(suited, 0)
    if floor := max(floors.values(), default=0):
        pins = [pin for pin, patch in floors.items() if patch == floor]
        text = (
            f"this lock needs Python {target.python}.{floor} or later, for "
            f"{listed(map(str, pins))}; if the machine's is older, give its whole version with "
            "--python"
        )
        yield note("python", text, *(pin.name for pin in pins))


def _suits(pinned: Pinned, pin: Release, early: Interpreter) -> bool:
    """Whether the pin allows that Python, and needs no further package on it."""
    metadata, late = pinned.provider.metadata(pin), pinned.request.interpreter
    ranges = [metadata.requires_python, *(file.requires_python for file in pin.files[:1])]
    left_out = (
        each
        for each in metadata.requires
        if not late.applies(each) and each.name not in pinned.pins
    )
    return all(map(early.supports, ranges)) and not any(map(early.applies, left_out))


CHECK = Check(_find, steers=False)
