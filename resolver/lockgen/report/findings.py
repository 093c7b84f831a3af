"""Findings and gaps as lines of text and as JSON, the same for every command."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lockgen.model.secrets import redacted
from lockgen.model.text import some_of
from lockgen.rules.findings import Finding, Gap, Outcome, Strength

# Users need not know whether advice could have bound, or how firmly a finding steers.
_SHOWN_AS: dict[Strength, str] = {"prefer": "steer", "waived": "advise"}


def notes(outcomes: Iterable[Outcome]) -> list[str]:
    """The findings that have no id, and so are not among a lock's rules, and then the gaps."""
    outcomes = list(outcomes)
    texts = (each.text for each in outcomes if isinstance(each, Finding) and not each.id)
    return [*map(redacted, texts), *gap_lines(outcomes)]


def gap_lines(outcomes: Iterable[Outcome]) -> Iterator[str]:
    """One sentence for all the packages that share a question and a cause."""
    gaps = (replace(each, kind="") for each in outcomes if isinstance(each, Gap))
    return map(gap_text, merged_gaps(gaps))


def gap_text(gap: Gap) -> str:
    question = gap.question.replace("{}", some_of(gap.packages))
    return redacted(f"{question} could not be checked: {gap.cause}")


def merged_gaps(outcomes: Iterable[Outcome]) -> list[Gap]:
    """The gaps, with those joined that differ only in their packages."""
    packages: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
    for gap in outcomes:
        if isinstance(gap, Gap):
            packages[gap.kind, gap.question, gap.cause].update(gap.packages)
    return [
        Gap(kind, tuple(sorted(names)), question, cause)
        for (kind, question, cause), names in packages.items()
    ]


def finding_fields(finding: Finding) -> dict[str, object]:
    """For `--json`. What a finding lacks is left out."""
    fields = {
        "kind": finding.kind,
        "strength": _SHOWN_AS.get(finding.strength, finding.strength),
        "packages": finding.case.packages,
        "requires": finding.case.require or None,
        "text": redacted(finding.reason),
        "rule": finding.id or None,
        "fix": finding.remedy,
        "source": finding.source,
        "security": finding.security,
        "lines": finding.lines or None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def gap_fields(gap: Gap) -> dict[str, object]:
    return {"kind": gap.kind, "packages": gap.packages, "text": gap_text(gap)}


def outcome_fields(outcomes: Iterable[Outcome]) -> dict[str, object]:
    """The `findings` and `gaps` of a JSON report."""
    outcomes = list(outcomes)
    return {
        "findings": [finding_fields(each) for each in outcomes if isinstance(each, Finding)],
        "gaps": list(map(gap_fields, merged_gaps(outcomes))),
    }
