"""Kinds of GPU error. Unlike rules they name no versions, so they explain and never constrain."""

import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from lockgen.model.schema import Strict
from lockgen.system.documents import Document, knowledge_path

_Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z")]


class Wording(Strict, frozen=True):
    pattern: _Line
    """A regular expression."""
    source: _Line


class GpuError(Strict, frozen=True):
    id: Annotated[str, Meta(pattern=r"^gpu-[a-z0-9-]+\Z")]
    reason: _Line
    fixes: Annotated[tuple[_Line, ...], Meta(min_length=1)]
    wording: Annotated[tuple[Wording, ...], Meta(min_length=1)]
    """Any one of them identifies the error."""


class _GpuErrors(Strict, frozen=True):
    error: tuple[GpuError, ...]


def known_gpu_errors() -> tuple[GpuError, ...]:
    return load_gpu_errors(knowledge_path("gpu-errors.toml"))


def load_gpu_errors(path: Path) -> tuple[GpuError, ...]:
    document = Document(path)
    errors = document.convert(document.data, _GpuErrors).error
    ids = [error.id for error in errors]
    for error in errors:
        if ids.count(error.id) > 1:
            raise document.error(error.id, f"'{error.id}' is listed twice")
        for wording in error.wording:
            try:
                re.compile(wording.pattern)
            except re.error as fault:
                cause = f"'pattern' is no regular expression: {fault}"
                raise document.error(wording.pattern, cause) from None
    return errors
