"""What a failure says about itself."""

import ast
import builtins
import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.utils import canonicalize_name

from lockgen.model.text import one_line
from lockgen.system.python_source import parse_python
from lockgen.verify.locked_python import STEPS, Failure
from lockgen.verify.site_packages import SitePackages

_TRACEBACK = "Traceback (most recent call last):"
_DIRECT_CAUSE = "The above exception was the direct cause of the following exception:"
_A_CHILD_FAILED = re.compile(r"^[\w.]*(?:CalledProcess|ChildFailed)Error:", re.M)
_MOST_DEFINERS = 3
_MOST_FILES = 12
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_EXCEPTION = re.compile(
    r"^(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Failure|Warning|Exit|Found)\b.*", re.M
)
_AFTER_FRAMES = re.compile(r'^  File ".*\n(?:[ \t].*\n)*([\w.]+(?::.*)?)$', re.M)
_SOURCE_LINE = re.compile(r'^  File ".*\n    (\S.*)', re.M)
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
    imported: Mapping[str, Set[str]] = field(default_factory=dict)
    """For each owner, the packages that its files in the traceback import."""
    start: int = 0
    """Where in `frames` the traceback of the script itself begins."""
    unimported: tuple[str, ...] = ()
    """The modules from which the failing file meant to import a name that is not defined."""

    @property
    def owners(self) -> list[str]:
        """Innermost first."""
        return list(dict.fromkeys(frame.owner for frame in reversed(self.frames) if frame.owner))

    @property
    def missing_modules(self) -> list[str]:
        found = re.findall(r"No module named '?([\w.]+)", self.failure.output)
        return list(dict.fromkeys([*self.unimported, *reversed(found)]))

    @property
    def ending(self) -> str:
        """The last traceback and its cause. Warnings on the way may be about harmless faults."""
        outputs = dict.fromkeys([self.failure.output, _cause_last(self.failure.output)])
        return "\n".join(each[max(each.rfind(_TRACEBACK), 0) :] for each in outputs)

    @property
    def headline(self) -> str:
        return one_line(_PATH.sub("", self.error), 200)

    @property
    def signature(self) -> tuple[str, ...]:
        """The error's start, up to the first thing that differs between machines."""
        output = self.failure.output
        texts = (self.error, self.error.partition(": ")[2])
        quotes = (
            re.split(rf"{_PATH.pattern}|0x[0-9a-f]+", text)[0][:120].strip() for text in texts
        )
        quote = next((each for each in quotes if " " in each and each in output), None)
        return (re.escape(quote).replace("\\ ", " "),) if quote else ()

    @property
    def gist(self) -> str:
        return gist_of(self.headline)

    def is_like(self, other: "Symptom") -> bool:
        """Releases reword an error, so the same package failing the same call counts too."""
        if self.failure.step != other.failure.step:
            return False
        is_same_call = self._call() and self._call() == other._call()
        return self.gist == other.gist or bool(is_same_call)

    def comes_after(self, other: "Symptom", moved: Set[str]) -> bool:
        """Whether the run got past the place where the other failed."""
        if self.failure.step != other.failure.step:
            return STEPS.index(self.failure.step) > STEPS.index(other.failure.step)
        if self.failure.step == "smoke train" and self._stages() != other._stages():
            return self._stages() > other._stages()
        # A server's thread or a caught error can print a traceback before the script's own.
        for mine, theirs in zip(
            self.frames[self.start :], other.frames[other.start :], strict=False
        ):
            if mine != theirs:
                return (
                    mine.file == theirs.file and mine.owner not in moved and mine.line > theirs.line
                )
        return False

    def _call(self) -> tuple[str, Frame] | None:
        """The package that refuses a name or an argument, and the line that asked it."""
        refuser = next(iter(self.named or self.owners), None)
        callers = [frame for frame in self.frames if frame.owner != refuser]
        is_refusal = self.error.startswith(("AttributeError", "ImportError", "TypeError"))
        return (refuser, callers[-1]) if refuser and callers and is_refusal else None

    def _stages(self) -> int:
        return len(re.findall(r"^smoke_train: running ", self.failure.output, re.M))


