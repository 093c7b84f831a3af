"""The ways in which something can exist although no summary shows it.

They are looked for in the text, and only once something seems to be missing.
"""

import re

from lockgen.api.distribution import Module
from lockgen.api.lookup import Lookup
from lockgen.api.outline import outline
from lockgen.api.summary import CALL, module_path
from lockgen.api.values import (
    SOMETHING,
    UNKNOWN,
    ClassValue,
    FunctionValue,
    Instance,
    Missing,
    Vague,
)

_STORES_ANY_NAME = re.compile(r"setattr\(self, [^\"']|__dict__\.update|__slots__")
_SETS_ANY_NAME = re.compile(r"setattr\(|(?:vars|locals)\(\)\[")
_COPIES_A_TABLE = re.compile(r"\n(?:globals|locals|vars)\(\)\.update\(")
_TESTED_ENDING = re.compile(r"name\.endswith\([\"'](\w{4,})[\"']\)")
_SERVES_OTHER_NAMES = re.compile(
    r"(?<!_)getattr\((?!self,)|\b(?:partial|lambda|def (?!__getattr))|\b[A-Z_]{3,}\["
    r"|(?:return|=) _?[A-Z]\w*(?<!Error)\("
)


def doubt_about_name(lookup: Lookup, missing: Missing) -> Vague | None:
    """It may be in a binary, or in a table beside the code that makes the module's names."""
    module = missing.searched[0]
    for each in (*missing.searched, *_lenders(lookup, module)):
        found = _in_binary(lookup, each, missing.name) if each.binary else "no"
        # Where the binary hides its strings, a stub can be trusted for the public names.
        if found != "no" and not (found == "hidden" and each.stub and missing.name[0] != "_"):
            return SOMETHING if found == "yes" else UNKNOWN
    if not module.source:
        # A stub with no binary of its own may leave out what another binary puts there.
        return UNKNOWN if module.stub and not module.binary else None
    if "_" in missing.name.strip("_") and lookup.wraps_a_binary(module):
        # OpenCV has `ORB.create` as `ORB_create` too, and its stub lists only the first.
        nested = f"{module_path(module.name)}.{missing.name.replace('_', '.', 1)}"
        if not isinstance(lookup.resolve(nested), Missing):
            return UNKNOWN
    if _is_a_key_of_its_tables(lookup, module, missing.name):
        return UNKNOWN
    dynamic = module.distribution.dynamic_names(module.source)
    helpers = () if missing.name in dynamic.refused else dynamic.helpers
    for other in filter(None, (_home_of(lookup, module, name) for name in helpers)):
        text = "" if other is module else text_of(other)
        if _quotes(outline(text).text, missing.name):
            return UNKNOWN
        # As transformers 5 serves every name that ends in TokenizerFast.
        if missing.name.endswith(tuple(_TESTED_ENDING.findall(text))):
            return UNKNOWN
    return None


def doubt_about_member(lookup: Lookup, missing: Missing, *, is_called: bool) -> Vague | None:
    name, receiver = missing.name, missing.receiver
    assert receiver
    stored = re.compile(rf"\.{name}(?:(?:, [\w.]+)*|: [^=\n]+) ?=[^=]")
    if any(stored.search(text_of(module)) for module in missing.searched):
        return SOMETHING
    of = receiver.of if isinstance(receiver, Instance) else receiver
    for each in lookup.ancestors(of):
        if isinstance(each, ClassValue) and (
            # The reader takes what is awaited for its result.
            "__await__" in each.definition.members
            or _has_a_hook_for(lookup, each, name)
            or _may_be_given(lookup, each, name)
            or _may_be_compiled_in(lookup, each, name)
            or (not is_called and _stores_any_name(each, name))
        ):
            return UNKNOWN
    return None


def is_only_for_type_checkers(module: Module, name: str) -> bool:
    """Whether the module declares it under `if TYPE_CHECKING`, and leaves the rest to a hook."""
    block = r"\n( *)if [\w.]*TYPE_CHECKING:.*\n(?:\1 .*\n|\n)*?"
    text = text_of(module)
    return "__getattr__" in text and bool(re.search(rf"{block}\1 +(?:def {name}\(|{name}: )", text))


def text_of(module: Module) -> str:
    path = module.source or module.stub
    return module.distribution.text(path) if path else ""


def _lenders(lookup: Lookup, module: Module) -> list[Module]:
    if not module.source:
        return []
    found = lookup.lenders(module, module.distribution.dynamic_names(module.source))
    return [each for each in found if isinstance(each, Module)]


