"""Whether a call's arguments fit the function, also through decorators and `**kwargs`."""

import re
from typing import Literal, NamedTuple

from lockgen.api.distribution import Module
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.outline import without_long_strings
from lockgen.api.summary import CALL, SUPER, Call, Signature
from lockgen.api.values import (
    SOMETHING,
    UNKNOWN,
    ClassValue,
    Either,
    FunctionValue,
    Instance,
    Method,
    Standard,
    Vague,
    Value,
)

_TRANSPARENT = re.compile(
    r"builtins\.|abc\.|typing\.|contextlib\.|dataclasses\.|warnings\.|functools\.(?!singledispatch)"
)
_PASSES_ALL = re.compile(r"\((?:self, |cls, )?\*\w+, \*\*\w+\)(?!:| ->)")
_CHANGES_ARGUMENTS = re.compile(
    r"kw\w*(?:\[[^\]]*\] = |\.(?:pop|update|setdefault)\(| = )|\bargs(?: =| \+=|\[)"
    r"|exec\(|partial\("
)
_PASSES_BOUND = re.compile(r"\*\w+\.(?:args|kwargs|arguments)\b")
_RETURNS_IT = re.compile(r"(?s)def \w+\((\w+)\b.*return \1\n")
_READS_THE_SIGNATURE = re.compile("signature|argspec|co_varnames")
_DROPS_KEYS = re.compile(
    r"\sfor \w[^\n:]*\s+if\s|\.pop\(\w+[,)]|del \w+\[\w+\]|\w\[\w+\] for\s"
    r"|if \w+ in \S+:\s+\w+\[\w+\] = "
)
_DATACLASS = "dataclasses:.dataclass"
_WRAPPER_WITH_MORE = re.compile(r"\n +def \w+\(\s*(?!self|cls)\w[^)]*\*args")
_MOVES_ARGUMENTS = re.compile("positional|deprecat|keyword|inject")
_READS_POSITIONS = re.compile(r"\bargs(?: =| \+=|\[)|\((?:[^()]*, )?args[,)]|\.bind")
_MOST_FORWARDS = 4


class Mismatch(NamedTuple):
    kind: Literal["keyword", "unnamed", "positional", "required", "refused"]
    detail: str
    searched: tuple[Module, ...]


Fit = Mismatch | Vague
"""`SOMETHING` stands for a call that fits."""


def fit(lookup: Lookup, callee: Value, call: Call, depth: int = 0) -> Fit:
    match callee:
        case FunctionValue():
            return _of_function(lookup, callee, None, call, depth)
        case Method():
            return _of_function(lookup, callee.function, callee.receiver, call, depth)
        case ClassValue():
            return _of_class(lookup, callee, call, depth)
        case Either():
            return _best([fit(lookup, each, call, depth) for each in callee.options])
        case Instance() if callee.is_exact:
            return fit(lookup, lookup.member(callee, "__call__"), call, depth)
    return UNKNOWN


def mismatch(signature: Signature, call: Call, *, is_bound: bool) -> tuple[str, str] | None:
    """The kind and detail of the first thing that Python would refuse."""
    given = call.positional + is_bound
    by_keyword = {*signature.positional[signature.positional_only :], *signature.keyword_only}
    if not signature.takes_keywords:
        for keyword in call.keywords:
            if keyword not in by_keyword:
                return "unnamed" if keyword in signature.positional else "keyword", keyword
    if call.unpacks_args:
        return None
    if given > len(signature.positional) and not signature.takes_args:
        return "positional", str(call.positional)
    if not call.unpacks_keywords:
        for name in (*signature.positional[given:], *signature.keyword_only):
            if name not in signature.defaults and name not in call.keywords:
                return "required", name
    return None


