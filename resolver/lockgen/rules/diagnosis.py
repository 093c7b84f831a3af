"""Recognising a known failure in a traceback or a cloud log."""

import re
from collections.abc import Iterable

from lockgen.rules.rule import Rule

_MAX_LINE = 4000
_ESCAPES = {"#015": "", "#012": "\n", "#011": " ", "\\n": "\n", '\\"': '"', "\\'": "'", "\r": ""}
_COLOUR = re.compile(r"(\x1b|#033|\\u001b|\\x1b|\\033|\^\[)\[[0-9;?]*[A-Za-z]")


def readable(log: str) -> str:
    """Undo what terminals and log services do to text. Prefixes stay: signatures ignore them."""
    log = _COLOUR.sub("", log)
    log = re.sub("|".join(map(re.escape, _ESCAPES)), lambda found: _ESCAPES[found[0]], log)
    return "\n".join(line[:_MAX_LINE] for line in log.replace("\xa0", " ").split("\n"))


def matching_rules(rules: Iterable[Rule], log: str) -> list[Rule]:
    """The likeliest first: the most specific signature, then the one nearest the log's end."""
    # Windows paths look like escapes, so the log is also read as it stands.
    texts = readable(log), _COLOUR.sub("", log)
    ranks = {}
    for rule in rules:
        for text in texts if rule.signature else ():
            found = [list(re.finditer(pattern, text)) for pattern in rule.signature]
            if all(found):
                ranks[rule.id] = (len(found), found[0][-1].end() / len(text)), rule
                break
    return [rule for _, rule in sorted(ranks.values(), key=lambda each: each[0], reverse=True)]
