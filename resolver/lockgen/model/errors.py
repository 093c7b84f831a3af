"""Every failure that lockgen reports. They hold facts, which `error_text` puts into words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

if TYPE_CHECKING:
    from lockgen.model.releases import Release


class Place(msgspec.Struct, frozen=True):
    """Where the user wrote something: a line of a file, a whole file, or a flag."""

    source: str | Path
    line: int | None = None

    @property
    def order(self) -> tuple[str, int]:
        return str(self.source), self.line or 0

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else str(self.source)


class Amendment(msgspec.Struct, frozen=True):
    """A change to the command line that may lift a refusal. It is tried before it is shown."""

    purposes: tuple[str, ...]
    """Each completes "to lock ...", as `for Python 3.10` does."""
    options: Mapping[str, object]
    """By the name of the setting. A tuple adds values, a list sets them, and None drops it."""

    def then(self, other: "Amendment") -> "Amendment":
        options = dict(self.options)
        for name, value in other.options.items():
            before = options.get(name)
            if isinstance(before, tuple) and isinstance(value, tuple):
                value = tuple(dict.fromkeys(before + value))
            options[name] = value
        return Amendment(tuple(dict.fromkeys(self.purposes + other.purposes)), options)


def amendment(purpose: str, **options: object) -> Amendment:
    return Amendment((purpose,), options)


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
        amendments: Sequence[Amendment] = (),
    ) -> None:
        """`details` are further findings, and `output` is what another program printed."""
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.place = place
        self.details = details
        self.output = output
        self.amendments = amendments
        """The likeliest comes first."""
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
    amendments: Sequence[Amendment] = ()
    """Changes to what is asked for, each of which lifts this conflict alone."""
    unusable: "Sequence[Release]" = ()
    """The releases in it that the target cannot install, or would have to compile."""
    on_pythons: Mapping[str, str] = {}
    """The reason of each fault in it that only some Pythons have, under their range."""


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
