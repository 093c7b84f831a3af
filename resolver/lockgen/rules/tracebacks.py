"""Reading Python's tracebacks out of a process's output or a job's log."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_HEADER = "Traceback (most recent call last)"
_DUMP_HEADER = "(most recent call first)"
_DIRECT_CAUSE = "The above exception was the direct cause of the following exception:"
_A_CHILD_FAILED = re.compile(r"(?:CalledProcess|ChildFailed)Error:")
_FRAME = re.compile(
    r'File "(?P<file>[^"\n]{1,500})", line (?P<line>\d{1,9})(?:,? in (?P<function>\S+))?'
    r"(?:\n    (?P<source>\S.*))?"
    r"|File (?P<ipython_file>[~/][^\s:]{1,500}):(?P<ipython_line>\d{1,9})"
)
_LINE_AFTER_FRAMES = re.compile(r'^  File ".*\n(?:[ \t].*\n)*(.*)', re.M)
# Straight after the frames, any name is an exception's. Elsewhere it has to look like one.
_ANY_EXCEPTION = re.compile(r"[\w.]+(?::.*)?")
_EXCEPTION = re.compile(
    r"^(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Failure|Warning|Exit|Found)\b.*"
    r"|(?<!except )\b[A-Z]\w{0,60}(?:Error|Exception): ?.*",
    re.M,
)


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    source: str
    """The line of code. Like `function`, it is empty where the traceback does not show it."""


class Traceback(NamedTuple):
    error: str
    """The line that states the exception. Empty for the stack of a crash or a hang."""
    frames: tuple[Frame, ...]
    """Outermost first. Empty for an exception that was logged without them."""


def read_tracebacks(output: str) -> list[Traceback]:
    """Every traceback in the output, each cause after the error that it led to.

    Lines may have a prefix, such as a log's timestamp or a worker's rank.
    """
    tracebacks: list[Traceback] = []
    dumped: list[Frame] = []
    for section in cause_last(output).split(_HEADER):
        text, _, dump = section.partition(_DUMP_HEADER)
        tracebacks += _read_section(text)
        tracebacks += _without_frames(dump)
        dumped += _frames(dump)
    if dumped:
        tracebacks.append(Traceback("", tuple(reversed(dumped))))
    return tracebacks


def root_cause(tracebacks: Sequence[Traceback]) -> Traceback | None:
    """The exception to blame: the last one with frames, or else the last of all."""
    stated = [each for each in tracebacks if each.error]
    candidates = [each for each in stated if each.frames] or stated
    return candidates[-1] if candidates else None


def cause_last(output: str) -> str:
    """`raise ... from` and a failed subprocess print the real error first. This puts it last."""
    parents = []
    while True:
        earlier, header, last = output.rpartition(_HEADER)
        if not (_A_CHILD_FAILED.search(last) and _HEADER in earlier):
            break
        parents.append(header + last)
        output = earlier
    preamble, header, rest = output.partition(_HEADER)
    chain = (header + rest).split(_DIRECT_CAUSE)
    return "\n".join([*parents, preamble + "\n".join(reversed(chain))])


def ending(output: str) -> str:
    """The last traceback and its cause. Warnings on the way may be about harmless faults."""
    orders = dict.fromkeys([output, cause_last(output)])
    return "\n".join(text[max(text.rfind(_HEADER), 0) :] for text in orders)


def has_stack_dump(output: str) -> bool:
    """Whether faulthandler printed the stacks, as it does on a crash or a hang."""
    return _DUMP_HEADER in output


def starts_an_exception(line: str) -> bool:
    return _EXCEPTION.match(line) is not None


def _read_section(text: str) -> list[Traceback]:
    frames = tuple(_frames(text))
    if not frames:
        return _without_frames(text)
    stated = [line for line in _LINE_AFTER_FRAMES.findall(text) if _ANY_EXCEPTION.fullmatch(line)]
    if stated:
        return [Traceback(stated[-1], frames)]
    *_, last_frame = _FRAME.finditer(text)
    found = _EXCEPTION.search(text, last_frame.end())
    return [Traceback(found[0] if found else "", frames)]


def _without_frames(text: str) -> list[Traceback]:
    return [Traceback(error, ()) for error in _EXCEPTION.findall(text)]


def _frames(text: str) -> Iterator[Frame]:
    for found in _FRAME.finditer(text):
        file = found["file"] or found["ipython_file"]
        line = int(found["line"] or found["ipython_line"])
        yield Frame(file, line, found["function"] or "", found["source"] or "")
