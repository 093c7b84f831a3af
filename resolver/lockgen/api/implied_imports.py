"""The modules that a package is sure to import when the project calls it."""

from collections.abc import Collection, Iterator

from lockgen.api.environment import Environment
from lockgen.api.lookup import Lookup
from lockgen.api.summary import Use
from lockgen.api.values import ClassValue, FunctionValue, Instance, Method, Vague, Value
from lockgen.rules.implied_imports import implied_imports
from lockgen.rules.modules import known_distribution
from lockgen.rules.standard_library import is_standard


def absent_imports(
    lookup: Lookup, call: Use, callee: Value, imported: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each with the name that is called. `imported` are the calling module's packages."""
    environment = lookup.environment
    found = [*_written(lookup, callee), *_listed(environment, call, callee, imported)]
    for module, name in found:
        is_a_package = known_distribution(module) and not is_standard(module)
        if is_a_package and not (environment.namesake(module) or environment.module(module)):
            yield module, name


def _written(lookup: Lookup, callee: Value) -> Iterator[tuple[str, str]]:
    """Those that the function makes before it could have returned."""
    if isinstance(callee, ClassValue):
        callee = lookup.member(Instance(callee, True), "__init__")
    function = callee.function if isinstance(callee, Method) else callee
    if not (isinstance(function, FunctionValue) and function.module.distribution.name):
        return
    for use in function.body.uses if function.body else ():
        if use.kind == "import" and not (use.doubt or use.conditions):
            top = use.path.partition(":")[0].partition(".")[0]
            if top in function.text.partition(" return")[0]:
                yield top, function.definition.name.removesuffix(".__init__")


def _listed(
    environment: Environment, call: Use, callee: Value, imported: Collection[str]
) -> Iterator[tuple[str, str]]:
    """A method of an object of unknown type counts too, unless the project has one of that name."""
    root, _, steps = call.path.partition(":")
    for top, entries in implied_imports().items():
        is_its_own = root.partition(".")[0] == top
        if is_its_own or (isinstance(callee, Vague) and known_distribution(top) in imported):
            # The last but one is for such as `frame.plot.bar()`.
            names = (steps or root).split(".")[-2:]
            for entry in (each for each in entries if each.unless.isdisjoint(environment.packages)):
                for name in entry.calls.intersection(names):
                    if is_its_own or not environment.project.distribution.vocabulary.defines(name):
                        yield entry.imports, name
