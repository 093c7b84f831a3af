"""Whether one use is found, missing or unknown in an environment."""

import re

from lockgen.api.calls import Mismatch, fit, mismatch
from lockgen.api.distribution import Module
from lockgen.api.environment import NotRead
from lockgen.api.lookup import Lookup
from lockgen.api.outline import outline
from lockgen.api.report import Lack
from lockgen.api.summary import CALL, SELF, Call, Use, dotted, module_path
from lockgen.api.values import (
    SOMETHING,
    UNKNOWN,
    ClassValue,
    FunctionValue,
    Instance,
    Method,
    Missing,
    Vague,
    Value,
    qualified_name,
)

_STORES_ANY_NAME = re.compile(r"setattr\(self, [^\"']|__dict__\.update|__slots__")
Verdict = Lack | Vague
"""`SOMETHING` stands for a use that is found."""


def verdict(lookup: Lookup, use: Use, user: str) -> Verdict:
    """`user` is the package that makes the use. What it takes from itself is not judged."""
    try:
        if use.kind == "override":
            return _of_override(lookup, use.path, user)
        if use.kind == "stray":
            return _of_stray(lookup, use.path)
        value = lookup.resolve(use.path)
        if use.kind == "store":
            return _of_store(lookup, use.path, value)
        if isinstance(value, Missing):
            return _of_missing(lookup, value, use, user)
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
    is_plain = "#" not in path and CALL not in path and not path.startswith("~")
    return dotted(path) if is_plain or not hasattr(value, "definition") else qualified_name(value)  # type: ignore[arg-type]


def _others(searched: tuple[Module, ...], user: str) -> tuple[str, ...]:
    names = dict.fromkeys(each.distribution.name for each in searched)
    return tuple(name for name in names if name not in (user, ""))


def _of_missing(lookup: Lookup, missing: Missing, use: Use, user: str) -> Verdict:
    packages = _others(missing.searched, user)
    if not packages:
        return UNKNOWN
    if missing.receiver:
        # Attributes are set in too many ways for a package's reading of one to be judged.
        if user and use.kind != "call" and isinstance(missing.receiver, Instance):
            return UNKNOWN
        doubt = _doubt_about_member(lookup, missing, is_called=use.kind == "call")
    elif missing.kind == "name":
        doubt = _doubt_about_name(lookup, missing)
    else:
        doubt = None
    owner, subject = missing.owner, missing.full_name
    if missing.kind == "name" and not lookup.environment.module(owner).distribution.name:  # type: ignore[union-attr]
        subject = f"{missing.searched[1].name}.{missing.name}"  # it came with `import *`
    return doubt or Lack(missing.kind, subject, "", packages)


def _doubt_about_name(lookup: Lookup, missing: Missing) -> Vague | None:
    """It may be in a binary, or in a table beside the code that makes the module's names."""
    for each in missing.searched:
        found = _in_binary(lookup, each, missing.name) if each.binary else "no"
        # Where the binary hides its strings, a stub can be trusted for the public names.
        if found != "no" and not (found == "hidden" and each.stub and missing.name[0] != "_"):
            return SOMETHING if found == "yes" else UNKNOWN
    module = missing.searched[0]
    if not module.source:
        # A stub with no binary of its own may leave out what another binary puts there.
        return UNKNOWN if module.stub and not module.binary else None
    dynamic = module.distribution.dynamic_names(module.source)
    if missing.name in dynamic.refused:
        return None
    for name in dynamic.helpers:
        helper = lookup.resolve(f"{module_path(module.name)}.{name}")
        if isinstance(helper, Instance):
            helper = helper.of
        summary = lookup.summary_of(module)
        path = summary.names.get(name, "") if summary else ""
        if not isinstance(helper, FunctionValue | ClassValue) and path.endswith(CALL):
            helper = lookup.resolve(path.removesuffix(f".{CALL}"))
        if isinstance(helper, FunctionValue | ClassValue) and helper.module is not module:
            table = outline(_text(helper.module)).text
            if _quotes(table, missing.name):
                return UNKNOWN
    return None


def _in_binary(lookup: Lookup, module: Module, name: str) -> str:
    path, distribution = module.binary or "", module.distribution
    is_readable = path.endswith(".so") and lookup.environment.affords(distribution, path)
    return distribution.in_binary(path, name) if is_readable else "hidden"


