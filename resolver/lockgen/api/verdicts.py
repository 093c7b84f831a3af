"""Whether one use is found, missing or unknown in an environment."""

from collections.abc import Iterator

from msgspec.structs import replace

from lockgen.api.calls import Mismatch, fit, mismatch
from lockgen.api.distribution import Module
from lockgen.api.doubts import doubt_about_member, doubt_about_name, may_be_elsewhere, text_of
from lockgen.api.environment import NotRead
from lockgen.api.lookup import Lookup
from lockgen.api.python_changes import lack_of_dataclass, lack_of_python
from lockgen.api.report import Lack
from lockgen.api.summary import CALL, OWN, SELF, Call, Use, dotted
from lockgen.api.tensorflow_names import as_written, lack_at_the_top, real_path
from lockgen.api.values import (
    SOMETHING,
    UNKNOWN,
    ClassValue,
    FunctionValue,
    Instance,
    Method,
    Missing,
    Standard,
    Vague,
    Value,
    qualified_name,
)

Verdict = Lack | Vague
"""`SOMETHING` stands for a use that is found."""


def verdict(lookup: Lookup, use: Use, user: str, *, is_thorough: bool = True) -> Verdict:
    """`user` is the package that makes the use. What it takes from itself is not judged.

    Unless it `is_thorough`, a member may be called missing that only a subclass has.
    """
    try:
        if use.kind == "override":
            return _of_override(lookup, use.path, user)
        if use.kind == "stray":
            return _of_stray(lookup, use)
        value = lookup.resolve(use.path)
        if not user and _is_left_to_tensorflow(lookup, use.path, value):
            return _in_tensorflow(lookup, use, is_thorough)
        if use.kind == "fields":
            return lack_of_dataclass(lookup, value) or UNKNOWN
        if isinstance(value, Standard) and (lack := lack_of_python(lookup.environment, use.path)):
            return lack
        if use.kind == "store":
            return _of_store(lookup, use.path, value)
        if isinstance(value, Missing):
            return _of_missing(lookup, value, use, user, is_thorough)
        if isinstance(value, Standard) and value.is_made:
            # A name that is bound to such an object exists, but nothing is known of its members.
            is_bound = value.name.rpartition(".")[2] != use.path.rpartition(".")[2]
            return SOMETHING if is_bound and use.call is None else UNKNOWN
        if value is UNKNOWN or use.call is None:
            return UNKNOWN if value is UNKNOWN else SOMETHING
        if not _may_be_foreign(lookup, value, use.call, user):
            return UNKNOWN
        found = fit(lookup, value, use.call)
    except NotRead:
        return UNKNOWN
    if not isinstance(found, Mismatch):
        return found
    packages = _others(found.searched, user)
    return Lack(found.kind, _name(use.path, value), found.detail, packages) if packages else UNKNOWN


def _is_left_to_tensorflow(lookup: Lookup, path: str, value: Value) -> bool:
    if isinstance(value, Missing):
        return real_path(lookup.environment, path) is not None
    return value is UNKNOWN and path.startswith("tensorflow")


def _in_tensorflow(lookup: Lookup, use: Use, is_thorough: bool) -> Verdict:
    if lack := lack_at_the_top(lookup.environment, use.path):
        return lack
    if (path := real_path(lookup.environment, use.path)) is None:
        return UNKNOWN
    found = verdict(lookup, replace(use, path=path), "", is_thorough=is_thorough)
    return replace(found, subject=as_written(found.subject)) if isinstance(found, Lack) else found


def _may_be_foreign(lookup: Lookup, callee: Value, call: Call, user: str) -> bool:
    """Its own method can still pass keywords on to another package's."""
    if isinstance(callee, ClassValue):
        classes = (each for each in lookup.ancestors(callee) if isinstance(each, ClassValue))
        return any(each.module.distribution.name != user for each in classes)
    function = callee.function if isinstance(callee, Method) else callee
    if isinstance(function, FunctionValue):
        is_own = function.module.distribution.name == user
        return not is_own or bool(call.keywords and isinstance(callee, Method))
    return True


def _name(path: str, value: Value) -> str:
    if isinstance(value, Method):
        return qualified_name(value.function)
    is_plain = "#" not in path and CALL not in path and not path.startswith(OWN)
    if isinstance(value, ClassValue | FunctionValue) and not is_plain:
        return qualified_name(value)
    return dotted(path)


def _others(searched: tuple[Module, ...], user: str) -> tuple[str, ...]:
    names = dict.fromkeys(each.distribution.name for each in searched)
    return tuple(name for name in names if name not in (user, ""))


