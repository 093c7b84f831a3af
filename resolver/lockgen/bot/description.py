"""The title and body of a pull request. What a package wrote is shown as code, never Markdown."""

import re
from collections.abc import Iterator, Sequence

from lockgen.bot.held_back import Held
from lockgen.lockfile.changes import Change
from lockgen.lockfile.evidence_text import in_words, speed_in_words
from lockgen.lockfile.record import Evidence, Lock
from lockgen.model.text import counted, listed, one_line


def title(name: str, moved: Sequence[Change], urgent: Sequence[str]) -> str:
    if urgent:
        more = f" and {len(urgent) - 2} more" if len(urgent) > 2 else ""
        return f"Fix {name}: {'; '.join(urgent[:2])}{more}"
    if len(moved) == 1:
        return f"Upgrade {name}: {moved[0]}"
    return f"Upgrade {counted(len(moved), 'package')} for {name}"


def body(
    lock: Lock,
    moved: Sequence[Change],
    urgent: Sequence[str],
    held: Sequence[Held],
    before: Evidence | None,
    learned: Sequence[str],
) -> str:
    """The evidence comes before the long tables, since a forge cuts a long body at its end."""
    parts = [f"Lock for {_code(lock.target.summary())}."]
    if urgent:
        parts.append(f"**Fixed at once, whatever the cooldown:** {listed(map(_code, urgent))}.")
    evidence = lock.evidence
    words = re.sub(r"([\\`*_\[\]<>@|&])", r"\\\1", one_line(in_words(lock, evidence), 1000))
    parts += ["## Evidence", f"`{evidence.level}`: {words}"]
    if before is None:
        parts.append("The lock that this replaces fails verification.")
    if speeds := list(_speeds(before, evidence)):
        parts.append(_table(("Throughput, in this run", "Before", "After"), speeds))
    parts.append("## Changes")
    rows = [(_code(c.name), _code(c.before), _code(c.after)) for c in moved]
    parts.append(_table(("Package", "From", "To"), rows) if rows else "None.")
    if held:
        rows_held = [tuple(map(_code, (h.name, h.at, h.newer, h.reason))) for h in held]
        parts += ["## Held back", _table(("Package", "Held at", "Not taken", "Why"), rows_held)]
    for each in held:
        if each.output:
            parts += [f"With {_code(f'{each.name} {each.newer}')}:", fenced("\n".join(each.output))]
    if learned and moved:
        parts.append(f"This commits what was learned as {listed(map(_code, learned))}.")
    parts += (f"**Security:** {_code(rule.security)}" for rule in lock.rules if rule.security)
    return "\n\n".join(parts) + "\n"


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _speeds(before: Evidence | None, after: Evidence) -> Iterator[tuple[str, str, str]]:
    earlier = {(m.workload, m.precision): m for m in before.throughput} if before else {}
    for now in after.throughput:
        then = earlier.get((now.workload, now.precision))
        what = _code(f"{now.workload}, {now.precision}, {now.hardware}")
        yield what, speed_in_words(then) if then else "not measured", speed_in_words(now)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def _code(text: str | None) -> str:
    return "`" + one_line(text).replace("`", "'").replace("\\", "/") + "`" if text else "none"
