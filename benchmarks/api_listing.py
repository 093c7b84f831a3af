"""Run by api_runtime.py inside one release's environment. It prints JSON to a file.

list MODULE OUT       its public modules, names, members and parameters
has MODULE OUT LIST   which of those in the list it has. None where that cannot be told
"""

import enum
import importlib
import inspect
import json
import os
import pkgutil
import re
import sys
from pathlib import Path

SKIPPED = re.compile(r"^(_|setup|cli|run|main)|test|distutils|f2py|backends|externals|examples")


def imported(name):
    try:
        return importlib.import_module(name)
    except BaseException as error:
        return error


def modules(name):
    if inspect.ismodule(module := imported(name)):
        yield name, module
        for each in pkgutil.iter_modules(list(getattr(module, "__path__", []))):
            if name.count(".") < 3 and not SKIPPED.search(each.name):
                yield from modules(f"{name}.{each.name}")


def parameters(callee):
    """None where it takes any keyword, or does not say."""
    try:
        found = inspect.signature(callee).parameters.values()
    except (TypeError, ValueError, AttributeError):
        return None
    is_open = isinstance(callee, enum.EnumMeta) or any(p.kind == p.VAR_KEYWORD for p in found)
    return None if is_open else [p for p in found if p.kind != p.VAR_POSITIONAL]


def keywords(callee):
    named = (p.name for p in parameters(callee) or () if p.kind != p.POSITIONAL_ONLY)
    return [name for name in named if name not in ("self", "cls")]


def listing(top):
    seen = set()
    for name, module in sorted(modules(top), key=lambda each: each[0].count(".")):
        yield name, "", ""
        for attribute, value in list(vars(module).items()):
            home = getattr(value, "__name__" if inspect.ismodule(value) else "__module__", top)
            if attribute[0] == "_" or id(value) in seen or not str(home).startswith(top):
                continue
            seen.add(id(value) if callable(value) else None)
            members = vars(value) if inspect.isclass(value) else {}
            public = {f"{attribute}.{n}": each for n, each in members.items() if n[0] != "_"}
            for path, each in {attribute: value, **public}.items():
                yield from ((name, path, keyword) for keyword in ("", *keywords(each)))


def takes(callee, keyword):
    """A decorator may take what the signature lacks, so only a call shows that it is refused."""
    if (known := parameters(callee)) is None or keyword in keywords(callee):
        return known and True
    required = [p for p in known if p.default is p.empty]
    named = {p.name: None for p in required if p.kind == p.KEYWORD_ONLY}
    try:
        callee(*[None] * (len(required) - len(named)), **named, **{keyword: None})
    except BaseException as error:
        return False if isinstance(error, TypeError) and keyword in str(error) else None
    return True


def has(name, path, keyword):
    if not inspect.ismodule(value := imported(name)):
        is_gone = isinstance(value, ModuleNotFoundError) and name.startswith(value.name or "?")
        return False if is_gone and not path else None
    steps = path.split(".") if path else []
    for number, step in enumerate(steps, 1):
        try:
            value = getattr(value, step)
        except Exception:
            is_a_module = inspect.ismodule(imported(f"{name}.{path}"))
            return None if keyword or number < len(steps) or is_a_module else False
    return takes(value, keyword) if keyword else True


if __name__ == "__main__":
    command, top, out, *asked = sys.argv[1:]
    if command == "list":
        answer = list(listing(top))
    else:
        answer = [has(*each) for each in json.loads(Path(asked[0]).read_text())]
    Path(out).write_text(json.dumps(answer))
    # Some of what was imported leaves threads behind.
    os._exit(0)
