"""A table of another tool's settings, which knows where each of them was written."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from lockgen.model.errors import BadInput, Place
from lockgen.system.documents import Document, line_of
from lockgen.system.locations import relative

T = TypeVar("T")


class Table(msgspec.Struct, frozen=True):
    data: Mapping[str, Any]
    start: Place
    """Where `text` begins."""
    text: str = ""

    @classmethod
    def in_file(cls, path: Path, root: Path) -> Self:
        """Empty if there is no such file."""
        start = Place(relative(path, root), 1)
        if not path.is_file():
            return cls({}, start)
        document = Document(path)
        return cls(document.data, start, document.text)

    def __bool__(self) -> bool:
        return bool(self.data)

    def under(self, *keys: str) -> "Table":
        table = self
        for key in keys:
            table = Table(table.get(key, dict[str, Any]) or {}, self.start, self.text)
        # Other tables of the file may have the same keys.
        header = re.search(rf"(?m)^\[{re.escape('.'.join(keys))}\]", self.text)
        if header is None or self.start.line is None:
            return table
        line = self.start.line + self.text.count("\n", 0, header.start())
        return Table(table.data, Place(self.start.source, line), self.text[header.start() :])

    def get(self, key: str, shape: type[T]) -> T | None:
        if key not in self.data:
            return None
        try:
            return msgspec.convert(self.data[key], shape)
        except msgspec.ValidationError as error:
            raise BadInput(f"`{key}` cannot be read: {error}", place=self.place(key)) from error

    def place(self, needle: str) -> Place:
        """Of a key or a value."""
        if self.start.line is None:
            return self.start
        return Place(self.start.source, self.start.line + line_of(self.text, needle) - 1)
