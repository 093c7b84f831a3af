"""Reading from a traceback who uses a module, name, member or parameter, and who lacks it."""

import builtins
import re
from collections.abc import Callable, Sequence
from typing import Literal

import msgspec

from lockgen.rules.frames import distribution_of, is_pythons_own, package_at
from lockgen.rules.modules import known_distribution
from lockgen.rules.standard_library import dropped_modules, standard_modules
from lockgen.rules.tracebacks import Frame, Traceback

PYTHON = "python"
_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib", "tf": "tensorflow"}
_PASSES_ARGUMENTS_ON = re.compile(r"\(.*\*\w+, \*\*\w+\)")
# The base class of every model, whose own class is somebody else's.
_LOOKS_UP_FOR_OTHERS = re.compile(r"torch[/\\]nn[/\\]modules[/\\]module\.py")


class ApiFault(msgspec.Struct, frozen=True):
    kind: Literal["import", "module", "name", "member", "parameter", "override"]
    """An `import` is of a top-level module, which nothing installed provides."""
    name: str
    """The module, name, member or function."""
    used_by: str | None
    """A package, or None for the user's own code."""
    place: str | None
    """The file and line of the use. None where the log has no frames."""
    lacked_by: str | None
    """A distribution, or `python`. None where the traceback does not show it."""
    is_sure: bool
    """False where the traceback fits a mistake in the user's own code as well."""
    call: str | None = None
    """What a call does that the function refuses, such as `with squared=`."""


_Reader = Callable[[re.Match[str], Sequence[Frame]], ApiFault | None]


def api_fault(traceback: Traceback, earlier: Sequence[Traceback] = ()) -> ApiFault | None:
    """`earlier` are the log's tracebacks before it."""
    fault = _read(traceback)
    first = _read(earlier[-1]) if earlier else None
    # A package may try a dropped module, and then fail on its fallback.
    if fault and first and fault.kind == first.kind == "import" and first.name in dropped_modules():
        return first if first.used_by == fault.used_by else fault
    return fault


def _read(traceback: Traceback) -> ApiFault | None:
    frames = [frame for frame in traceback.frames if not is_pythons_own(frame)]
    for pattern, reader in _READERS.items():
        if found := re.search(pattern, traceback.error):
            return reader(found, frames)
    return None


def _missing_module(found: re.Match[str], frames: Sequence[Frame]) -> ApiFault | None:
    module = found["module"]
    top = module.partition(".")[0]
    if module != top and module != "google.protobuf":
        return _lacking("module", module, module, frames)
    used_by, place = _user(frames)
    if top in standard_modules():
        is_dropped = top in dropped_modules()
        return ApiFault("import", top, used_by, place, PYTHON, True) if is_dropped else None
    if used_by or known_distribution(module):
        return ApiFault("import", module, used_by, place, None, True)
    return None


def _missing_name(found: re.Match[str], frames: Sequence[Frame]) -> ApiFault | None:
    parts = found.groupdict()
    module = parts.get("module")
    if module is None:
        # Before 3.7, only the line of code names the module.
        statement = re.match(r"from (\w[\w.]*) import", frames[-1].source if frames else "")
        if statement is None:
            return None
        module = statement[1]
    module = _ALIASES.get(module, module)
    return _lacking("name", f"{module}.{found['name']}", module, frames, parts.get("file") or "")


def _lacking(
    kind: Literal["module", "name"], name: str, module: str, frames: Sequence[Frame], file: str = ""
) -> ApiFault | None:
    """`file` is the module's own, where the error gives it."""
    top = module.partition(".")[0]
    is_pythons = top in standard_modules()
    owner = PYTHON if is_pythons else distribution_of(module)
    own_files = (frame.file for frame in frames if package_at(frame.file) is None)
    is_installed = (
        is_pythons
        or known_distribution(module) is not None
        or owner in map(package_at, (file, *(frame.file for frame in frames)))
    )
    if not is_installed and (file.endswith(".py") or any(f"/{top}/" in f for f in own_files)):
        return None
    used_by, place = _user([frame for frame in frames if package_at(frame.file) != owner])
    return ApiFault(kind, name, used_by, place, owner, is_installed or used_by is not None)


