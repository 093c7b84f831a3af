"""What a failure says about itself."""

import builtins
import re
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from packaging.utils import canonicalize_name

from lockgen.model.text import one_line
from lockgen.verify.site_packages import SitePackages
from lockgen.verify.steps import STEPS, Failure

_TRACEBACK = "Traceback (most recent call last):"
_DIRECT_CAUSE = "The above exception was the direct cause of the following exception:"
_MOST_DEFINERS = 3
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_EXCEPTION = re.compile(
    r"^(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Failure|Warning|Exit|Found)\b.*", re.M
)
_AFTER_FRAMES = re.compile(r'^  File ".*\n(?:[ \t].*\n)*([\w.]+(?::.*)?)$', re.M)
_BUILD = re.compile(
    r"Failed to (?:download and build|build|download|install:?) `?([\w.]+(?:-[a-z]\w*)*)"
)
_PATH = re.compile(r"""[('"]?(?:/[\w.+@-]+){2,}/?[)'"]?""")


class Frame(NamedTuple):
    file: str
    line: int
    owner: str | None


@dataclass(frozen=True)
class Symptom:
    failure: Failure
    error: str
    """The line that states the error."""
    frames: tuple[Frame, ...] = ()
    """Outermost first, over all tracebacks in the output."""
    named: tuple[str, ...] = ()
    """Installed packages that the error names."""
    hinted: tuple[str, ...] = ()
    """Those that other messages name, or that the failing file imports."""

    @property
    def owners(self) -> list[str]:
        """Innermost first."""
        return list(dict.fromkeys(frame.owner for frame in reversed(self.frames) if frame.owner))

    @property
    def missing_modules(self) -> list[str]:
        found = re.findall(r"No module named '?([\w.]+)", self.failure.output)
        return list(dict.fromkeys(reversed(found)))

    @property
    def headline(self) -> str:
        return one_line(_PATH.sub("", self.error), 200)

    @property
    def quotable(self) -> str:
        """The error's start, up to the first thing that differs between machines."""
        return re.split(rf"{_PATH.pattern}|0x[0-9a-f]+", self.error)[0][:120].strip()

    def is_like(self, other: "Symptom") -> bool:
        return self.failure.step == other.failure.step and self._gist() == other._gist()

    def comes_after(self, other: "Symptom", moved: Set[str]) -> bool:
        """Whether the run got past the place where the other failed."""
        if self.failure.step != other.failure.step:
            return STEPS.index(self.failure.step) > STEPS.index(other.failure.step)
        if self.failure.step == "smoke train" and self._stages() != other._stages():
            return self._stages() > other._stages()
        for mine, theirs in zip(self.frames, other.frames, strict=False):
            if mine != theirs:
                return (
                    mine.file == theirs.file and mine.owner not in moved and mine.line > theirs.line
                )
        return False

    def _gist(self) -> str:
        return re.sub(r"0x[0-9a-f]+|[\d.]+", "", self.headline)[:100]

    def _stages(self) -> int:
        return len(re.findall(r"^smoke_train: running ", self.failure.output, re.M))


def read_symptom(failure: Failure, installed: SitePackages | None) -> Symptom:
    output = failure.output
    if installed is None:
        culprit = _BUILD.search(output)
        named: tuple[str, ...] = (canonicalize_name(culprit[1]),) if culprit else ()
        return Symptom(failure, culprit[0] if culprit else failure.summary, named=named)
    output = _cause_last(output)
    stated = _AFTER_FRAMES.findall(output) or _EXCEPTION.findall(output)
    stacks = "(most recent call first)" in output
    error = stated[-1] if stated and not stacks else failure.summary
    if failure.step == "install":
        error = output.partition("\n")[0]
    places = _FRAME.findall(output)
    if stacks:
        places.reverse()
    frames = tuple(
        Frame(file.rpartition("site-packages/")[2], int(line), installed.owner_of(file))
        for file, line in places
        if not file.startswith("<")
    )
    message = output[output.rfind(error) :] if error in output else error
    other_messages = "\n".join(
        line for line in output.splitlines()[-200:] if not line.startswith(" ")
    )
    for file, _ in places[-1:]:
        with suppress(OSError), open(file, errors="replace") as source:
            other_messages += " ".join(
                re.findall(r"^\s*(?:from|import) ([\w.]+)", source.read(), re.M)
            )
    callers = [frame.owner for frame in frames if frame.owner][-1:]
    named = (*_packages_in(message[:2000], installed), *_definers(error, callers, installed))
    if failure.package:
        other_messages += f" {failure.package}"
    return Symptom(
        failure, error, frames, tuple(dict.fromkeys(named)), _packages_in(other_messages, installed)
    )


def _cause_last(output: str) -> str:
    """`raise ... from` prints the real error first. Put it last, where call order has it."""
    head, mark, rest = output.partition(_TRACEBACK)
    return head + "\n".join(reversed((mark + rest).split(_DIRECT_CAUSE)))


def _definers(error: str, callers: Sequence[str], installed: SitePackages) -> list[str]:
    """A changed signature fails in the caller, so the callee's package is in no frame."""
    symbol = re.search(
        r"(\w+)(?:\.\w+)?\(\) (?:got|missing|takes)|'(\w+)' (?:object )?has no attr", error
    )
    name = symbol and (symbol[1] or symbol[2])
    if not name or name.startswith("__") or hasattr(builtins, name):
        return []
    nearby = {n for caller in callers for n in installed.dependencies(caller)} - {*callers}
    found = [each for each in sorted(nearby) if installed.defines(each, name)]
    return found if len(found) <= _MOST_DEFINERS else []


def _packages_in(text: str, installed: SitePackages) -> tuple[str, ...]:
    paths = re.findall(r"/[^\s'\"():]*site-packages/[^\s'\"():]+", text)
    found = [installed.owner_of(path) for path in paths]
    for word in re.findall(r"[A-Za-z][\w.-]*\w", _PATH.sub(" ", text)):
        name = canonicalize_name(word.partition(".")[0])
        found.append(name if name in installed.versions else installed.distribution_of(word))
    return tuple(dict.fromkeys(filter(None, found)))
