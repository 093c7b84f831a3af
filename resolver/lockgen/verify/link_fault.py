"""The wording of what the link check finds."""

from collections.abc import Sequence

from lockgen.model.text import one_line
from lockgen.rules.findings import Finding

_MOST_DETAILS = 4


def link_fault(summary: str, details: Sequence[str], doubt: str | None) -> Finding:
    """A finding that refuses the lock, or only advises where `doubt` says why it may do no harm.

    `summary` starts with a locked package and names no file, since repair compares trials by it.
    `details` are in the dynamic loader's words where it has any, so that rules' signatures match.
    """
    if doubt:
        example = f" ({one_line(details[0], 160)})" if details else ""
        return Finding("link", f"{summary}{example}; {doubt}", symptom=summary)
    lines = [one_line(line) for line in details[:_MOST_DETAILS]]
    if more := details[_MOST_DETAILS:]:
        lines.append(f"and {len(more)} more")
    return Finding("link", "\n  ".join([summary, *lines]), strength="refuse", symptom=summary)
