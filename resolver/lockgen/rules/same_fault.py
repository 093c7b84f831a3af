"""Telling when two findings are one fault, so that it is shown once and lifted at once."""

import re
from collections.abc import Iterable

from lockgen.rules.findings import Finding
from lockgen.rules.rule import Rule


def is_same_fault(first: Finding, second: Finding) -> bool:
    """Whether they are about the same packages, and one's signature matches the other's error.

    The packages alone say too little, since one pair can have many faults.
    """
    if first.id == second.id or set(first.packages) != set(second.packages):
        return False
    return _recognises(first, second) or _recognises(second, first)


class Ignored:
    """The faults that `--ignore-rule` lifts, under whichever id they are found."""

    def __init__(self, ids: Iterable[str], rules: Iterable[Rule]) -> None:
        """`rules` are those of the ids that name a stored rule."""
        self._findings = [Finding.of_rule(rule, case) for rule in rules for case in rule.case]
        self._ids = {*ids, *(finding.id for finding in self._findings)}

    def covers(self, finding: Finding) -> bool:
        if finding.id in self._ids:
            return True
        return any(is_same_fault(finding, ignored) for ignored in self._findings)


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each fault once: as what binds, or else as the stored rule, which explains more."""
    findings, kept = list(findings), list[Finding]()
    for finding in sorted(findings, key=lambda each: (not each.binds, each.rule is None)):
        if not any(is_same_fault(finding, other) for other in kept):
            kept.append(finding)
    return [finding for finding in findings if finding in kept]


def _recognises(finding: Finding, other: Finding) -> bool:
    # The first pattern is the error, and any others say where it is raised.
    signature = finding.rule.signature if finding.rule else ()
    return bool(signature and other.symptom and re.search(signature[0], other.symptom))