def _is_a_key_of_its_tables(lookup: Lookup, module: Module, name: str) -> bool:
    """A stub leaves out what is copied from a registry, such as matplotlib's `viridis_r`."""
    summary = lookup.summary_of(module)
    if not (summary and _COPIES_A_TABLE.search(text_of(module))):
        return False
    imported = {path.partition(":")[0] for path in summary.names.values() if ":" in path}
    modules = filter(None, map(lookup.environment.module, sorted(imported)))
    key = re.compile(rf"[\"']{re.sub(r'_[a-z]$', '', name)}[\"']")
    own = (each for each in (module, *modules) if each.distribution is module.distribution)
    return any(key.search(text_of(each)) for each in own)


def _home_of(lookup: Lookup, module: Module, name: str) -> Module | None:
    """Where the function or class behind one of the module's globals is defined."""
    summary = lookup.summary_of(module)
    made_by = (summary.names.get(name, "?") if summary else "?").removesuffix(f".{CALL}")
    for found in map(lookup.resolve, (f"{module_path(module.name)}.{name}", made_by)):
        if isinstance(found, FunctionValue | ClassValue):
            return found.module
    return None


def _in_binary(lookup: Lookup, module: Module, name: str) -> str:
    path, distribution = module.binary or "", module.distribution
    is_readable = path.endswith(".so") and lookup.environment.affords(distribution, path)
    return distribution.in_binary(path, name) if is_readable else "hidden"


def _has_a_hook_for(lookup: Lookup, of: ClassValue, name: str) -> bool:
    """A `__getattr__` that serves only its object's own data, as a DataFrame's does, is none."""
    paths = filter(None, map(of.definition.members.get, ("__getattr__", "__getattribute__")))
    for hook in (lookup.within(of, path) for path in paths):
        if not isinstance(hook, FunctionValue) or hook.file[-1] == "i":
            return True
        if _quotes(hook.text, name) or _SERVES_OTHER_NAMES.search(hook.text):
            return True
    return False


def _may_be_given(lookup: Lookup, of: ClassValue, name: str) -> bool:
    """Whether a loop, a decorator or a function that is given the class may set the member."""
    definition, distribution = of.definition, of.module.distribution
    summary, text = lookup.environment.summary(of.module, of.file), distribution.text(of.file)
    if name in definition.decorator_words or (summary and f"{of.path}.*" in summary.patches):
        return True
    is_made_over = definition.decorators or definition.metaclass or _SETS_ANY_NAME.search(text)
    if is_made_over and _quotes(distribution.outline(of.file).text, name):
        return True
    if "__init_subclass__" in definition.members and "setattr(" in text and _quotes(text, name):
        return True
    for caller in re.findall(rf"\n([\w.]+)\({definition.name}[,)]", text):
        adder = lookup.resolve(f"{module_path(of.module.name)}.{caller}")
        source = text_of(adder.module) if isinstance(adder, FunctionValue) else ""
        if _quotes(source, name) or re.search(rf"[\s(.]{name} ?=[^=]", source):
            return True
    is_an_alias = name.partition("_")[2] in definition.decorator_words
    for decorator in (lookup.within(of, path) for path in definition.decorators):
        text = decorator.text if isinstance(decorator, FunctionValue) else ""
        if f".{name} =" in text:
            return True
        if re.search("setattr|_add_", text) and (
            is_an_alias or distribution.vocabulary.defines(name)
        ):
            return True
    return False


def _may_be_compiled_in(lookup: Lookup, of: ClassValue, name: str) -> bool:
    module = of.module
    if of.file[-1] == "i":
        return bool(module.binary) and _in_binary(lookup, module, name) != "no"
    return bool(module.stub and re.search(rf" {name}[(:]", module.distribution.text(module.stub)))


def _stores_any_name(of: ClassValue, name: str) -> bool:
    text = of.module.distribution.text(of.file)
    return bool(_STORES_ANY_NAME.search(text)) or f'("{name}",' in text


def may_be_elsewhere(lookup: Lookup, missing: Missing, is_called: bool, user: str) -> bool:
    """Whether a subclass may have the member, or other code set it. That reads the whole wheel."""
    name, receiver = missing.name, missing.receiver
    if not isinstance(receiver, Instance):
        return False
    distribution, own = receiver.of.module.distribution, lookup.environment.project.distribution
    base = receiver.of.definition.name
    is_sure = receiver.is_exact and distribution is not own
    if not is_sure and own.vocabulary.defines(name) and own.vocabulary.is_a_base(base):
        return True
    if receiver.is_exact and is_called:
        return False
    known = distribution.vocabulary
    if not is_called and name in known.stored:
        return True
    if user or distribution is own:
        return known.defines(name) and (not is_called or known.is_a_base(base))
    return not receiver.is_exact and known.is_in_a_subclass(base, name)


def _quotes(text: str, name: str) -> bool:
    return re.search(rf"[\"'.:]{name}[\"']", text) is not None
