"""What `check` says about a file of pins, line by line."""

from collections.abc import Iterator

from lockgen.foreign.review import Review
from lockgen.model.secrets import redacted
from lockgen.model.text import listed
from lockgen.report.findings import finding_fields, gap_fields, gap_lines, merged_gaps
from lockgen.rules.findings import Finding


def review_lines(review: Review) -> Iterator[str]:
    """Problems come before notes, and a fix that mends several is spelled out once."""
    fixes, said = set(), {each.reason.removesuffix(".") for each in review.findings}
    for finding in sorted(review.findings, key=lambda each: each.strength != "refuse"):
        label = "" if finding.strength == "refuse" else "note: "
        label += f"rule {finding.id}: " if finding.id else ""
        yield f"{finding.place or review.file.path}: {label}{_text(review, finding)}"
        yield from (f"  {line}" for line in finding.lines if line not in said)
        said.update(finding.lines)
        if fix := review.findings[finding]:
            yield f"  fix: {'the same change' if fix in fixes else fix}"
            fixes.add(fix)
        if finding.security:
            yield f"  security: {finding.security}"
        if finding.source:
            yield f"  source: {finding.source}"
    for line in gap_lines(review.gaps):
        yield f"{review.file.path}: note: {line}"


def review_fields(review: Review) -> tuple[list[dict[str, object]], list[dict[str, object]]]:
    """Its findings and its gaps, for `--json`."""
    findings = []
    for finding, fix in review.findings.items():
        fields = finding_fields(finding) | {
            "place": str(finding.place or review.file.path),
            "text": _text(review, finding),
            "fatal": finding.strength == "refuse",
            "fix": fix,
        }
        findings.append({key: value for key, value in fields.items() if value is not None})
    place: dict[str, object] = {"place": str(review.file.path)}
    return findings, [place | gap_fields(gap) for gap in merged_gaps(review.gaps)]


def _text(review: Review, finding: Finding) -> str:
    if not finding.id:
        return redacted(finding.reason)
    if finding.rule is None:
        return redacted(finding.text)
    # A stored rule's reason names no version, so the file's own lines go before it.
    stated = review.file.loose | review.file.exact
    lines = listed(str(stated[name]) for name in finding.case.names if name in stated)
    return f"{lines}: {finding.reason if finding.strength == 'refuse' else finding.text}"