def _of_missing(
    lookup: Lookup, missing: Missing, use: Use, user: str, is_thorough: bool
) -> Verdict:
    packages = _others(missing.searched, user)
    if not packages:
        return UNKNOWN
    if missing.receiver:
        # Attributes are set in too many ways for a package's reading of one to be judged.
        if user and use.kind != "call" and isinstance(missing.receiver, Instance):
            return UNKNOWN
        is_called = use.kind == "call"
        doubt = doubt_about_member(lookup, missing, is_called=is_called)
        if is_thorough and not doubt and may_be_elsewhere(lookup, missing, is_called, user):
            return UNKNOWN
    elif missing.kind == "name":
        doubt = doubt_about_name(lookup, missing)
        # That a binary has a class does not show its members.
        if doubt and missing.name != use.path.rpartition(".")[2]:
            return UNKNOWN
    else:
        doubt = None
    subject = missing.full_name
    if missing.kind == "name" and not missing.searched[0].distribution.name:
        starred = next(each for each in missing.searched if each.distribution.name)
        subject = f"{starred.name}.{missing.name}"
    return doubt or Lack(missing.kind, subject, "", packages)


def _of_store(lookup: Lookup, path: str, value: Value) -> Verdict:
    """Setting an option that its class has never heard of gives no error, and has no effect."""
    before, _, name = path.rpartition(".")
    if not isinstance(receiver := lookup.resolve(before), Instance):
        return UNKNOWN
    classes = [each for each in lookup.ancestors(receiver.of) if isinstance(each, ClassValue)]
    if any(name in each.definition.members for each in classes):
        return SOMETHING
    if not (isinstance(value, Missing) and (packages := _others(value.searched, ""))):
        return UNKNOWN
    if any(name in text_of(module) for module in value.searched if module.distribution.name):
        return UNKNOWN
    return Lack("setting", value.full_name, "", packages)


def _of_stray(lookup: Lookup, use: Use) -> Verdict:
    package, _, name = use.path.partition("?.")
    if (distribution := lookup.environment.distribution(package)) is None:
        return UNKNOWN
    known, keyword = distribution.vocabulary, "".join(use.call.keywords if use.call else ())
    if name in known.methods and (not keyword or known.takes(name, keyword)):
        return SOMETHING
    is_open = known.may_take(name, keyword) if keyword else known.defines(name)
    return UNKNOWN if is_open else Lack("stray", name, keyword, (package,))


def _of_override(lookup: Lookup, path: str, user: str) -> Verdict:
    """An override must take whatever the base class's own code passes to that method."""
    owner_path, _, name = path.rpartition(".")
    owner, override = lookup.resolve(owner_path), lookup.resolve(path)
    inherited = lookup.resolve(f"{owner_path}.^.{name}")
    if not (isinstance(owner, ClassValue) and isinstance(override, FunctionValue)):
        return UNKNOWN
    if not isinstance(inherited, Method) or override.definition.decorators:
        return UNKNOWN
    ours, theirs = override.body, inherited.function.body
    if not (ours and theirs) or inherited.function.module.distribution.name == user:
        return UNKNOWN
    if ours.signature == theirs.signature:
        return SOMETHING
    calls = list(_calls_by_bases(lookup, owner, name, user))
    wrong = [
        (package, found)
        for package, call in calls
        if (found := mismatch(ours.signature, call, is_bound=True))
    ]
    # Where other calls fit, only some side feature of the base class is lost.
    is_by_keyword = any(kind == "keyword" for _, (kind, _) in wrong)
    if not wrong or len(wrong) * (2 if is_by_keyword else 1) < len(calls):
        return SOMETHING
    package, (kind, detail) = wrong[0]
    subject = qualified_name(inherited.function)
    return Lack("override", subject, detail if kind == "keyword" else "", (package,))


def _calls_by_bases(
    lookup: Lookup, owner: ClassValue, name: str, user: str
) -> Iterator[tuple[str, Call]]:
    """The calls of that method on `self` in other packages' classes, each with its package."""
    for base in lookup.ancestors(owner):
        if not isinstance(base, ClassValue) or base.module.distribution.name == user:
            continue
        for member, member_path in base.definition.members.items():
            caller = lookup.within(base, member_path)
            if not isinstance(caller, FunctionValue) or f"self.{name}(" not in caller.text:
                continue
            # A caller that is itself overridden may never run.
            is_in_use = lookup.member(owner, member) is caller
            for use in caller.body.uses if caller.body and is_in_use else ():
                if use.call and use.path == f"{SELF}.{name}" and use.doubt < 2:
                    yield base.module.distribution.name, use.call
