"""Loading rule folders, strictly."""

from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import msgspec

from lockgen.rules.rule import Rule
from lockgen.values.documents import Document, knowledge_path
from lockgen.values.errors import BadInput, together

PROJECT_RULES = "lockgen-rules"


class RuleBook:
    """The built-in rules, the project's own, and those in further folders."""

    def __init__(self, project: Path, folders: Iterable[Path] = ()) -> None:
        self._rules: dict[str, Rule] = {}
        self._folders: dict[str, Path] = {}
        own = [project / PROJECT_RULES] if (project / PROJECT_RULES).is_dir() else []
        roots = {root.resolve(): root for root in (knowledge_path("rules"), *own, *folders)}
        errors = []
        for root in roots.values():
            for path in _rule_files(root):
                try:
                    self._add(Document(path))
                except BadInput as error:
                    errors.append(error)
        if errors:
            raise together(errors)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def __getitem__(self, rule_id: str) -> Rule:
        if rule_id not in self._rules:
            raise BadInput(f"no rule is called {rule_id!r}", "see `lockgen rules list`")
        return self._rules[rule_id]

    def folder(self, rule: Rule) -> Path:
        return self._folders[rule.id]

    def _add(self, document: Document) -> None:
        folder = document.path.parent
        rule = document.convert({"id": folder.resolve().name} | document.data, Rule)
        if rule.id in self._rules:
            raise document.error(
                "id",
                f"there is already a rule called {rule.id}",
                "rename the folder; to replace a built-in rule, name that one in --ignore-rule",
            )
        self._rules[rule.id] = rule
        self._folders[rule.id] = folder


def rule_text(rule: Rule) -> str:
    import tomli_w

    table = msgspec.to_builtins(rule, builtin_types=[date])
    del table["id"]  # the folder's name
    return tomli_w.dumps({"format": rule.format, **table})


def _rule_files(root: Path) -> list[Path]:
    if not root.is_dir():
        raise BadInput(f"{root}: not a folder of rules")
    if (root / "rule.toml").is_file():
        return [root / "rule.toml"]
    for stray in root.glob("*.toml"):
        raise BadInput(
            f"{stray}: a rule needs its own folder", f"move it to {stray.stem}/rule.toml"
        )
    return sorted(root.glob("[!.]*/rule.toml"))
