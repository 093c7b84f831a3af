"""Every failure that lockgen reports, sorted by exit code."""

from collections.abc import Sequence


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

    @classmethod
    def gathering(cls, errors: Sequence[LockgenError]) -> "BadInput":
        if len(errors) == 1:
            return cls(errors[0].message, errors[0].hint)
        lines = [f"  {e.message}" + (f"\n    hint: {e.hint}" if e.hint else "") for e in errors]
        return cls("\n".join([f"{len(errors)} problems:", *lines]))


class Inconclusive(LockgenError):
    """lockgen could not find out."""

    exit_code = 3
