"""Loading rule folders, strictly."""

import os
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import msgspec

from lockgen.model.errors import BadInput, Place, combined
from lockgen.model.text import listed
from lockgen.rules.retired import retired_rules
from lockgen.rules.rule import Case, Rule
from lockgen.system.cache import Cache
from lockgen.system.documents import Document, knowledge_path, subject_of
from lockgen.system.once import Once

PROJECT_RULES = "lockgen-rules"
_TRUSTED: Once[Path, list[Rule]] = Once()


class RuleBook:
    """The built-in rules, the project's own, and those in further folders."""

    def __init__(
        self,
        project: Path,
        folders: Iterable[str | Path] = (),
        cache: Cache | None = None,
        *,
        checks_built_in: bool = False,
    ) -> None:
        """The built-in rules are trusted, since checking them takes longer than a lock."""
        self._rules: dict[str, Rule] = {}
        self._folders: dict[str, Path] = {}
        built_in = knowledge_path("rules")
        own = [project / PROJECT_RULES] if (project / PROJECT_RULES).is_dir() else []
        roots = {root.resolve(): root for root in (built_in, *own, *map(project.joinpath, folders))}
        if not checks_built_in:
            del roots[built_in.resolve()]
            trusted = _TRUSTED.get(built_in, lambda: _trusted_rules(built_in, cache))
            self._rules = {rule.id: rule for rule in trusted}
        errors = []
        self._ids = {_substance(rule): rule.id for rule in self} if roots else {}
        for root in roots.values():
            for path in _rule_files(root):
                try:
                    self._add(Document(path))
                except BadInput as error:
                    errors.append(error)
        if errors:
            raise combined(errors)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def __getitem__(self, rule_id: str) -> Rule:
        successors = (rule for rule in self if rule_id in rule.replaces)
        if rule := self._rules.get(rule_id) or next(successors, None):
            return rule
        if derived := retired_rules().get(rule_id):
            raise BadInput(
                f"{rule_id} is no longer a rule: lockgen derives it, as {listed(derived)}"
            )
        raise BadInput(f"no rule is called {rule_id!r}", "see `lockgen rules list`")

    def folder(self, rule: Rule) -> Path:
        return self._folders.get(rule.id) or knowledge_path("rules") / rule.id

    def _add(self, document: Document) -> None:
        folder, rule = document.path.parent, _rule_in(document)
        try:
            rule.validate()
        except ValueError as error:
            raise document.error(subject_of(error), str(error)) from error
        if rule.id in self._rules:
            raise document.error(
                "id",
                f"there is already a rule called {rule.id}",
                "rename the folder; to replace a built-in rule, name that one in --ignore-rule",
            )
        if (twin := self._ids.setdefault(_substance(rule), rule.id)) != rule.id:
            raise document.error("packages", f"this rule is a duplicate of {twin}")
        self._rules[rule.id] = rule
        self._folders[rule.id] = folder


def _substance(rule: Rule) -> object:
    return (
        rule.case,
        rule.effect,
        rule.signature,
        rule.uses,
        rule.platforms,
        rule.gpu,
        rule.capability_below,
    )


def _rule_in(document: Document) -> Rule:
    return document.convert({"id": document.path.parent.resolve().name} | document.data, Rule)


def _trusted_rules(root: Path, cache: Cache | None) -> list[Rule]:
    if (joined := root.with_suffix(".json")).is_file():  # written when a wheel is built
        return msgspec.json.decode(joined.read_bytes(), type=list[Rule])
    paths = [os.path.join(root, name, "rule.toml") for name in sorted(os.listdir(root))]
    stamps = {path: os.stat(path).st_mtime_ns for path in paths if os.path.exists(path)}
    key = repr([Rule.__struct_fields__, Case.__struct_fields__, stamps])
    rules = cache.get("rules", key, list[Rule]) if cache else None
    if rules is None:
        rules = [_rule_in(Document(Path(path))) for path in stamps]
        if cache:
            cache.put("rules", key, rules)
    return rules


def rule_text(rule: Rule) -> str:
    """The contents of a `rule.toml` for it."""
    import tomli_w

    table = msgspec.to_builtins(rule, builtin_types=[date])
    del table["id"]  # the folder's name
    return tomli_w.dumps({"format": rule.format, **table})


def _rule_files(root: Path) -> list[Path]:
    if not root.is_dir():
        raise BadInput("not a folder of rules", place=Place(root))
    if (root / "rule.toml").is_file():
        return [root / "rule.toml"]
    for stray in root.glob("*.toml"):
        raise BadInput(
            "a rule needs its own folder", f"move it to {stray.stem}/rule.toml", place=Place(stray)
        )
    return sorted(root.glob("[!.]*/rule.toml"))