def _doubt_about_member(lookup: Lookup, missing: Missing, *, is_called: bool) -> Vague | None:
    name, receiver = missing.name, missing.receiver
    assert receiver
    of = receiver.of if isinstance(receiver, Instance) else receiver
    stored = re.compile(rf"\.{name}(?:(?:, [\w.]+)*|: [^=\n]+) ?=[^=]")
    if any(stored.search(_text(module)) for module in missing.searched):
        return SOMETHING
    for each in lookup.ancestors(of):
        if not isinstance(each, ClassValue):
            continue
        definition, text = each.definition, each.module.distribution.text(each.file)
        for hook in filter(None, map(definition.members.get, ("__getattr__", "__getattribute__"))):
            function = lookup.within(each, hook)
            if not isinstance(function, FunctionValue) or not _is_closed(function, name):
                return UNKNOWN
        is_made_over = definition.decorators or definition.metaclass or "setattr(" in text
        if name in definition.decorator_words or (
            is_made_over and _quotes(outline(text).text, name)
        ):
            return UNKNOWN
        stub = each.module.stub if each.file[-1] != "i" else None
        if stub and re.search(rf" {name}[(:]", each.module.distribution.text(stub)):
            return UNKNOWN
        if _may_be_given(lookup, each, name):
            return UNKNOWN
        if not is_called and (_STORES_ANY_NAME.search(text) or f'("{name}",' in text):
            return UNKNOWN
        is_compiled = each.file[-1] == "i" and each.module.binary
        if is_compiled and _in_binary(lookup, each.module, name) != "no":
            return UNKNOWN
    if isinstance(receiver, Instance) and not (receiver.is_exact and of.module.distribution.name):
        own = lookup.environment.project.distribution.vocabulary
        if of.definition.name in own.bases and own.defines(name):
            return UNKNOWN
    if isinstance(receiver, Instance) and not (receiver.is_exact and is_called):
        known = of.module.distribution.vocabulary
        if known.defines(name) and (of.definition.name in known.bases or not is_called):
            return UNKNOWN
    return None


def _may_be_given(lookup: Lookup, of: ClassValue, name: str) -> bool:
    """Whether a loop or a decorator may set the member, as an alias or from another class."""
    summary = lookup.environment.summary(of.module, of.file)
    if summary and f"{of.path}.*" in summary.patches:
        return True
    for path in of.definition.decorators:
        decorator = lookup.within(of, path)
        if isinstance(decorator, FunctionValue) and re.search(
            rf"setattr|_add_|\.{name} =", decorator.text
        ):
            is_an_alias = name.partition("_")[2] in of.definition.decorator_words
            if (
                is_an_alias
                or f".{name} =" in decorator.text
                or of.module.distribution.vocabulary.defines(name)
            ):
                return True
    return False


def _is_closed(hook: FunctionValue, name: str) -> bool:
    """Whether a `__getattr__` serves only its object's own data, and not another's members."""
    text = hook.text
    if hook.file[-1] == "i" or _quotes(text, name):
        return False
    return not re.search(
        r"(?<!_)getattr\((?!self,)|\b(?:partial|lambda|def (?!__getattr))|\b[A-Z_]{3,}\[", text
    )


def _quotes(text: str, name: str) -> bool:
    return re.search(rf"[\"'.:]{name}[\"']", text) is not None


def _text(module: Module) -> str:
    path = module.source or module.stub
    return module.distribution.text(path) if path else ""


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
    if any(name in _text(module) for module in value.searched if module.distribution.name):
        return UNKNOWN
    return Lack("setting", value.full_name, "", packages)


def _of_stray(lookup: Lookup, path: str) -> Verdict:
    package, _, name = path.partition("?.")
    if (distribution := lookup.environment.distribution(package)) is None:
        return UNKNOWN
    if distribution.vocabulary.defines(name):
        return SOMETHING if name in distribution.vocabulary.methods else UNKNOWN
    return Lack("stray", name, "", (package,))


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
                call = use.call if use.path == f"{SELF}.{name}" and use.doubt < 2 else None
                if wrong := call and mismatch(ours.signature, call, is_bound=True):
                    subject = qualified_name(inherited.function)
                    detail = wrong[1] if wrong[0] == "keyword" else ""
                    return Lack("override", subject, detail, (base.module.distribution.name,))
    return SOMETHING
