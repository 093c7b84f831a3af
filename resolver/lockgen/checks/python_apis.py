"""Code, in the project or in a package, that the target's Python is too new for."""

from collections.abc import Iterator, Sequence
from functools import partial

from lockgen.api.project import is_an_example
from lockgen.api.report import Fault
from lockgen.api.wording import errors, what_changed, what_it_does
from lockgen.checks.check import wheel_finding
from lockgen.checks.pinned import Pinned
from lockgen.checks.unprovided import import_strength
from lockgen.model.releases import Release
from lockgen.rules.findings import Finding, Strength
from lockgen.rules.rule import Case

PYTHON = "python"
"""The kind of these findings. Their case names Pythons only where the use is sure to be made."""


def python_findings(pinned: Pinned, faults: Sequence[Fault]) -> Iterator[Finding]:
    """One for each package and Python, from the use that is surest to be made."""
    first: dict[tuple[str, str], Fault] = {}
    for each in sorted(faults, key=_doubt):
        if not each.lack.packages and each.doubt <= 1:
            first.setdefault((each.site.package, each.lack.detail), each)
    for (name, _), fault in first.items():
        if not name:
            place = pinned.resources.apis.project.place(fault.site.module, fault.site.line)
            yield Finding(PYTHON, f"{place} {_what(fault)}", Case((), python=_pythons(fault)))
        elif pinned.pins[name].version != pinned.request.image.get(name):
            yield _of_a_package(pinned, pinned.pins[name], fault)


def _of_a_package(pinned: Pinned, pin: Release, fault: Fault) -> Finding:
    site, cure = fault.site, None
    if pinned.explores and pin.origin == "index" and pin.name not in pinned.request.exact_pins:
        versions = pinned.provider.versions(pin.name)
        question = PYTHON, fault, pinned.resources.settings.as_of, pinned.target, versions[:1]
        search = partial(_first_without, pinned, pin, fault)
        cure, _ = pinned.resources.apis.remembered(question, pinned.readable, str, search)
    strength: Strength = "steer" if fault.doubt else import_strength(pinned, site)
    faulty = f"{pin.name}<{cure}" if cure else f"{pin.name}<={pin.version.public}"
    return wheel_finding(
        PYTHON,
        pin,
        Case((faulty,), python=_pythons(fault)),
        f"{pin} {_what(fault)} (in {site.function or site.module}).",
        strength="advise" if strength == "steer" and not cure else strength,
        symptom=errors(fault.lack),
    )


def _first_without(pinned: Pinned, pin: Release, fault: Fault) -> str:
    """Empty where no later release does without the use."""
    from lockgen.checks.api_search import Search

    free = Search(pinned, pin, [fault]).end_of(fault).first_free
    return free.version.public if free else ""


def _doubt(fault: Fault) -> tuple[int, bool]:
    is_in_an_example = not fault.site.package and is_an_example(fault.site.module)
    return fault.doubt + is_in_an_example, bool(fault.site.function)


def _pythons(fault: Fault) -> str | None:
    return None if _doubt(fault)[0] else f">={fault.lack.detail}"


def _what(fault: Fault) -> str:
    change = what_changed(fault.lack, f"Python {fault.lack.detail}", is_too_new=True)
    return f"{what_it_does(fault)}, {change}"
