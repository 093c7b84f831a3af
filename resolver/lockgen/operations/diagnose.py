"""`lockgen diagnose`: name the rules whose signatures match a log."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lockgen.operations.rules import rule_book
from lockgen.rules.diagnosis import matching_rules
from lockgen.rules.remedies import remedy
from lockgen.rules.rule import Rule


@dataclass(frozen=True)
class Diagnosis:
    rule: Rule
    fixes: Sequence[str]


def diagnose(root: Path, log: str, rule_folders: Sequence[str] = ()) -> list[Diagnosis]:
    """The likeliest first."""
    found = matching_rules(rule_book(root, rule_folders), log)
    return [Diagnosis(rule, _fixes(rule)) for rule in found]


def _fixes(rule: Rule) -> list[str]:
    fixes = [f"{remedy(rule, case)}, for {case.combination}" for case in rule.case]
    return [*(fixes if rule.effect != "advise" else ()), *filter(None, [rule.advice])]
