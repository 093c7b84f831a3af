"""A `__getattr__` that one function makes for many modules, as pydantic's is."""

import pytest

from support.apis import add_wheel

FROM_TABLES = """
MOVED = {"lib.tools:moved": "lib:new"}
REMOVED = {"lib.tools:removed"}
def hook_for(module):
    def hook(name):
        path = f"{module}:{name}"
        if path in MOVED:
            return load(MOVED[path])
        if path in REMOVED:
            raise ImportError(path)
        raise AttributeError(name)
    return hook
"""
FORWARDS = """
import other
def hook_for(module):
    def hook(name):
        return getattr(other, name)
    return hook
"""


@pytest.mark.parametrize(
    ("factory", "name", "pin"),
    [
        (FROM_TABLES, "moved", "2.0"),
        (FROM_TABLES, "removed", "1.0"),
        (FROM_TABLES, "forgotten", "1.0"),
        (FORWARDS, "forgotten", "2.0"),
        ("def hook_for(module):\n    return lambda name: 1", "forgotten", "2.0"),
    ],
)
def test_it_serves_what_its_maker_lists(index, project, factory, name, pin):
    add_wheel(index, "lib 1.0", {"lib/__init__.py": "", "lib/tools.py": f"{name} = 1"})
    tools = "from .hooks import hook_for\n__getattr__ = hook_for(__name__)"
    files = {"lib/__init__.py": "", "lib/hooks.py": factory, "lib/tools.py": tools}
    add_wheel(index, "lib 2.0", files)
    project.write("train.py", f"from lib.tools import {name}")
    project.lock("lib")
    assert project.pins()["lib"] == pin
