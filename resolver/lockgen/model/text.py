"""Making other people's text safe and short enough to show."""

from collections.abc import Iterable


def one_line(text: str, limit: int = 300) -> str:
    """The text with no control character or line break, cut to `limit` characters."""
    words = "".join(c if c.isprintable() else " " for c in text[: limit * 4]).split()
    line = " ".join(words)
    return line if len(line) <= limit else line[: limit - 3] + "..."


def listed(items: Iterable[str], last: str = "and") -> str:
    """The items as in a sentence, such as `a, b and c`."""
    *head, tail = list(items) or [""]
    return f"{', '.join(head)} {last} {tail}" if head else tail


def some_of(items: Iterable[str], most: int = 8) -> str:
    """Like `listed`, but a long list ends in a count, such as `a, b and 5 more`."""
    items = list(items)
    if len(items) > most + 1:
        items[most:] = [f"{len(items) - most} more"]
    return listed(items)


def counted(number: int, noun: str) -> str:
    """Such as `1 package` or `2 packages`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
