"""One finding of the link check."""

from dataclasses import dataclass

from lockgen.model.text import one_line

_MOST_DETAILS = 4


@dataclass(frozen=True)
class LinkFault:
    summary: str
    """It starts with a locked package and names no file: repair compares trials by this line."""
    details: tuple[str, ...]
    """In the dynamic loader's words where it has any, so that rules' signatures match."""
    doubt: str | None
    """Why it may do no harm."""

    @property
    def fatal(self) -> bool:
        return self.doubt is None

    @property
    def warning(self) -> str:
        example = f" ({one_line(self.details[0], 160)})" if self.details else ""
        return f"{self.summary}{example}; {self.doubt}"

    def __str__(self) -> str:
        lines = [one_line(line) for line in self.details[:_MOST_DETAILS]]
        if more := self.details[_MOST_DETAILS:]:
            lines.append(f"and {len(more)} more")
        return "\n  ".join([self.summary, *lines])
