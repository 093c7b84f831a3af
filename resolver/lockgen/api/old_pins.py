"""What is read of an old pin beyond the calls that were followed, since nobody will mend it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lockgen.api.conditions import doubt_of
from lockgen.api.distribution import Module
from lockgen.api.environment import Environment, NotRead
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.reach import MOST_DOUBT, Frame, Walk
from lockgen.api.report import UNREACHED, Fault, Lack, Site
from lockgen.api.summary import Call, ImportTime, Use
from lockgen.api.values import UNKNOWN, ClassValue, FunctionValue, Instance, qualified_name
from lockgen.rules.standard_library import standard_members, standard_modules

_IMPORTED = re.compile(r"(?m)^[ \t]*+(?:from (\w++)[\w.]*+ import|import (\w++))")
_METHOD_CALL = re.compile(r"\.([a-z]\w*+)\(")


def judge_every_function(walk: Walk, package: str) -> list[Frame]:
    """In its modules that were imported, and in those that their functions import.

    An exercise only stands in for unknown code. The result is all of those functions.
    """
    modules, frames = walk.modules_of(package), []
    known, lookup = set(modules), walk.lookup
    for module in modules:
        with suppress(NotRead):
            frames += (functions := list(_functions(lookup, module)))
            on_import = lookup.environment.import_time(module)
            imported = list(on_import.modules) if isinstance(on_import, ImportTime) else []
            for frame in (Frame(module, None, None, ()), *_with_foreign_names(lookup, functions)):
                code = frame.function.body if frame.function else on_import
                imported += _judge(walk, frame, code.uses if code else ())
            for other in filter(None, map(module.distribution.modules.get, imported)):
                if other not in known:
                    known.add(other)
                    modules.append(other)
    return frames


def _judge(walk: Walk, frame: Frame, uses: Iterable[Use]) -> Iterator[str]:
    """Gives the names of the modules that these uses may import."""
    for use in uses:
        if (doubt := doubt_of(walk.lookup, use, {})) is None or doubt > MOST_DOUBT:
            continue
        if doubt <= 1:
            walk.judge(use, in_context(use.path, frame.receiver), frame, UNREACHED, "")
        if use.kind == "import":
            yield from (use.path.partition(":")[0], use.path.replace(":", ""))


def stray_calls(lookup: Lookup, frames: Iterable[Frame]) -> Iterator[Fault]:
    """Calls of a method that neither the pin nor a package that the module imports defines."""
    imports: dict[Module, list[str]] = {}
    for frame in frames:
        module, function = frame.module, frame.function
        assert function
        with suppress(NotRead):
            if module not in imports:
                imports[module] = _imported_packages(lookup.environment, module)
            names = set(_METHOD_CALL.findall(function.text)) - standard_members()
            for owner in (module.distribution.name, *imports[module]) if imports[module] else ():
                if names and (distribution := lookup.environment.distribution(owner)):
                    names = {n for n in names if not distribution.vocabulary.has_member(n)}
            if not (names and imports[module]) or _imports_the_absent(
                lookup.environment, function.text
            ):
                continue
            site = Site(module.distribution.name, module.name, qualified_name(function), 0, "")
            for name in sorted(names & _called_on_anything(lookup, frame)):
                for package in imports[module]:
                    use, lack = (
                        Use(f"{package}?.{name}", "stray", call=Call()),
                        Lack("stray", name, "", (package,)),
                    )
                    yield Fault(site, use, f"?.{name}", lack, UNREACHED)


def _called_on_anything(lookup: Lookup, frame: Frame) -> set[str]:
    body = frame.function.body if frame.function else None
    found = set(body.strays if body else ())
    for use in body.uses if body else ():
        path = in_context(use.path, frame.receiver)
        before, _, name = path.rpartition(".")
        is_unknown = use.call and before and lookup.resolve(path) is UNKNOWN
        if is_unknown and not use.conditions and not isinstance(lookup.resolve(before), Module):
            found.add(name)
    return found


def _imported_packages(environment: Environment, module: Module) -> list[str]:
    """The other locked packages that it imports anywhere, even behind a guard."""
    distribution, path = module.distribution, module.source
    if not path or _imports_the_absent(environment, distribution.outline(path).text):
        return []
    names = {environment.namesake(a or b) for a, b in _IMPORTED.findall(distribution.text(path))}
    return sorted(name for name in names if name and name != distribution.name)


def _imports_the_absent(environment: Environment, text: str) -> bool:
    """The objects of a package that is not locked may have any method."""
    tops = {a or b for a, b in _IMPORTED.findall(text)} - standard_modules()
    return not all(map(environment.module, sorted(tops)))


def _functions(lookup: Lookup, module: Module) -> Iterator[Frame]:
    summary = lookup.summary_of(module)
    for number in range(len(summary.definitions) if summary else 0):
        function = lookup.resolve(f"{module.name}#{number}:")
        if not isinstance(function, FunctionValue):
            continue
        # One that is defined behind a test may be there for other releases.
        tests = function.definition.conditions
        if tests is not None and doubt_of(lookup, Use("", "load", conditions=tests), {}) == 0:
            owner = function.definition.owner
            of = None if owner is None else lookup.resolve(f"{module.name}#{owner}:")
            yield Frame(
                module, function, Instance(of, True) if isinstance(of, ClassValue) else None, ()
            )


def _with_foreign_names(lookup: Lookup, frames: list[Frame]) -> Iterator[Frame]:
    """The functions that may use another package, told by their text to spare the parsing."""
    if not frames:
        return
    own, summary = frames[0].module.distribution.modules, lookup.summary_of(frames[0].module)
    names = summary.names if summary else {}
    tops = {name: re.split(r"[.:#]", path)[0] for name, path in names.items()}
    foreign = [n for n, top in tops.items() if top not in own and lookup.environment.namesake(top)]
    mentions = re.compile(rf"\b(?:{'|'.join([*foreign, 'import'])})\b")
    for frame in frames:
        bases = lookup.ancestors(frame.receiver.of) if frame.receiver else ()
        inherits = any(isinstance(b, ClassValue) and b.module.name not in own for b in bases)
        if inherits or (frame.function and mentions.search(frame.function.text)):
            yield frame
