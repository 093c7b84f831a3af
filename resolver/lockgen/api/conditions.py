"""Deciding the tests that lead to a use, by a call's constant arguments and by the lock."""

from collections.abc import Mapping

from lockgen.api.lookup import Lookup
from lockgen.api.report import Lack
from lockgen.api.summary import NOT_CONSTANT, Body, Call, Use
from lockgen.api.values import UNKNOWN, Missing
from lockgen.api.verdicts import verdict
from lockgen.rules.standard_library import lack_in_python, standard_modules

_Constants = Mapping[str, str]


def doubt_of(lookup: Lookup, use: Use, constants: _Constants) -> int | None:
    """None where a condition rules the use out."""
    doubt = use.doubt
    for each in use.conditions:
        sign, subject = each.name[0], each.name[1:]
        if sign == "=":
            holds = lookup.environment.has_version(subject, *each.values)
        elif sign == "<":
            holds = _is_importable(lookup, subject)
        elif sign == "+":
            holds = repr(bool(lookup.environment.namesake(subject))) in each.values
        elif value := constants.get(each.name, "False" if each.name == "__main__" else None):
            holds = value in each.values
        else:
            holds, doubt = each.is_among, doubt + each.doubt
        if holds != each.is_among:
            return None
    return doubt


def _is_importable(lookup: Lookup, path: str) -> bool | None:
    """None where that cannot be told."""
    top = path.partition(":")[0].partition(".")[0]
    if top in standard_modules():
        is_lacking = lack_in_python(path, lookup.environment.python)
        return False if is_lacking and not lookup.environment.module(top) else None
    if not isinstance(value := lookup.resolve(path), Missing):
        return None if value is UNKNOWN else True
    if value.searched and not isinstance(verdict(lookup, Use(path, "import"), ""), Lack):
        return None
    return False


def constant_arguments(
    body: Body, call: Call | None, outer: _Constants, is_bound: bool
) -> tuple[tuple[str, str], ...]:
    """The constants that the call gives to those parameters which the function tests or passes."""
    if call is None or not body.tested:
        return ()
    positional = body.signature.positional[is_bound:]
    given = {*positional[: call.positional], *call.keywords}
    values = {} if call.unpacks_args or call.unpacks_keywords else dict(body.signature.defaults)
    values = {name: value for name, value in values.items() if name not in given}
    for key, value in call.constants:
        name = key if isinstance(key, str) else "".join(positional[key : key + 1])
        values[name] = outer.get(value[1:], NOT_CONSTANT) if value[0] == "$" else value
    return tuple((n, values[n]) for n in body.tested if values.get(n, NOT_CONSTANT) != NOT_CONSTANT)
