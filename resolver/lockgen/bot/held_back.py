"""What an upgrade leaves behind, and why."""

from dataclasses import dataclass

from lockgen.lockfile.record import Lock
from lockgen.project.held_back import notable_holds
from lockgen.repair.verify_or_repair import Verified
from lockgen.verify.failures import error_tail

_QUOTED_LINES = 15


@dataclass(frozen=True)
class Held:
    name: str
    at: str
    newer: str
    reason: str
    output: tuple[str, ...] = ()
    """The error that the newer release gave, or the lines of code that it would break."""


def held_back(attempted: Lock, verified: Verified) -> list[Held]:
    pins, held = verified.lock.pins, {}
    for learned in verified.learned_rules:
        name, failure = learned.package, learned.symptom.failure
        if learned.rule.effect == "forbid" and name in pins and name in attempted.pins:
            output = tuple(error_tail(failure.output, _QUOTED_LINES))
            held[name] = Held(
                name, pins[name].label, attempted.pins[name].label, learned.rule.reason, output
            )
    failed = ", ".join(held) or "what failed"
    for change in verified.repairs:
        if change.before and change.after and change.name not in held:
            held[change.name] = Held(
                change.name, change.after, change.before, f"moves with {failed}"
            )
    for each in notable_holds(verified.solution, verified.lock):
        rules = (rule for rule in verified.lock.rules if rule.id in pins[each.name].rules)
        lines = tuple(line for rule in rules for line in rule.lines)
        held.setdefault(each.name, Held(each.name, each.version, each.newest, each.reason, lines))
    return list(held.values())
