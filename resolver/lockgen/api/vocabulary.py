"""The names that a distribution defines, found in its text without parsing any."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec

_DEFINED = re.compile(r"def (\w++)(\(\s*+self)?")
_SIGNATURE = re.compile(r"(?s)def (\w++)(\(.*?)\)(?::| ->)")
_DECORATED = re.compile(r"(?s)\n *+@(.*?)\n *+(?:async )?(?:def|class) (\w++)")
_PARAMETER = re.compile(r"(?m)(?:^|[(,])\s*+(\*\*|\w++(?=\s*+(?:[:=,]|$)))")
_ASSIGNED = re.compile(r"\n[ \t]++(?:self\.)?+(\w++)(?:: | = )")
_STORED = re.compile(r"\.(?<!self\.)(\w++) = ")
_QUOTED = re.compile(r"[\"'](\w++)[\"']")
_PASSED = re.compile(r"[(,]\s*+(\w++)=")
_CLASS = re.compile(
    r"\n( *+)class (\w++)(?:\[.*?\])?(\([^)]*+\))?[^\s:]*+:((?:.*+\n(?=\1[ \t]|[\n#]))*+.*+)"
)


class Family(msgspec.Struct, array_like=True):
    """Of all the classes of one name."""

    bases: set[str]
    members: set[str]


class Vocabulary(msgspec.Struct, array_like=True):
    methods: set[str]
    functions: set[str]
    attributes: set[str]
    stored: set[str]
    """The attributes that are set from outside their class."""
    classes: dict[str, Family]
    keywords: dict[str, str]
    """Those that any function of this name takes, or that its decorators name. `**` is for all."""

    def takes(self, function: str, keyword: str) -> bool:
        return keyword in self.keywords.get(function, "").split()

    def may_take(self, function: str, keyword: str) -> bool:
        return self.takes(function, keyword) or self.takes(function, "**")

    def defines(self, name: str) -> bool:
        return self.has_member(name) or name in self.functions

    def has_member(self, name: str) -> bool:
        return name in self.methods or name in self.attributes

    def is_a_base(self, name: str) -> bool:
        return any(name in each.bases for each in self.classes.values())

    def is_in_a_subclass(self, base: str, member: str) -> bool:
        """A subclass may also have it from another of its bases."""
        found, known = {base}, self.classes
        while below := {n for n, each in known.items() if not found.isdisjoint(each.bases)} - found:
            found |= below
        others = self._with_bases(found) - self._with_bases({base})
        return any(member in known[name].members for name in others)

    def _with_bases(self, names: set[str]) -> set[str]:
        found = names & self.classes.keys()
        while (
            above := {b for n in found for b in self.classes[n].bases if b in self.classes} - found
        ):
            found |= above
        return found


def read_vocabulary(texts: Iterable[str], *, is_own: bool) -> Vocabulary:
    """In the user's own code a keyword or a string counts too, since it may become an attribute."""
    found = Vocabulary(set(), set(), set(), set(), {}, {})
    keywords: defaultdict[str, set[str]] = defaultdict(set)
    for text in texts:
        for name, is_a_method in _DEFINED.findall(text):
            (found.methods if is_a_method else found.functions).add(name)
        found.attributes.update(_ASSIGNED.findall(text))
        found.stored.update(_STORED.findall(text))
        if is_own:
            found.attributes.update(_PASSED.findall(text))
            found.stored.update(_QUOTED.findall(text))
        _add_classes(f"\n{text}", found.classes)
        for name, signature in _SIGNATURE.findall(text):
            keywords[name].update(_PARAMETER.findall(signature))
        for decorators, name in _DECORATED.findall(text):
            keywords[name].update(words := re.findall(r"\w+(?=[\"'=])", decorators))
            if "aliases" in decorators:
                # As matplotlib makes `get_facecolors` and `set_fc` from a table.
                found.methods.update(f"{verb}_{word}" for verb in ("get", "set") for word in words)
    found.keywords = {name: " ".join(sorted(words)) for name, words in keywords.items()}
    return found


def _add_classes(text: str, classes: dict[str, Family]) -> None:
    for _, name, bases, body in _CLASS.findall(text):
        family = classes.setdefault(name, Family(set(), set()))
        family.bases.update(re.findall(r"\w+", re.sub(r"\[.*?\]", "", bases)))
        family.members.update(_ASSIGNED.findall(body), (each for each, _ in _DEFINED.findall(body)))
        _add_classes(body, classes)