def gist_of(error: str) -> str:
    """Without what differs between releases."""
    return re.sub(r"0x[0-9a-f]+|[\d.]+", "", error)[:100]


def read_symptom(failure: Failure, installed: SitePackages | None) -> Symptom:
    output = failure.output
    if installed is None:
        culprit = _BUILD.search(output)
        named: tuple[str, ...] = (canonicalize_name(culprit[1]),) if culprit else ()
        cause = _EXCEPTION.findall(re.sub(r"(?m)^\W+", "", output))[-1:]
        error = ": ".join([culprit[0].replace("`", ""), *cause]) if culprit else failure.summary
        return Symptom(failure, error, named=named)
    output = _cause_last(output)
    stated = _AFTER_FRAMES.findall(output) or _EXCEPTION.findall(output)
    stacks = "(most recent call first)" in output
    error = stated[-1] if stated and not stacks else failure.summary
    if error.isidentifier() and (lines := _SOURCE_LINE.findall(output)):
        # One bare `assert` is not like another.
        error = f"{error}: {lines[-1]}"
    elif error.rstrip().endswith(":"):
        # The message starts on a later line.
        error = " ".join([error.strip(), *output.rpartition(error)[2].split("\n\n")[0].split()])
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
    start = error if error in output else error.partition(" ")[0]
    message = output[output.rfind(start) :] if start in output else error
    # A message may go on to show an example, whose imports are no suspects.
    message = re.sub(r"(?m)^ +(?:from|import) .*", "", message)
    other_messages = "\n".join(
        line for line in output.splitlines()[-200:] if not line.startswith(" ")
    )
    imported: dict[str, set[str]] = {}
    for file in dict(places[-_MOST_FILES:]):
        with suppress(OSError), open(file, errors="replace") as source:
            modules = re.findall(r"^\s*(?:from|import) ([\w.]+)", source.read(), re.M)
            other_messages += f" {' '.join(modules)}" if file == places[-1][0] else ""
            if owner := installed.owner_of(file):
                imported.setdefault(owner, set()).update(_packages_in(" ".join(modules), installed))
    callers = [frame.owner for frame in frames if frame.owner][-1:]
    named = (*_packages_in(message[:2000], installed), *_definers(error, callers, installed))
    if failure.package:
        other_messages += f" {failure.package}"
    scripts = re.findall(r'File "([^"\n]+)", line (\d+), in <module>', output)
    outermost = [
        Frame(file, int(line), None) for file, line in scripts if "/lib/python" not in file
    ]
    entry = next((frames.index(each) for each in outermost if each in frames), 0)
    hinted = _packages_in(other_messages, installed)
    unimported = _unimported(error, places[-1][0]) if places else ()
    return Symptom(
        failure, error, frames, tuple(dict.fromkeys(named)), hinted, imported, entry, unimported
    )


def _unimported(error: str, file: str) -> tuple[str, ...]:
    """An optional dependency is imported under an `if`, and then used as if it were there."""
    undefined = re.match(r"NameError: name '(\w+)' is not defined", error)
    with suppress(OSError, SyntaxError, ValueError), open(file, "rb") as source:
        return tuple(
            (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            for node in (ast.walk(parse_python(source.read())) if undefined else ())
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
            for alias in node.names
            if undefined and undefined[1] == (alias.asname or alias.name.partition(".")[0])
        )
    return ()


def _cause_last(output: str) -> str:
    """`raise ... from` and a failed subprocess print the real error first. This puts it last."""
    earlier, mark, last = output.rpartition(_TRACEBACK)
    if _A_CHILD_FAILED.search(last) and _TRACEBACK in earlier:
        return f"{mark}{last}\n{_cause_last(earlier)}"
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
