"""What to do about a rule, in words."""

from collections.abc import Iterator

from packaging.requirements import Requirement

from lockgen.model.requirements import without_marker
from lockgen.model.text import listed
from lockgen.rules.rule import Case, Rule

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!="}


def remedy(rule: Rule, case: Case) -> str:
    if rule.effect == "advise":
        return rule.advice or ""
    if rule.effect == "require":
        return f"add {listed(map(without_marker, case.required))}"
    escapes = [escape for member in case.members for escape in _outside(member)]
    return f"use {listed(escapes, 'or')}" if escapes else f"do without {case}"


def _outside(member: Requirement) -> Iterator[str]:
    bounds = sorted(member.specifier, key=lambda bound: bound.operator)
    if any(bound.operator not in _OPPOSITE for bound in bounds):
        yield f"a {member.name} outside {member.specifier}"
    else:
        yield from (f"{member.name}{_OPPOSITE[b.operator]}{b.version}" for b in bounds)
