"""Kinds of error. Unlike rules they name no failing package, so they never constrain a lock."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from lockgen.model.requirements import parse_requirement
from lockgen.model.schema import Strict
from lockgen.system.documents import Document, knowledge_path

_Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z")]


class Wording(Strict, frozen=True):
    pattern: _Line
    """A regular expression."""
    source: _Line


class ErrorKind(Strict, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[a-z0-9-]+\Z")]
    reason: _Line
    wording: Annotated[tuple[Wording, ...], Meta(min_length=1)]
    """Any one of them identifies the error."""
    fixes: tuple[_Line, ...] = ()
    remedy: tuple[_Line, ...] = ()
    """Requirements that usually end it, and which repair tries first."""

    def __post_init__(self) -> None:
        if not (self.fixes or self.remedy):
            raise ValueError(f"'{self.id}' needs `fixes` or a `remedy`")
        for text in self.remedy:
            parse_requirement(text)


class _ErrorKinds(Strict, frozen=True):
    error: tuple[ErrorKind, ...]


@cache
def known_error_kinds() -> tuple[ErrorKind, ...]:
    return load_error_kinds(knowledge_path("errors.toml"))


def load_error_kinds(path: Path) -> tuple[ErrorKind, ...]:
    document = Document(path)
    errors = document.convert(document.data, _ErrorKinds).error
    ids = [error.id for error in errors]
    for error in errors:
        if ids.count(error.id) > 1:
            raise document.error(error.id, f"'{error.id}' is listed twice")
        for wording in error.wording:
            try:
                re.compile(wording.pattern)
            except re.error as fault:
                cause = f"'pattern' is not a regular expression: {fault}"
                raise document.error(wording.pattern, cause) from None
    return errors
