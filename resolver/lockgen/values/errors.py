"""Every failure that lockgen reports, sorted by exit code."""

from collections.abc import Sequence

_MOST_SHOWN = 200


class LockgenError(Exception):
    exit_code: int

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Refusal(LockgenError):
    """The answer is no."""

    exit_code = 1


class BadInput(LockgenError):
    """A file or option of the user's cannot be used."""

    exit_code = 2


class Inconclusive(LockgenError):
    """lockgen could not find out."""

    exit_code = 3


def together(errors: Sequence[LockgenError]) -> LockgenError:
    """One error for many. Bad input sets the exit code, since the rest may follow from it."""
    if len(errors) == 1:
        return errors[0]
    kind = next(
        k for k in (BadInput, Inconclusive, Refusal) if any(isinstance(e, k) for e in errors)
    )
    lines = [f"{len(errors)} problems:"]
    for error in errors[:_MOST_SHOWN]:
        lines += [f"  {line}" for line in error.message.splitlines()]
        lines += [f"    hint: {error.hint}"] if error.hint else []
    return kind("\n".join(lines + (["  ..."] if errors[_MOST_SHOWN:] else [])))
