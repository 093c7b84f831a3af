"""Finding in the project's code the calls that a rule names, such as `*.resample('H')`."""

import re
from collections.abc import Iterator, Sequence, Set
from fnmatch import fnmatchcase

from lockgen.api.project import Project
from lockgen.api.summary import Function, Summary, Use, dotted

_WHOLE_WORD = re.compile(r"(?<![\w*\]\[!-])[^\W\d]\w*(?![\w*\]\[-])")


def find_call(project: Project, mentioned: Set[str], patterns: Sequence[str]) -> str | None:
    """A sentence on the first call that fits. Only files that have a pattern's words are parsed."""
    own = project.distribution
    for pattern in patterns:
        words = _WHOLE_WORD.findall(pattern)
        for name in project.roots if mentioned >= set(words) else ():
            source = (module := own.modules[name]).source
            if source and all(word.encode() in project.read(source) for word in words[-1:]):
                for use in _calls(own.summary(module, source)):
                    for call in (each for each in _spellings(use) if fnmatchcase(each, pattern)):
                        return f"{project.place(name, use.line)} calls {_shortened(call)}"
    return None


def _calls(summary: Summary) -> Iterator[Use]:
    """Not those behind a test of what is installed, which the code was written to survive."""
    bodies = (each.body for each in summary.definitions if isinstance(each, Function))
    for use in (*summary.uses, *(use for body in bodies if body for use in body.uses)):
        if use.call and not any(each.name[0] in "=<+" for each in use.conditions):
            yield use


def _spellings(use: Use) -> Iterator[str]:
    """The call with no argument, and then with each one alone."""
    assert use.call
    callee = dotted(use.path)
    yield f"{callee}()"
    yield from (f"{callee}({keyword}=)" for keyword in use.call.keywords)
    for key, value in use.call.constants:
        if key == 0 or isinstance(key, str):
            yield f"{callee}({f'{key}=' if key else ''}{value})"


def _shortened(call: str) -> str:
    """Without what the callee was got from, where that is an object."""
    return re.sub(r"^[^='\"]*[?@)\]]\.", "", call)
