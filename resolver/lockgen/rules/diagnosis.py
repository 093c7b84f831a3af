"""Recognising a known failure in a traceback or a cloud log."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from lockgen.rules.error_kinds import ErrorKind, Wording
from lockgen.rules.rule import Rule

_MAX_LINE = 4000
_ESCAPES = {"#015": "", "#012": "\n", "#011": " ", "\\n": "\n", '\\"': '"', "\\'": "'", "\r": ""}
_COLOUR = re.compile(r"(\x1b|#033|\\u001b|\\x1b|\\033|\^\[)\[[0-9;?]*[A-Za-z]")
# The parts of a regular expression that need not appear as they are written.
_NOT_LITERAL = re.compile(r"(?:\\.|[^\\])(?:[?*]|\{[\d,]*\})|\\\w|[.^$+?*\0]")
_SET = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
_GROUP = re.compile(r"\\.|\((?:\\.|[^()\\])*\)")


class Log:
    """A log, prepared once for any number of patterns."""

    def __init__(self, log: str) -> None:
        plain = _COLOUR.sub("", log)
        # Windows paths look like escapes, so the log is also read as it stands.
        self._texts = list(map(_Text, dict.fromkeys([_unescaped(plain), plain])))

    @property
    def text(self) -> str:
        return self._texts[0].text

    def rules(self, rules: Iterable[Rule]) -> list[Rule]:
        """The likeliest first: the most specific signature, then the one nearest the log's end."""
        ranks = {}
        for rule in rules:
            for text in self._texts if rule.signature else ():
                if all(map(text.last_match, rule.signature)):
                    # The survey gives one error to many rules, and says less about its cause.
                    is_written, end = (
                        rule.standing != "surveyed",
                        text.last_match(rule.signature[0]),
                    )
                    ranks[rule.id] = (is_written, len(rule.signature), end), rule
                    break
        return [rule for _, rule in sorted(ranks.values(), key=lambda each: each[0], reverse=True)]

    def kinds(self, errors: Iterable[ErrorKind]) -> list[tuple[ErrorKind, Wording]]:
        """Each with the wording that matched. The one nearest the log's end comes first."""
        latest = [(error, max(error.wording, key=self._position)) for error in errors]
        found = [(error, wording) for error, wording in latest if self._position(wording)]
        return sorted(found, key=lambda each: self._position(each[1]), reverse=True)

    def _position(self, wording: Wording) -> float:
        return next(filter(None, (text.last_match(wording.pattern) for text in self._texts)), 0)


def matching_rules(rules: Iterable[Rule], log: str) -> list[Rule]:
    """The rules whose signature the log shows, the likeliest first."""
    return Log(log).rules(rules)


def _unescaped(log: str) -> str:
    """Undo what log services do to text. Prefixes stay: signatures ignore them."""
    for escape, character in _ESCAPES.items():
        log = log.replace(escape, character)
    return log.replace("\xa0", " ")


class _Text:
    """A pattern runs only near the words that it needs, which a plain search finds far quicker."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.last_match = cache(self._last_match)

    @cached_property
    def _lowered(self) -> str:
        return self.text.lower()

    def _last_match(self, pattern: str) -> float:
        """Where it ends, as a share of the log's length. 0 for no match."""
        ignores_case, ends = "i" in _flags(pattern), []
        text = self._lowered if ignores_case else self.text
        for word in _required_words(pattern):
            word, end = word.lower() if ignores_case else word, len(text)
            while end > 0 and (at := text.rfind(word, 0, end)) >= 0:
                compiled = re.compile(pattern)
                found = list(compiled.finditer(text, max(at - 2 * _MAX_LINE, 0), at + _MAX_LINE))
                if found:
                    ends.append(found[-1].end() / len(text))
                    break
                end = at - _MAX_LINE
        return max(ends, default=0)


def _flags(pattern: str) -> str:
    """Read without compiling it, which few of the hundreds of patterns ever need."""
    return "".join(re.findall(r"\(\?([a-zL]+)\)", pattern))


def _required_words(pattern: str) -> list[str]:
    """For each alternative, the longest text that a match must hold. It may be empty."""
    if "x" in _flags(pattern) or re.search(r"\\[xuUN0-9]", pattern):
        return [""]

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith("\\") else "\0"

    pattern = _SET.sub(blank, pattern)
    while (outer := _GROUP.sub(blank, pattern)) != pattern:
        pattern = outer
    # An escaped character becomes one of a private range, and so loses its special meaning.
    pattern = re.sub(r"\\(\W)", lambda found: chr(0xF0000 + ord(found[1])), pattern)
    longest = (max(_NOT_LITERAL.split(each), key=len) for each in pattern.split("|"))
    return ["".join(chr(ord(c) % 0xF0000) for c in word) for word in longest]
