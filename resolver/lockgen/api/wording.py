"""How a missing use is described, and the errors that it would give."""

from lockgen.api.report import Fault, Lack

_VERBS = {
    "positional": "no longer takes",
    "required": "requires",
    "unnamed": "takes by position",
    "default": "refuses",
}


def what_it_does(fault: Fault) -> str:
    """Such as `passes squared= to sklearn.metrics.mean_squared_error`."""
    lack = fault.lack
    match lack.kind:
        case "keyword" | "unnamed":
            return f"passes {lack.detail}= to {lack.subject}"
        case "positional":
            return f"passes {lack.detail} positional arguments to {lack.subject}"
        case "required":
            return f"calls {lack.subject} without {lack.detail}"
        case "refused":
            return f"calls {lack.subject}"
        case "override":
            without = f"without {lack.detail}=" if lack.detail else "with other parameters"
            return f"overrides {lack.subject} {without}"
        case "setting":
            return f"sets {lack.subject}"
        case "default":
            return f"gives the dataclass field {lack.subject} a mutable default"
        case "stray" if fault.use.call is None:
            return f"reads .{lack.subject}"
        case "stray":
            return f"calls .{lack.subject}({lack.detail and f'{lack.detail}='})"
    return f"{'imports' if fault.use.kind == 'import' else 'uses'} {lack.subject}"


def what_changed(lack: Lack, release: str, *, is_too_new: bool) -> str:
    """`release` is the first that breaks the use or, if the pin is too old, the first with it."""
    if not is_too_new:
        return f"which needs {release}"
    verb = _VERBS.get(lack.kind, "removed")
    if lack.kind == "override":
        verb = "passes" if lack.detail else "calls differently"
    return f"which {release} {verb}"


def errors(lack: Lack) -> str:
    """What Python could say, one on each line, by which a rule for the same fault is recognised."""
    owner, _, last = lack.subject.rpartition(".")
    if lack.kind in ("keyword", "override"):
        return f"TypeError: {last}() got an unexpected keyword argument '{lack.detail}'"
    if lack.kind == "default":
        return f"ValueError: mutable default <class> for field {last} is not allowed"
    return "\n".join(
        [
            f"ModuleNotFoundError: No module named '{lack.subject}'",
            f"ImportError: cannot import name '{last}' from '{owner}'",
            f"AttributeError: module '{owner}' has no attribute '{last}'",
            f"AttributeError: '{owner.rpartition('.')[2]}' object has no attribute '{last}'",
        ]
    )
