"""Reading a failure beside the environment that it happened in, to find the packages involved."""

import ast
import builtins
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from lockgen.repair.symptoms import PATH, Call, Symptom
from lockgen.rules.tracebacks import (
    Frame,
    Traceback,
    cause_last,
    has_stack_dump,
    read_tracebacks,
    root_cause,
)
from lockgen.system.python_source import parse_python
from lockgen.verify.locked_python import Failure
from lockgen.verify.site_packages import SitePackages

_MOST_DEFINERS = 3
_MOST_FILES = 12
_INSTALL = re.compile(
    r"Failed to (?:download and build|build|download|install:?) `?([\w.]+(?:-[a-z]\w*)*)"
)


def read_symptom(failure: Failure, installed: SitePackages | None) -> Symptom:
    """The error of a failed step, and the packages it leads to. With no environment, uv failed."""
    tracebacks = read_tracebacks(failure.output)
    if installed is None:
        return _failed_install(failure, root_cause(tracebacks))
    output = cause_last(failure.output)
    error = _error(failure, output, root_cause(tracebacks))
    printed = [frame for traceback in tracebacks for frame in traceback.frames]
    frames = [frame for frame in printed if not frame.file.startswith("<")]
    calls = tuple(
        Call(frame.file.rpartition("site-packages/")[2], frame.line, installed.owner_of(frame.file))
        for frame in frames
    )
    callers = [call.owner for call in calls if call.owner]
    named = [
        *_packages_in(_message(error, output), installed),
        *_definers(error, callers[-1:], installed),
    ]
    failing_file = printed[-1].file if printed else ""
    messages = [line for line in output.splitlines()[-200:] if not line.startswith(" ")]
    hints = " ".join([*messages, _imports_of(failing_file), failure.package])
    return Symptom(
        failure,
        error,
        calls,
        named=tuple(dict.fromkeys(named)),
        hinted=_packages_in(hints, installed),
        imported=_imported_by_owner(printed[-_MOST_FILES:], installed),
        start=_start_of_script(frames),
        unimported=_unimported(error, failing_file),
    )


def _failed_install(failure: Failure, cause: Traceback | None) -> Symptom:
    culprit = _INSTALL.search(failure.output)
    if culprit is None:
        return Symptom(failure, failure.summary)
    error = culprit[0].replace("`", "")
    if cause:
        error += f": {cause.error}"
    return Symptom(failure, error, named=(canonicalize_name(culprit[1]),))


def _error(failure: Failure, output: str, cause: Traceback | None) -> str:
    if failure.step == "install":
        return output.partition("\n")[0]
    if cause is None or has_stack_dump(output):
        return failure.summary
    error = cause.error
    if not cause.frames and f"\n{error}" not in f"\n{output}":
        # A warning only mentioned it.
        return failure.summary
    sources = [frame.source for frame in cause.frames if frame.source]
    if error.isidentifier() and sources:
        # One bare `assert` is not like another.
        return f"{error}: {sources[-1]}"
    if error.rstrip().endswith(":"):
        # The message starts on a later line.
        paragraph = output.rpartition(error)[2].partition("\n\n")[0]
        return " ".join([error.strip(), *paragraph.split()])
    return error


def _message(error: str, output: str) -> str:
    """The error with the lines that follow it."""
    start = error if error in output else error.partition(" ")[0]
    message = output[output.rfind(start) :] if start in output else error
    # A message may go on to show an example, whose imports are no suspects.
    return re.sub(r"(?m)^ +(?:from|import) .*", "", message)[:2000]


def _start_of_script(frames: Sequence[Frame]) -> int:
    for position, frame in enumerate(frames):
        if frame.function == "<module>" and "/lib/python" not in frame.file:
            return position
    return 0


def _imports_of(file: str) -> str:
    """The modules that a file imports, as words. Empty if it cannot be read."""
    try:
        source = Path(file).read_text(errors="replace")
    except OSError:
        return ""
    return " ".join(re.findall(r"^\s*(?:from|import) ([\w.]+)", source, re.M))


def _imported_by_owner(frames: Sequence[Frame], installed: SitePackages) -> dict[str, set[str]]:
    imported: dict[str, set[str]] = {}
    for file in {frame.file for frame in frames}:
        if owner := installed.owner_of(file):
            imported.setdefault(owner, set()).update(_packages_in(_imports_of(file), installed))
    return imported


def _unimported(error: str, file: str) -> tuple[str, ...]:
    """An optional dependency is imported under an `if`, and then used as if it were there."""
    undefined = re.match(r"NameError: name '(\w+)' is not defined", error)
    if undefined is None:
        return ()
    modules = []
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(parse_python(Path(file).read_bytes())):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names if _binds(alias, undefined[1])]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules += [node.module for alias in node.names if _binds(alias, undefined[1])]
    return tuple(modules)


def _binds(alias: ast.alias, name: str) -> bool:
    return name == (alias.asname or alias.name.partition(".")[0])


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
    for word in re.findall(r"[A-Za-z][\w.-]*\w", PATH.sub(" ", text)):
        name = canonicalize_name(word.partition(".")[0])
        found.append(name if name in installed.versions else installed.distribution_of(word))
    return tuple(dict.fromkeys(filter(None, found)))
