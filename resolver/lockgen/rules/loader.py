"""Loading the rules of packs, strictly."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path

import msgspec

from lockgen.model.errors import BadInput, Place, combined
from lockgen.model.text import listed
from lockgen.packs.pack import PARTS, Pack, Packs, built_in_pack
from lockgen.rules.retired import retired_rules
from lockgen.rules.rule import Case, Rule
from lockgen.system.cache import Cache
from lockgen.system.documents import Document, subject_of
from lockgen.system.once import Once
from lockgen.targets.gpus import find_gpu
from lockgen.targets.hardware import Hardware, hardware_in

PROJECT_RULES = "lockgen-rules"
_Entry = tuple[Rule, str]
"""With its folder, from the pack's."""
_TRUSTED: Once[Path, list[_Entry]] = Once()


class RuleBook:
    """The built-in rules, then each pack's, and then the project's own."""

    def __init__(
        self,
        project: Path,
        packs: Packs = (),
        cache: Cache | None = None,
        *,
        checks_built_in: bool = False,
    ) -> None:
        """The built-in rules are trusted, since checking them takes longer than a lock."""
        self._rules: dict[str, Rule] = {}
        self._places: dict[str, tuple[Pack, str]] = {}
        self._replaced: dict[str, list[Rule]] = {}
        built_in, own = built_in_pack(), Pack(project / PROJECT_RULES)
        if checks_built_in:
            self._add(built_in, _checked_rules(built_in))
        else:
            self._add(built_in, _TRUSTED.get(built_in.folder, lambda: _trusted_rules(cache)))
        for pack in (*packs, own):
            if cache and pack.record and pack.record.commit:
                self._add(pack, _remembered(pack, cache, _checked_rules))
            else:
                self._add(pack, _checked_rules(pack))
        self._refuse_unknown_gpus(hardware_in(packs))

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
        pack, name = self._places[rule.id]
        return pack.folder / name

    def pack_of(self, rule: Rule) -> Pack:
        return self._places[rule.id][0]

    def probe(self, rule: Rule) -> Path | None:
        pack, name = self._places[rule.id]
        return pack.file(f"{name}/probe.py")

    def replaced_by(self, rule: Rule) -> Sequence[Rule]:
        """The rules of earlier packs whose place it took."""
        return self._replaced.get(rule.id, ())

    def _refuse_unknown_gpus(self, hardware: Hardware) -> None:
        for rule in self:
            for name in rule.gpu if isinstance(rule.gpu, tuple) else ():
                try:
                    find_gpu(name, hardware)
                except BadInput as error:
                    with self.pack_of(rule).reading():
                        document = Document(self.folder(rule) / "rule.toml")
                        raise document.error("gpu", error.message, error.hint) from error

    def _add(self, pack: Pack, entries: Sequence[_Entry]) -> None:
        for rule, _ in entries if self._rules else ():
            earlier = filter(None, (self._rules.pop(n, None) for n in (rule.id, *rule.replaces)))
            self._replaced[rule.id] = [e for old in earlier for e in (old, *self.replaced_by(old))]
        for rule, name in entries:
            self._rules[rule.id] = rule
            self._places[rule.id] = pack, name


def _checked_rules(pack: Pack) -> list[_Entry]:
    entries: dict[str, _Entry] = {}
    ids: dict[object, str] = {}
    errors = []
    for path in _rule_files(pack):
        try:
            with pack.reading():
                rule = _rule_in(document := Document(path))
                try:
                    rule.validate()
                except ValueError as error:
                    raise document.error(subject_of(error), str(error)) from error
                if rule.id in entries:
                    raise document.error("id", f"there is already a rule called {rule.id}")
                if (twin := ids.setdefault(substance(rule), rule.id)) != rule.id:
                    raise document.error("packages", f"this rule is a duplicate of {twin}")
            entries[rule.id] = rule, path.parent.relative_to(pack.folder).as_posix()
        except BadInput as error:
            errors.append(error)
    if errors:
        raise combined(errors)
    return list(entries.values())


def substance(rule: Rule) -> object:
    """Equal for two rules that say the same."""
    return (
        rule.case,
        rule.effect,
        rule.signature,
        rule.uses,
        rule.calls,
        rule.platforms,
        rule.gpu,
        rule.capability_below,
    )


def _rule_in(document: Document) -> Rule:
    return document.convert({"id": document.path.parent.resolve().name} | document.data, Rule)


def _trusted_rules(cache: Cache | None) -> list[_Entry]:
    def read(pack: Pack) -> list[_Entry]:
        return [(_rule_in(Document(e)), f"rules/{e.parent.name}") for e in _rule_files(pack)]

    pack = built_in_pack()
    if joined := pack.file("rules.json"):  # written when a wheel is built
        rules = msgspec.json.decode(joined.read_bytes(), type=list[Rule])
        return [(rule, f"rules/{rule.id}") for rule in rules]
    return _remembered(pack, cache, read) if cache else read(pack)


def _remembered(pack: Pack, cache: Cache, read: Callable[[Pack], list[_Entry]]) -> list[_Entry]:
    stamps = {str(path): path.stat().st_mtime_ns for path in _rule_files(pack)}
    key = repr([Rule.__struct_fields__, Case.__struct_fields__, stamps])
    entries = cache.get("rules", key, list[_Entry])
    if entries is None:
        cache.put("rules", key, entries := read(pack))
    return entries


def knowledge_day() -> date:
    """When the built-in knowledge last changed. Surveyed rules bring their own day."""
    days = [rule.reproduce.as_of for rule, _ in _trusted_rules(None) if rule.reproduce]
    return max(filter(None, [built_in_pack().manifest().updated, *days]))


def rule_text(rule: Rule) -> str:
    """The contents of a `rule.toml` for it."""
    import tomli_w

    table = msgspec.to_builtins(rule, builtin_types=[date])
    del table["id"]  # the folder's name
    return tomli_w.dumps({"format": rule.format, **table})


def _rule_files(pack: Pack) -> list[Path]:
    """A pack that holds nothing else needs no folder `rules`, and may even be one rule's folder."""
    if only := pack.file("rule.toml"):
        return [only]
    has_parts = any((pack.folder / name).exists() for name in PARTS)
    for stray in pack.files("rules/*.toml" if has_parts else "[!.]*.toml"):
        if stray.name not in ("rule.toml", "pyproject.toml"):
            with pack.reading():
                hint = f"move it to {stray.stem}/rule.toml"
                raise BadInput("a rule needs its own folder", hint, place=Place(stray))
    return [*pack.files("[!.]*/rule.toml"), *pack.files("rules/[!.]*/rule.toml")]
