"""The project's functions, classes and modules that only code behind a guard leads to."""

from collections import defaultdict
from collections.abc import Callable

from lockgen.api.lookup import Lookup
from lockgen.api.summary import own_uses


def names_only_guarded(lookup: Lookup, announce: Callable[[str], None]) -> set[str]:
    """They go by their last names, so a namesake that other code uses keeps them in."""
    guarded: set[str] = set()
    used_by: defaultdict[str, set[str]] = defaultdict(set)
    for number, name in enumerate(roots := lookup.environment.project.roots):
        announce(f"your code ({number + 1} of {len(roots)} files)")
        module = lookup.environment.module(name)
        if module and (summary := lookup.summary_of(module)):
            guarded.update(word for path in summary.guarded for word in _names(lookup, path))
            for user, uses in own_uses(summary):
                for path in {use.path for use in uses}:
                    for word in _names(lookup, path):
                        used_by[word].add(user)
    found = guarded - used_by.keys()
    while more := {name for name, users in used_by.items() if users <= found} - found:
        found |= more
    return found


def _names(lookup: Lookup, path: str) -> list[str]:
    """The last name of its module, or that of its definition, and the name that it ends in."""
    root, _, steps = path.partition(":")
    if "#" in root:
        definition = getattr(lookup.resolve(f"{root}:"), "definition", None)
        root = definition.name if definition else root
    return [root.rpartition(".")[2], *steps.rpartition(".")[2].split()]
