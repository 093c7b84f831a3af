"""The stored rules that are in force for a project."""

from collections.abc import Set
from pathlib import Path

from lockgen.inputs.settings import Settings
from lockgen.rules.findings import Finding
from lockgen.rules.loader import RuleBook
from lockgen.rules.retired import retired_rules
from lockgen.rules.rule import DERIVED, Rule
from lockgen.rules.same_fault import Ignored
from lockgen.rules.scope import CodeNames, active_cases
from lockgen.system.cache import Cache
from lockgen.targets.target import Target


class ProjectRules:
    def __init__(self, root: Path, settings: Settings, code: CodeNames, cache: Cache) -> None:
        self._code = code
        self._rules: list[Rule] = []
        named: list[Rule] = []
        ids = [new for old in settings.ignore_rules for new in retired_rules().get(old, [old])]
        if not settings.no_rules:
            book = RuleBook(root, settings.rules, cache)
            named = [book[each] for each in ids if not each.startswith(DERIVED)]
            self._rules = list(book)
        elif settings.learned:
            book = RuleBook(root, settings.rules, cache)
            self._rules = [rule for rule in book if rule.id in settings.learned]
        self.ignored = Ignored(ids, named)

    def findings(self, target: Target, requested: Set[str]) -> list[Finding]:
        """One for each case that could matter on this target, where these are asked for."""
        found = active_cases(self._rules, target, self._code, requested)
        return [finding for finding in found if not self.ignored.covers(finding)]
