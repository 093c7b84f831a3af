"""Uses that work on other Pythons, and not on the environment's."""

from packaging.version import Version

from lockgen.api.environment import Environment
from lockgen.api.lookup import Lookup
from lockgen.api.report import Lack
from lockgen.api.summary import CALL, DATACLASS
from lockgen.api.values import ClassValue, Instance, Value
from lockgen.rules.modules import known_distribution
from lockgen.rules.standard_library import lack_in_python

_CHECKS_DEFAULTS = "3.11"
"""From this Python on, a dataclass refuses a default that cannot be hashed."""


def lack_of_python(environment: Environment, path: str) -> Lack | None:
    """A dropped module that a package can supply is added instead."""
    if (change := lack_in_python(path, environment.python)) is None:
        return None
    name = change.name
    if "." not in name and (known_distribution(name) or environment.module(name)):
        return None
    return Lack(change.kind, name, change.since, ())


def lack_of_dataclass(lookup: Lookup, of: Value) -> Lack | None:
    if lookup.environment.python < Version(_CHECKS_DEFAULTS) or not isinstance(of, ClassValue):
        return None
    for name in of.definition.fields if DATACLASS in of.definition.decorators else ():
        path = of.definition.members.get(name, "")
        default = lookup.within(of, path) if path.endswith(CALL) else None
        if isinstance(default, Instance) and default.is_exact and _has_no_hash(lookup, default.of):
            return Lack("default", f"{of.definition.name}.{name}", _CHECKS_DEFAULTS, ())
    return None


def _has_no_hash(lookup: Lookup, of: ClassValue) -> bool:
    """Whichever class first defines equality or a hash decides."""
    for each in lookup.ancestors(of):
        if not isinstance(each, ClassValue) or "__hash__" in each.definition.members:
            return False
        if decorators := each.definition.decorators:
            may_keep_it = {"eq", "frozen", "unsafe_hash"} & {*each.definition.decorator_words}
            return decorators == [DATACLASS] and not may_keep_it
        if "__eq__" in each.definition.members:
            return True
    return False
