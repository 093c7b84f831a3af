"""The wording of a missing module, name, member or parameter that a traceback shows."""

from lockgen.rules.api_faults import PYTHON, ApiFault
from lockgen.rules.modules import known_distribution
from lockgen.rules.standard_library import dropped_modules

_REPAIR = (
    "if that does not cure it, `lockgen --verify --repair` looks for a fix by experiment; "
    "add `--probe SCRIPT` if a script shows the failure"
)


def fault_text(fault: ApiFault) -> str:
    """Who uses what, and who lacks it."""
    user = f"{fault.used_by} ({fault.place})" if fault.used_by else fault.place or "The code"
    name, owner = fault.name, fault.lacked_by
    lacker = "this Python" if owner == PYTHON else f"the installed {owner or 'release'}"
    if owner is None:
        lacker += " of its package"
    if fault.kind == "import" and owner == PYTHON:
        return f"{user} imports {name}, which Python {dropped_modules()[name]} removed."
    if fault.kind == "import":
        return f"{user} imports {name}, which nothing installed provides."
    if fault.kind == "override":
        return (
            f"{user} calls {name}() {fault.call}, which that method does not accept. "
            f"It probably overrides a method of another release of {fault.used_by}."
        )
    if fault.kind == "parameter":
        return f"{user} calls {name}() {fault.call}, which {lacker} does not accept."
    verb = "imports" if fault.kind == "module" else "uses"
    return f"{user} {verb} {name}, which {lacker} does not have."


def fault_fixes(fault: ApiFault) -> list[str]:
    again = "lock again with `lockgen`, which reads the code and"
    if fault.kind == "import" and (provider := known_distribution(fault.name)):
        return [f"{again} adds {provider}", _REPAIR]
    if fault.lacked_by == PYTHON:
        change = f"upgrade {fault.used_by}" if fault.used_by else "change that line"
        return [f"{change}, or lock with a `--python` that has {fault.name}", _REPAIR]
    if fault.kind == "import":
        return [f"add the package that provides {fault.name} to your requirements", _REPAIR]
    moved = fault.used_by if fault.kind == "override" else fault.lacked_by
    return [f"{again} holds {moved or 'that package'} at a release that fits", _REPAIR]
