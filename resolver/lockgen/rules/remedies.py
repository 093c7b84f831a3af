"""What to do about a rule, in words."""

import re
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.model.requirements import without_marker
from lockgen.model.text import listed
from lockgen.rules.rule import Case, covers

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!="}


def remedy(case: Case) -> str:
    """How to get out of a case that is forbidden, or that requires something."""
    if case.require:
        return f"add {listed(map(without_marker, case.required))}"
    if case.compare:
        left, sign, right = case.compared
        return f"use {left} {_OPPOSITE.get(sign, '==')} {right}"
    escapes = [escape for member in case.members for escape in _outside(member)]
    return f"use {listed(escapes, 'or')}" if escapes else f"do without {case}"


def _outside(member: Requirement) -> Iterator[str]:
    bounds = sorted(member.specifier, key=lambda bound: bound.operator)
    if any(bound.operator not in _OPPOSITE for bound in bounds):
        yield f"a {member.name} outside {member.specifier}"
    else:
        yield from (f"{member.name}{_OPPOSITE[b.operator]}{b.version}" for b in bounds)


def escapes_from(ranges: Sequence[Requirement], start: Version | None) -> list[str]:
    """The nearest ways out below and above `start` that lead into none of the other ranges."""
    ways = {way: _first_version_in(way) for each in ranges for way in _outside(each)}
    clear = {way: v for way, v in ways.items() if v and not any(covers(r, v) for r in ranges)}
    if start is None or None in ways.values():
        return [way for way in ways if way in clear or ways[way] is None]
    ordered = sorted(clear, key=clear.__getitem__)
    below = [way for way in ordered if clear[way] < start and "<" in way]
    return below[-1:] + [way for way in ordered if clear[way] > start and ">" in way][:1]


def _first_version_in(way: str) -> Version | None:
    """A version right at the edge of a one-sided range. None for any other way out."""
    found = re.fullmatch(r"[\w.-]+([<>]=?)([\d.]+)", way)
    if found is None:
        return None
    operator, parts = found[1], [int(part) for part in found[2].split(".")]
    if operator == ">":
        parts += [0, 0, 1]
    elif operator == "<":
        while len(parts) > 1 and parts[-1] == 0:
            parts.pop()
        parts[-1:] = [max(parts[-1] - 1, 0), 9999]
    return Version(".".join(map(str, parts)))
