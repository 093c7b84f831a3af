"""Many independent toy libraries, each with the code that uses it, tried in one lock."""

import re
import zlib
from dataclasses import dataclass, field, replace

import pytest

from support.distributions import core_metadata, wheel
from support.index import Index
from support.project import Project

OLD, NEW = "1.0", "2.0"
_NAMES = re.compile(r"(?<![A-Za-z])(?:lib|app|old|Old|OLD)(?![a-z])")
MODEL = "class Model:\n    def fit(self): pass\n"
WITH_OLD = MODEL + "    def old(self): pass\n"
LOADS = "def load() -> Model:\n    return _registry[0]\n"
CALLS_STEP = """class Base:
    def step(self, x{0}): pass
    def run(self):
        self.step(1{0})
"""
WRAPS = """import functools
def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper
"""


@dataclass
class Case:
    """A library at 1.0 and 2.0. In every text, `lib`, `app` and `old` get the case's number.

    A text stands for the package's `__init__.py`, or for the script. A dict names each file.
    """

    code: str | dict
    old: str | dict = "def old(*args): pass"
    new: str | dict = ""
    app: str | dict | None = None
    """A package between the code and the library."""
    encoding: str = "utf-8"
    wheel: dict = field(default_factory=dict)


def package(init="", **modules):
    return {"lib/__init__.py": init} | {f"lib/{name}.py": text for name, text in modules.items()}


def in_a_package(case):
    """The same code in a package's function, which the script calls."""
    body = "".join(f"    {line}\n" for line in case.code.splitlines())
    return replace(case, code="import app\napp.run(input())", app=f"def run(data):\n{body}")


def each_of(cases, known_faults):
    """Parametrises a test by the names of the cases."""
    marks = {name: [known_fault(reason)] for name, reason in known_faults.items()}
    assert marks.keys() <= cases.keys()
    names = [pytest.param(name, marks=marks.get(name, [])) for name in cases]
    return pytest.mark.parametrize("name", names)


def known_fault(reason):
    return pytest.mark.xfail(strict=True, reason=reason)


class Batch:
    def __init__(self, folder, cases, *flags, **index_settings):
        self._numbers = {name: f"{number:03}" for number, name in enumerate(cases)}
        index = Index()
        vars(index).update(index_settings)
        self.project = Project.on_index(folder / "project", index)
        try:
            asked = [self._add(index, name, case) for name, case in cases.items()]
            self.report = self.project.lock("\n".join(asked), *flags).stdout
        finally:
            index.close()
        self._pins = self.project.pins()

    def pin(self, name):
        return self._pins[f"lib{self._numbers[name]}"]

    def said(self, name):
        """The lock's reasons for that library's pin, without the numbers."""
        number = self._numbers[name]
        rules = (each for each in self.project.record()["rules"] if f"lib{number}" in each["id"])
        return "\n".join(each["reason"] for each in rules).replace(number, "")

    def _add(self, index, name, case):
        def numbered(content):
            number = self._numbers[name]
            if isinstance(content, bytes):
                return content
            return _NAMES.sub(lambda found: found[0] + number, content)

        def files(source, main):
            named = {main: source} if isinstance(source, str) else source
            return {numbered(path): numbered(content) for path, content in named.items()}

        def publish(release, source, *needs, **options):
            contents = files(source, f"{release[:3]}/__init__.py")
            add_wheel(index, numbered(release), contents, *map(numbered, needs), **options)

        publish(f"lib {OLD}", case.old, **case.wheel)
        publish(f"lib {NEW}", case.new, **case.wheel)
        for path, content in files(case.code, "use_lib.py").items():
            self.project.write(path, content.encode(case.encoding))
        if case.app is not None:
            publish("app 1.0", case.app, "lib")
        return numbered("lib" if case.app is None else "app")


def add_wheel(index, release, files, *requires, tag="py3-none-any"):
    """With exactly these files."""
    name, version = release.split()
    metadata = core_metadata(name, version, requires)
    index.add_file(name, *wheel(name, version, metadata, tag, files=files, module=False))


def cython(*names, compress=lambda text: zlib.compress(text, 9)):
    """A package that takes its names from a module with packed strings, as Cython 3.2 makes."""
    strings = compress("".join(["__test__", *names, " " * 200]).encode())
    return package("from ._c import *") | {"lib/_c.abi3.so": b"\x7fELF\0PyModule\0cython" + strings}
