"""Progress on stderr, reports on stdout."""

import logging
import sys
import threading
import time
from typing import TYPE_CHECKING

import click
import msgspec

from lockgen.model.progress import Progress
from lockgen.model.secrets import redacted

if TYPE_CHECKING:
    from rich.status import Status

_QUIET_SECONDS = 0.4
_LOG_INTERVAL_SECONDS = 5


class Terminal(Progress):
    """A spinner on a terminal; in a log, a line every few seconds."""

    def __init__(self) -> None:
        self._interactive = sys.stderr.isatty()
        self._last = time.monotonic()
        self._spinner: Status | None = None

    def status(self, text: str) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        waited = time.monotonic() - self._last
        if self._interactive and (self._spinner or waited > _QUIET_SECONDS):
            self._spin(text)
        elif waited > _LOG_INTERVAL_SECONDS:
            self.say(text)

    def say(self, text: str) -> None:
        self.clear()
        click.echo(redacted(text), err=True)
        self._last = time.monotonic()

    def warn(self, text: str) -> None:
        self.say(f"note: {text}")

    def show_decisions(self) -> None:
        """For `-v`. Other libraries' logs stay off, since they may hold whole URLs."""
        logger = logging.getLogger("lockgen")
        logger.addHandler(_Decisions(self))
        logger.setLevel(logging.DEBUG)

    def clear(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None

    def _spin(self, text: str) -> None:
        from rich.console import Console
        from rich.status import Status
        from rich.text import Text

        if self._spinner is None:
            self._spinner = Status("", console=Console(stderr=True))
            self._spinner.start()
        self._spinner.update(Text(redacted(text)))


class _Decisions(logging.Handler):
    def __init__(self, terminal: Terminal) -> None:
        super().__init__()
        self._terminal = terminal

    def emit(self, record: logging.LogRecord) -> None:
        self._terminal.say(f"{record.name.split('.')[1]}: {record.getMessage()}")


def show(*lines: str) -> None:
    if terminal := click.get_current_context().find_object(Terminal):
        terminal.clear()
    for line in lines:
        click.echo(line)


def show_json(report: object) -> None:
    show(msgspec.json.format(msgspec.json.encode(report)).decode())


def show_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    show(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
