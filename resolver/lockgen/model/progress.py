"""The seam through which work is announced. The command line decides how it looks."""


class Progress:
    def status(self, text: str) -> None:
        """What is happening now. The next status replaces it."""

    def say(self, text: str) -> None:
        """A line that stays."""

    def warn(self, text: str) -> None:
        """Something the user should know, though the work goes on."""