def _missing_member(found: re.Match[str], frames: Sequence[Frame]) -> ApiFault | None:
    owner, kind = None, found["class"]
    if kind in ("NoneType", "function", "module", "generator") or hasattr(builtins, kind):
        return None
    if "." in kind or kind == "ndarray":
        owner = "numpy" if kind == "ndarray" else distribution_of(kind)
    frames = list(frames)
    while frames and frames[-1].function in ("__getattr__", "__getattribute__"):
        file = frames.pop().file
        owner = owner or (None if _LOOKS_UP_FOR_OTHERS.search(file) else package_at(file))
    used_by, place = _user(frames)
    if owner == used_by:
        owner = None
    return ApiFault("member", f"{kind}.{found['name']}", used_by, place, owner, owner is not None)


def _refused_call(found: re.Match[str], frames: Sequence[Frame]) -> ApiFault | None:
    frames, decorators = list(frames), []
    while len(frames) > 1 and _PASSES_ARGUMENTS_ON.search(frames[-1].source):
        decorators.append(package_at(frames.pop().file))
    used_by, place = _user(frames)
    line = frames[-1].source if frames else ""
    function = found["function"] or next(iter(re.findall(r"([\w.]+)\(", line)), "a function")
    function = function.removesuffix(".__init__")
    called = re.escape(function.rpartition(".")[2])
    call = _call_text(found["fault"])
    if used_by and not decorators and re.search(rf"(?<![\w.])self\.{called}\(", line):
        return ApiFault("override", function, used_by, place, None, True, call)
    owner = None
    if root := re.search(rf"(?<![\w.])(\w+)\.(?:\w+\.)*{called}\(", line):
        owner = known_distribution(_ALIASES.get(root[1], root[1]))
    # A function's decorators mostly come from its own package, unless they are a framework's.
    if not owner and decorators and decorators[-1] not in (used_by, "torch"):
        owner = decorators[-1]
    # A package that passes too few or too many arguments may be calling the user's own callback.
    is_sure = owner is not None or (used_by is not None and "keyword" in found["fault"])
    return ApiFault("parameter", function, used_by, place, owner, is_sure, call)


def _call_text(fault: str) -> str:
    names = re.findall(r"'(\w+)'", fault.partition("Did you mean")[0])
    if fault.startswith("missing"):
        return f"without {', '.join(names) or 'a required argument'}"
    if fault.startswith("got multiple") and names:
        return f"with two values for {names[0]}"
    if "keyword" in fault.partition(" but ")[0]:
        return f"with {names[0]}=" if names else "with a keyword argument"
    return "with that many positional arguments"


def _user(frames: Sequence[Frame]) -> tuple[str | None, str | None]:
    """The package of the innermost frame, and its place."""
    if not frames:
        return None, None
    file = re.sub(r".*(?:site|dist)-packages[/\\]", "", frames[-1].file)
    return package_at(frames[-1].file), f"{file}:{frames[-1].line}"


_READERS: dict[str, _Reader] = {
    r"No module named '?(?P<module>\w+(?:\.\w+)*)": _missing_module,
    r"cannot import name '(?P<name>\w+)'(?: from '(?P<module>[\w.]+)'(?: \((?P<file>.*)\))?|$)": (
        _missing_name
    ),
    r"(?<!initialized )module '?(?P<module>[\w.]+)'? has no attribute '?(?P<name>\w+)": (
        _missing_name
    ),
    r"`(?P<module>np)\.(?P<name>\w+)` was removed in": _missing_name,
    r"`(?P<name>\w+)` was removed from the (?P<class>ndarray) class": _missing_member,
    r"(?:: |type object )'(?P<class>[\w.]+)' (?:object )?has no attribute '(?P<name>\w+)'": (
        _missing_member
    ),
    r"TypeError: (?:(?P<function>[\w.<>]+)\(\) )?(?P<fault>(?:got an unexpected keyword"
    r"|got multiple values|missing (?:\d+|a) required|takes .{1,40} arguments?"
    r"|too many positional).*)": _refused_call,
}
