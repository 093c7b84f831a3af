"""The project's calls on objects of unknown type that no package which it imports can answer."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lockgen.api.distribution import Distribution
from lockgen.api.environment import Environment, NotRead
from lockgen.api.own_code import OwnCode
from lockgen.api.report import Fault, Lack, Site
from lockgen.api.summary import Call, Use
from lockgen.rules.standard_library import standard_members

# These take no keywords in Python itself, so `frame.append(row, ignore_index=True)` is no list's.
_WITHOUT_KEYWORDS = ("append", "insert", "pop")


def own_strays(environment: Environment, code: OwnCode) -> Iterator[Fault]:
    everywhere = {name: 0 for frame, _ in code.strays for name in code.imports[frame.module.name]}
    packages = {name: found for name in everywhere if (found := environment.distribution(name))}
    known = [environment.project.distribution, *packages.values()]
    with suppress(NotRead):
        for frame, use in code.strays:
            site = Site("", frame.module.name, "", use.line, "")
            name = use.path.rpartition(".")[2]
            imported = [packages[each] for each in code.imports[site.module] if each in packages]
            for package, keyword in _lacking(name, use.call or Call(), imported, known):
                call = Call(keywords=(keyword,)) if keyword else None
                stray = Use(f"{package}?.{name}", "stray", 0, call)
                yield Fault(site, stray, use.path, Lack("stray", name, keyword, (package,)), 0)


def _lacking(
    name: str, call: Call, imported: Sequence[Distribution], known: Sequence[Distribution]
) -> Iterator[tuple[str, str]]:
    """Each package that may once have had the method, or else with a keyword that it lacks."""
    is_standard = name in standard_members()
    if not imported or name[0] == "_" or (is_standard and name not in _WITHOUT_KEYWORDS):
        return
    if not (is_standard or any(each.vocabulary.defines(name) for each in known)):
        yield from ((each.name, "") for each in imported)
    for keyword in call.keywords:
        if not any(each.vocabulary.may_take(name, keyword) for each in known):
            yield from ((e.name, keyword) for e in imported if name in e.vocabulary.methods)
