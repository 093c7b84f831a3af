"""Every failure that lockgen reports. They hold facts, which `error_text` puts into words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec


class Place(msgspec.Struct, frozen=True):
    """Where the user wrote something: a line of a file, a whole file, or a flag."""

    source: str | Path
    line: int | None = None

    @property
    def order(self) -> tuple[str, int]:
        return str(self.source), self.line or 0

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else str(self.source)


class LockgenError(Exception):
    exit_code: int

    def __init__(
        self,
        message: str,
        hint: str = "",
        *,
        place: Place | None = None,
        details: Sequence[str] = (),
        output: Sequence[str] = (),
    ) -> None:
        """`details` are further findings, and `output` is what another program printed."""
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.place = place
        self.details = details
        self.output = output
        self.within: Sequence[Place] = ()
        """The lines that led to `place`, such as a `-r`, outermost first."""

    def at(self, place: Place) -> Self:
        self.within = (place, *self.within)
        return self


class Refusal(LockgenError):
    """The answer is no."""

    exit_code = 1


class BadInput(LockgenError):
    """A file or option of the user's cannot be used."""

    exit_code = 2


class Inconclusive(LockgenError):
    """lockgen could not find out."""

    exit_code = 3


class FetchError(Inconclusive):
    """A URL gave no usable answer."""

    def __init__(self, url: str, message: str, hint: str = "", status: int | None = None) -> None:
        super().__init__(message, hint)
        self.url = url
        self.status = status


class BuildFailed(Refusal):
    def __init__(self, label: str, log: str) -> None:
        super().__init__(f"Failed to build `{label}`")
        self.log = log


class ExplainedConflict(msgspec.Struct, frozen=True):
    reasons: Sequence[str]
    ways_out: Sequence[str]


class Unsatisfiable(Refusal):
    def __init__(self, target: str, conflicts: Sequence[ExplainedConflict]) -> None:
        super().__init__(f"no set of versions works on {target}")
        self.conflicts = conflicts


class ErrorGroup(LockgenError):
    def __init__(self, errors: Sequence[LockgenError]) -> None:
        super().__init__(f"{len(errors)} problems:")
        self.errors = errors
        # Bad input comes first, since the rest may follow from it.
        codes = {error.exit_code for error in errors}
        kinds = (BadInput, Inconclusive, Refusal)
        self.exit_code = next(kind.exit_code for kind in kinds if kind.exit_code in codes)


def combined(errors: Sequence[LockgenError]) -> LockgenError:
    """One error that reports them all."""
    return errors[0] if len(errors) == 1 else ErrorGroup(errors)