def _of_class(lookup: Lookup, callee: ClassValue, call: Call, depth: int) -> Fit:
    fields: list[str] = []
    searched: list[Module] = []
    ancestors = lookup.ancestors(callee)
    if any(
        isinstance(each, ClassValue) and "__new__" in each.definition.members for each in ancestors
    ):
        return _of_new(lookup, callee, call)
    for each in ancestors:
        if isinstance(each, Standard) and each.name == "typing.NamedTuple":
            fields += callee.definition.fields
            break
        if not isinstance(each, ClassValue):
            return UNKNOWN
        definition = each.definition
        if definition.metaclass and not isinstance(
            lookup.within(each, definition.metaclass), Standard
        ):
            metaclass = lookup.within(each, definition.metaclass)
            if not isinstance(metaclass, ClassValue) or "__call__" in metaclass.definition.members:
                return UNKNOWN
        searched.append(each.module)
        if _DATACLASS in definition.decorators and "__init__" not in definition.members:
            fields += [*definition.fields, ""]
        elif fields:
            fields += definition.fields
        elif "__init__" in definition.members:
            found = fit(lookup, lookup.member(Instance(callee, True), "__init__"), call, depth)
            return _passed_on(lookup, each, searched, found)
        elif definition.decorators:
            return UNKNOWN
    if not fields and (callee.file[-1] == "i" or callee.definition.fields or not call.keywords):
        return UNKNOWN
    unknown = next((keyword for keyword in call.keywords if keyword not in fields), None)
    if unknown is None:
        is_by_keyword = not (call.positional or call.unpacks_keywords)
        absent = [n for n in callee.definition.required if n not in call.keywords]
        is_plain = (
            callee.definition.decorators == [_DATACLASS]
            and "init" not in callee.definition.decorator_words
        )
        if absent and is_by_keyword and is_plain:
            return Mismatch("required", absent[0], tuple(searched))
        return SOMETHING
    return _past_decorators(lookup, callee, Mismatch("keyword", unknown, tuple(searched)))


def _of_new(lookup: Lookup, callee: ClassValue, call: Call) -> Fit:
    """It may build any class. A metaclass, such as an enum's, gets the arguments before it."""
    new = lookup.member(callee, "__new__")
    if not (isinstance(new, FunctionValue) and new.body) or callee.definition.decorators:
        return UNKNOWN
    classes = (each.definition for each in lookup.ancestors(callee) if isinstance(each, ClassValue))
    if any(each.metaclass or "enum:" in " ".join(each.bases) for each in classes):
        return UNKNOWN
    found = fit(lookup, Method(new, Instance(callee, True)), call)
    return UNKNOWN if found is SOMETHING and new.body.signature.takes_args else found


def _of_function(
    lookup: Lookup, function: FunctionValue, receiver: Instance | None, call: Call, depth: int
) -> Fit:
    is_a_stub = function.file[-1] == "i"
    fits: list[Fit] = []
    for each in (lookup.overloads(function) if is_a_stub else []) or [function]:
        if (body := each.body) is None:
            return UNKNOWN
        is_the_one_run = not receiver or receiver.is_exact or each.definition.name.endswith("__")
        if body.only_refuses and is_the_one_run:
            return Mismatch("refused", "", (function.module,))
        if wrong := mismatch(body.signature, call, is_bound=receiver is not None):
            found = Mismatch(*wrong, (function.module,))  # type: ignore[arg-type]
            # A stub is often stricter than the compiled code about all but names.
            is_unsure = (is_a_stub and found.kind != "keyword") or _is_a_swig_proxy(each)
            fits.append(UNKNOWN if is_unsure else _past_decorators(lookup, each, found))
        else:
            fits.append(_forwarded(lookup, each, receiver, call, depth))
    return _best(fits)


def _is_a_swig_proxy(function: FunctionValue) -> bool:
    """Packages such as faiss and sentencepiece replace these with friendlier ones."""
    return "generated by SWIG" in function.module.distribution.text(function.file)[:200]


def _forwarded(
    lookup: Lookup, function: FunctionValue, receiver: Instance | None, call: Call, depth: int
) -> Fit:
    """The keywords that only `**kwargs` takes are judged by where they are passed on."""
    body = function.body
    assert body
    named = {*body.signature.positional, *body.signature.keyword_only}
    extra = tuple(keyword for keyword in call.keywords if keyword not in named)
    onward = [use for use in body.uses if use.call and use.call.forwards]
    if len(onward) != 1 or onward[0].doubt or onward[0].conditions or depth >= _MOST_FORWARDS:
        return UNKNOWN if extra else SOMETHING
    if not (extra or onward[0].path.endswith(f"{SUPER}.__init__")):
        return SOMETHING
    callee = lookup.resolve(in_context(onward[0].path, receiver))
    found = fit(lookup, callee, Call(0, extra, True, True), depth + 1)
    if not isinstance(found, Mismatch):
        return found if extra else SOMETHING
    if found.kind == "refused":
        return found
    text = function.text
    # Apart from the signature and that call, any mention may take the keyword out.
    others = re.sub(r"\*\*\w+|\w+\.(?:setdefault\(|(?:get|pop)\([\"']\w+[\"'])", "", text)
    name = re.search(r"\*\*(\w+)", text)
    if _mentions(text, found.detail) or not name or _mentions(others, name[1]):
        return UNKNOWN
    return _passed_on(lookup, function, [function.module], found)


