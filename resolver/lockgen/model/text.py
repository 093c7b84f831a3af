"""Making other people's text safe and short enough to show."""

import re
from collections.abc import Iterable

_USERINFO = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]{0,20}://)(?P<user>[^/\s]*)@", re.IGNORECASE)
_PLACEHOLDERS = re.compile(r"([\w.-]+:)?\$\{\w+\}(:(\$\{\w+\})?)?")


def without_credentials(text: str) -> str:
    """Drop user and password from URLs. `${TOKEN}` and ssh's user name are no secrets, and stay."""

    def strip(url: re.Match[str]) -> str:
        ssh_user = "ssh" in url["scheme"] and ":" not in url["user"]
        return url[0] if ssh_user or _PLACEHOLDERS.fullmatch(url["user"]) else url["scheme"]

    return _USERINFO.sub(strip, text) if "@" in text else text


def one_line(text: str, limit: int = 300) -> str:
    words = "".join(c if c.isprintable() else " " for c in text[: limit * 4]).split()
    line = " ".join(words)
    return line if len(line) <= limit else line[: limit - 3] + "..."


def listed(items: Iterable[str], last: str = "and") -> str:
    *head, tail = list(items) or [""]
    return f"{', '.join(head)} {last} {tail}" if head else tail


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
