"""`lockgen rules`: a project's rules, and replaying them in real environments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from lockgen.inputs.settings import Settings, project_settings
from lockgen.model.errors import LockgenError
from lockgen.rules.loader import RuleBook
from lockgen.rules.rule import Rule
from lockgen.system.context import Context
from lockgen.system.locations import absolute
from lockgen.verify.options import VerifyOptions


@dataclass(frozen=True)
class ReplayOptions:
    rule_ids: Sequence[str] = ()
    """None at all means every rule that can be replayed."""
    flags: Settings = field(default_factory=Settings)
    """Further rule folders, and indexes."""
    verification: VerifyOptions = field(default_factory=VerifyOptions)


def rule_book(root: Path, folders: Sequence[str], *, checks_built_in: bool = False) -> RuleBook:
    return RuleBook(root, folders or project_settings(root).rules, checks_built_in=checks_built_in)


def replay_rules(
    root: Path, options: ReplayOptions, context: Context
) -> Iterator[tuple[Rule, LockgenError | None]]:
    """Each rule as its replay ends, with the reason if it did not hold up."""
    # Imported late, since listing rules runs nothing.
    from lockgen.repair.replay import replay

    book = rule_book(root, options.flags.rules, checks_built_in=True)
    chosen = [book[each] for each in options.rule_ids] or [rule for rule in book if rule.reproduce]
    indexes = msgspec.structs.replace(options.flags, rules=()).relocated(
        partial(absolute, root=root)
    )
    for rule in chosen:
        try:
            replay(rule, book.folder(rule), root, indexes, options.verification, context)
        except LockgenError as error:
            yield rule, error
        else:
            yield rule, None
