"""The functions of an old pin that its exercise was not seen to call.

An exercise only stands in for unknown code, and nobody is going to mend an old release.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from lockgen.api.distribution import Module
from lockgen.api.environment import NotRead
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.reach import Frame, Walk
from lockgen.api.report import UNREACHED
from lockgen.api.summary import Summary
from lockgen.api.values import ClassValue, FunctionValue, Instance


def judge_every_function(walk: Walk, package: str) -> None:
    """In those of its modules that have been imported."""
    for module in walk.modules_of(package):
        with suppress(NotRead):
            summary = walk.lookup.summary_of(module)
            for frame in _with_foreign_names(walk.lookup, module, summary) if summary else ():
                body = frame.function.body if frame.function else None
                for use in body.uses if body else ():
                    if (doubt := walk.doubt_of(use, {})) is not None and doubt <= 1:
                        walk.judge(use, in_context(use.path, frame.receiver), frame, UNREACHED, "")


def _with_foreign_names(lookup: Lookup, module: Module, summary: Summary) -> Iterator[Frame]:
    """The functions that may use another package, told by their text to spare the parsing."""
    own = module.distribution.modules
    tops = {name: re.split(r"[.:#]", path)[0] for name, path in summary.names.items()}
    foreign = [n for n, top in tops.items() if top not in own and lookup.environment.namesake(top)]
    mentions = re.compile(rf"\b(?:{'|'.join([*foreign, 'import'])})\b")
    for number in range(len(summary.definitions)):
        function = lookup.resolve(f"{module.name}#{number}:")
        if not isinstance(function, FunctionValue):
            continue
        owner = function.definition.owner
        # One of several ways to define a name may be the way for other releases.
        outermost = summary.names.get(function.definition.name.partition(".")[0], "")
        if "#" not in outermost:
            continue
        of = None if owner is None else lookup.resolve(f"{module.name}#{owner}:")
        receiver = Instance(of, True) if isinstance(of, ClassValue) else None
        bases = lookup.ancestors(receiver.of) if receiver else ()
        inherits = any(isinstance(b, ClassValue) and b.module.name not in own for b in bases)
        if inherits or mentions.search(function.text):
            yield Frame(module, function, receiver, ())
