"""Finding in the project's code the calls that a rule names, such as `*.resample('H')`."""

import re
from collections.abc import Iterator, Sequence, Set
from fnmatch import fnmatchcase
from itertools import product

from lockgen.api.project import Project, is_an_example
from lockgen.api.summary import Summary, Use, dotted, own_uses
from lockgen.inputs.code import mentioned_names
from lockgen.rules.scope import CallSite

_WILDCARD = re.compile(r"\w*(?:(?:\[.*?\]|[*?])\w*)+")


def find_call(project: Project, mentioned: Set[str], patterns: Sequence[str]) -> CallSite | None:
    """The first call that fits. Only files that have a pattern's words are parsed."""
    words = {each: mentioned_names(_WILDCARD.sub(" ", each)) for each in patterns}
    words = {pattern: own for pattern, own in words.items() if own <= mentioned}
    for name in sorted(project.roots, key=is_an_example) if words else ():
        module = project.distribution.modules[name]
        text = project.read(module.source) if module.source else b""
        possible = [each for each in words if all(word.encode() in text for word in words[each])]
        if module.source and possible:
            for use in _calls(project.distribution.summary(module, module.source)):
                for call, pattern in product(_spellings(use), possible):
                    if fnmatchcase(call, pattern):
                        where = f"{project.place(name, use.line)} calls {_shortened(call)}"
                        return CallSite(where, is_an_example(name))
    return None


def _calls(summary: Summary) -> Iterator[Use]:
    """Not those behind a test of what is installed, which the code was written to survive."""
    for use in (use for _, uses in own_uses(summary) for use in uses):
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
