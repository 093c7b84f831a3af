"""How much one run reads, over all of its files and their includes."""

from pathlib import Path

from lockgen.model.errors import LockgenError, Place
from lockgen.system.documents import read_text

# Colab's whole image is about 700 packages. Nearly all bytes of a long file are hashes.
MAX_PACKAGES = 3_000
MAX_LINES = 10_000
MAX_LINE_LENGTH = 4_000
MAX_TEXT_BYTES = 8 * 2**20


class OverLimit(LockgenError):
    """Not a `BadInput`, because reading goes on past those."""

    exit_code = 2


class InputBudget:
    def __init__(self) -> None:
        self._characters = 0
        self._lines = 0
        self._packages: set[str] = set()

    def read(self, path: Path) -> str:
        text = read_text(path, MAX_TEXT_BYTES)
        self.count_text(text, Place(path))
        return text

    def count_text(self, text: str, place: Place) -> None:
        self._characters += len(text)
        if self._characters > MAX_TEXT_BYTES:
            raise _over(f"{MAX_TEXT_BYTES // 2**20} MB", place)

    def expect_lines(self, count: int, place: Place) -> None:
        """For lines that are slow to read, before the first of them is."""
        if self._lines + count > MAX_LINES:
            raise _over(f"{MAX_LINES:,} lines", place)

    def count_line(self, line: str, place: Place) -> None:
        """`line` is without its hashes."""
        self.expect_lines(1, place)
        self._lines += 1
        if len(line) > MAX_LINE_LENGTH:
            raise _over(f"{MAX_LINE_LENGTH:,} characters in one line", place)

    def count_package(self, name: str, place: Place) -> None:
        """Each costs a request."""
        self._packages.add(name)
        if len(self._packages) > MAX_PACKAGES:
            raise _over(f"{MAX_PACKAGES:,} packages", place)


def _over(limit: str, place: Place) -> OverLimit:
    hint = "check that this is the right file, and lock each job by itself"
    return OverLimit(f"the requirements pass the limit of {limit}", hint, place=place)