def _passed_on(
    lookup: Lookup, decorated: FunctionValue | ClassValue, searched: list[Module], found: Fit
) -> Fit:
    """The fit of a call that went through something else first."""
    if not isinstance(found, Mismatch):
        return found
    return _past_decorators(
        lookup, decorated, found._replace(searched=(*searched, *found.searched))
    )


def _past_decorators(lookup: Lookup, decorated: FunctionValue | ClassValue, wrong: Mismatch) -> Fit:
    """A decorator may accept an old keyword, move arguments, or supply some of its own."""
    if wrong.kind == "keyword" and wrong.detail in decorated.definition.decorator_words:
        if _renames(decorated):
            return SOMETHING
        return wrong if "removed" in str(decorated.definition.decorators) else UNKNOWN
    for path in decorated.definition.decorators:
        decorator = lookup.within(decorated, path)
        if isinstance(decorator, Standard) and _TRANSPARENT.match(decorator.name):
            continue
        if wrong.kind == "positional" and re.search("positional|keyword", path):
            return SOMETHING
        maker = lookup.within(decorated, _maker_of(lookup, path))
        if not isinstance(maker, FunctionValue | ClassValue):
            return UNKNOWN
        if wrong.kind == "keyword":
            if _may_take(lookup, maker, wrong.detail):
                return UNKNOWN
        elif _MOVES_ARGUMENTS.search(path) or _may_rearrange(_text_of(lookup, maker), wrong):
            return UNKNOWN
    return wrong


def _may_take(lookup: Lookup, decorator: FunctionValue | ClassValue, keyword: str) -> bool:
    """A decorator has to spell the keyword out, or else drop all that the function lacks."""
    text, whole = _text_of(lookup, decorator), decorator.module.distribution.text(decorator.file)
    if isinstance(decorator, FunctionValue) and _mentions(without_long_strings(text), keyword):
        return True
    if _changes_nothing(text):
        return False
    is_named = re.search(rf"[\"']{keyword}[\"']|[\s(]{keyword}(?:=|: )", whole)
    filters = _READS_THE_SIGNATURE.search(text) and _DROPS_KEYS.search(text)
    return bool(is_named or (filters and ".bind" not in text))


def _maker_of(lookup: Lookup, path: str) -> str:
    """For a decorator that a call gave, here or in the module that it comes from, the callee."""
    module, _, name = path.rpartition(".")
    if isinstance(home := lookup.resolve(module or "?"), Module):
        summary = lookup.summary_of(home)
        path = summary.names.get(name, path) if summary else path
    return path.removesuffix(f".{CALL}")


def _may_rearrange(text: str, wrong: Mismatch) -> bool:
    """Many a decorator supplies an argument. To use up a surplus one, it has to look at them."""
    if _WRAPPER_WITH_MORE.search(text):
        return True
    if _changes_nothing(text):
        return False
    return wrong.kind != "positional" or bool(_READS_POSITIONS.search(text))


def _changes_nothing(text: str) -> bool:
    # Binding the arguments to the signature only checks them.
    calls = re.sub(r"\.bind\w*\(.*", "", text)
    is_plain = _PASSES_ALL.search(calls) or ("*args" not in text and _RETURNS_IT.search(text))
    return bool(is_plain) and not (_CHANGES_ARGUMENTS.search(text) or _PASSES_BOUND.search(text))


def _text_of(lookup: Lookup, decorator: FunctionValue | ClassValue) -> str:
    if isinstance(decorator, FunctionValue):
        return decorator.text
    classes = (each for each in lookup.ancestors(decorator) if isinstance(each, ClassValue))
    members = (lookup.within(of, path) for of in classes for path in of.definition.members.values())
    return "\n".join(each.text for each in members if isinstance(each, FunctionValue))


def _renames(decorated: FunctionValue | ClassValue) -> bool:
    return any(re.search("deprecat|renam|alias", each) for each in decorated.definition.decorators)


def _mentions(text: str, word: str) -> bool:
    return re.search(rf"\b{word}\b", text) is not None


def _best(fits: list[Fit]) -> Fit:
    return next((each for each in (SOMETHING, UNKNOWN) if each in fits), fits[0])
