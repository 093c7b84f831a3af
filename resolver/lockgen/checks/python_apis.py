"""Code, in the project or in a package, that the target's Python is too new or too old for."""

from collections.abc import Iterator, Sequence
from functools import partial

from lockgen.api.project import is_an_example
from lockgen.api.report import Fault
from lockgen.api.wording import errors, what_changed, what_it_does
from lockgen.checks.check import wheel_finding
from lockgen.checks.pinned import Pinned
from lockgen.checks.unprovided import import_strength
from lockgen.model.edges import range_between
from lockgen.model.releases import Release
from lockgen.rules.findings import Finding, Strength
from lockgen.rules.rule import Case

PYTHON = "python"
"""The kind of these findings. Their case names Pythons only where the use is sure to be made."""


def python_findings(pinned: Pinned, faults: Sequence[Fault]) -> Iterator[Finding]:
    """One for each package and Python, from the use that is surest to be made."""
    first: dict[tuple[str, str], Fault] = {}
    for each in sorted(faults, key=_doubt):
        # A package that claims an old Python has some way round what it keeps behind a branch.
        if not each.lack.packages and each.doubt <= (0 if each.lack.needs_a_later_python else 1):
            first.setdefault((each.site.package, each.lack.detail), each)
    for (name, _), fault in first.items():
        if not name:
            place = pinned.resources.apis.project.place(fault.site.module, fault.site.line)
            yield Finding(PYTHON, f"{place} {_what(fault)}", Case((), python=_pythons(fault)))
        elif pinned.pins[name].version != pinned.request.image.get(name):
            yield _of_a_package(pinned, pinned.pins[name], fault)


def _of_a_package(pinned: Pinned, pin: Release, fault: Fault) -> Finding:
    site, faulty = fault.site, None
    if pinned.may_move(pin):
        versions = pinned.provider.versions(pin.name)
        question = PYTHON, fault, pinned.resources.settings.as_of, pinned.target, versions[:1]
        search = partial(_releases_with, pinned, pin, fault)
        faulty, _ = pinned.resources.apis.remembered(question, pinned.readable, str, search)
    strength: Strength = "steer" if fault.doubt else import_strength(pinned, site)
    return wheel_finding(
        PYTHON,
        pin,
        Case((faulty or f"{pin.name}<={pin.version.public}",), python=_pythons(fault)),
        f"{pin} {_what(fault)} (in {site.function or site.module}).",
        strength="advise" if strength == "steer" and not faulty else strength,
        symptom=errors(fault.lack),
        gives_way=pin.name,
        is_shown_to_work=bool(faulty) and fault.lack.needs_a_later_python,
    )


def _releases_with(pinned: Pinned, pin: Release, fault: Fault) -> str:
    """As a requirement. Empty where no release on the side that could help does without the use."""
    from lockgen.checks.api_search import Search

    backwards = fault.lack.needs_a_later_python
    last, free = Search(pinned, pin, [fault]).end_of(fault, backwards=backwards)
    if free is None:
        return ""
    return range_between(last, pin) if backwards else f"{pin.name}<{free.version.public}"


def _doubt(fault: Fault) -> tuple[int, bool]:
    is_in_an_example = not fault.site.package and is_an_example(fault.site.module)
    return fault.doubt + is_in_an_example, bool(fault.site.function)


def _pythons(fault: Fault) -> str | None:
    sign = "<" if fault.lack.needs_a_later_python else ">="
    return None if _doubt(fault)[0] else f"{sign}{fault.lack.detail}"


def _what(fault: Fault) -> str:
    python, is_too_new = f"Python {fault.lack.detail}", not fault.lack.needs_a_later_python
    return f"{what_it_does(fault)}, {what_changed(fault.lack, python, is_too_new=is_too_new)}"
