"""The members that the project uses on objects of unknown type, and that no package defines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lockgen.api.distribution import Distribution, Module
from lockgen.api.doubts import doubt_about_member
from lockgen.api.environment import NotRead
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.own_code import OwnCode
from lockgen.api.report import Fault, Lack, Site
from lockgen.api.summary import CALL, Call, Use
from lockgen.api.values import UNKNOWN, Missing, Standard, Value, module_of
from lockgen.api.verdicts import verdict
from lockgen.rules.standard_library import standard_members

# These take no keywords in Python itself, so `frame.append(row, ignore_index=True)` is no list's.
_WITHOUT_KEYWORDS = ("append", "insert", "pop")
_NAMED_STEP = re.compile(r"\.(\w+)(?![\w.]*:)")


def own_strays(lookup: Lookup, code: OwnCode) -> Iterator[Fault]:
    environment = lookup.environment
    everywhere = {name: 0 for frame, _ in code.strays for name in code.imports[frame.module.name]}
    packages = {name: found for name in everywhere if (found := environment.distribution(name))}
    own = environment.project.distribution
    with suppress(NotRead):
        for frame, use in code.strays:
            site, path = Site("", frame.module.name, "", use.line, ""), use.path
            imported = [packages[each] for each in code.imports[site.module] if each in packages]
            for name, call, origin in _unsettled(lookup, in_context(path, frame.receiver), use):
                # Options and columns are read as attributes too, so a read needs a known origin.
                if call is None and name in own.vocabulary.stored:
                    continue
                owners = [*dict.fromkeys([*origin, *(imported if call else ())])]
                known = [own, *origin, *packages.values()]
                for package, keyword in _lacking(name, call or Call(), owners, known):
                    named = call and Call(keywords=(keyword,) if keyword else ())
                    stray = Use(f"{package}?.{name}", "stray", 0, named)
                    yield Fault(site, stray, path, Lack("stray", name, keyword, (package,)), 0)


def _unsettled(
    lookup: Lookup, path: str, use: Use
) -> Iterator[tuple[str, Call | None, list[Distribution]]]:
    """The members along the path that lookup cannot judge, with the package that gave the object.

    A call earlier in the path is left out, since it is a use of its own.
    """
    origin: list[Distribution] = []
    for step in _NAMED_STEP.finditer(path):
        before, here = lookup.resolve(path[: step.start()]), path[: step.end()]
        value, call = lookup.resolve(here), use.call if here == path else None
        if isinstance(before, Missing | Standard):
            return
        if home := module_of(before):
            origin = [home.distribution] if home.distribution.name else []
        if isinstance(before, Module) or path.startswith(f"{here}.{CALL}"):
            continue
        if value is UNKNOWN or (call is None and _may_only_be_set(lookup, value, here)):
            yield step[1], call, origin


def _may_only_be_set(lookup: Lookup, value: Value, path: str) -> bool:
    """Its class can be given any attribute, as by `set_params`, and shows no other way to it."""
    if not (isinstance(value, Missing) and value.receiver):
        return False
    is_in_doubt = verdict(lookup, Use(path, "load"), "") is UNKNOWN
    return is_in_doubt and not doubt_about_member(lookup, value, is_called=True)


def _lacking(
    name: str, call: Call, owners: Sequence[Distribution], known: Sequence[Distribution]
) -> Iterator[tuple[str, str]]:
    """Each package that may once have had the member, or else with a keyword that it lacks."""
    is_standard = name in standard_members()
    if not owners or name[0] == "_" or (is_standard and name not in _WITHOUT_KEYWORDS):
        return
    if not (is_standard or any(each.vocabulary.defines(name) for each in known)):
        yield from ((each.name, "") for each in owners)
    for keyword in call.keywords:
        if not any(each.vocabulary.may_take(name, keyword) for each in known):
            yield from ((e.name, keyword) for e in owners if name in e.vocabulary.methods)
