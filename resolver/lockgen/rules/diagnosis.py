"""Recognising a known failure in a traceback or a cloud log."""

import re
from collections.abc import Iterable
from functools import cache

from lockgen.rules.error_kinds import ErrorKind, Wording
from lockgen.rules.rule import Rule

_ESCAPES = {"#015": "", "#012": "\n", "#011": " ", "\\n": "\n", '\\"': '"', "\\'": "'", "\r": ""}
_COLOUR = re.compile(r"(\x1b|#033|\\u001b|\\x1b|\\033|\^\[)\[[0-9;?]*[A-Za-z]")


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
    def __init__(self, text: str) -> None:
        self.text = text
        self.last_match = cache(self._last_match)

    def _last_match(self, pattern: str) -> float:
        """Where it ends, as a share of the log's length. 0 for no match."""
        ends = (found.end() for found in re.finditer(pattern, self.text))
        return max(ends, default=0) / max(len(self.text), 1)
