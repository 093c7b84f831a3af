"""Code that works on the newest release keeps it."""

import pytest

from support.apis import (
    CALLS_STEP,
    LOADS,
    MODEL,
    NEW,
    WITH_OLD,
    Batch,
    Case,
    each_of,
    in_a_package,
)


def using(code, **more):
    return Case(f"import sys, lib\n{code}", **more)


def member(code, **more):
    return Case(f"import lib\n{code}", WITH_OLD, MODEL, **more)


def passing(between):
    code = f"options = {{'old': 1}}\n{between}\nlib.f(**options)"
    return using(code, old="def f(old=0): pass", new="def f(): pass")


def drawing(new, own=""):
    old = "class A:\n    def draw_lib(self, old=0): pass"
    return using(f"def f(x):\n    x.draw_lib(old=1)\n{own}", old=old, new=f"class A:\n{new}")


def reading(code, new=""):
    loads = "def load():\n    return _registry[0]\n"
    old = f"{MODEL}    @property\n    def old(self): pass\n"
    return using(code, old=old + loads, new=MODEL + new + loads)


USES_UP = """def lenient(function):
    def wrapper(*args, **kwargs):
        return function(**dict(zip(["x"], args)), **kwargs)
    return wrapper
@lenient
def f(*, x): pass
"""
SELDOM = (
    "class Base:\n    def step(self, x{0}): pass\n    def a(self): self.step(1)\n"
    "    def b(self): self.step(2)\n    def c(self): self.step(3{0})"
)
GUARDS = {
    "version test": using("if lib.__version__ < '2':\n    lib.old()"),
    "version in a flag": using(
        "before = lib.__version__.startswith('1.')\nif before:\n    lib.old()"
    ),
    "version unpacked": using(
        "major, minor = map(int, lib.__version__.split('.'))\nif major < 2:\n    lib.old()"
    ),
    "version in two steps": using("v = lib.__version__\nn = int(v[0])\nif n < 2:\n    lib.old()"),
    "version from metadata": using(
        "from importlib import metadata\nv = metadata.version('lib')\nif v < '2':\n    lib.old()"
    ),
    "version matched": using("match lib.__version__[0]:\n    case '1':\n        lib.old()"),
    "Python's version": using("if sys.version_info < (3, 8):\n    lib.old()"),
    "another system": using("import os\nif os.name == 'nt':\n    lib.old()"),
    "hasattr": using("if hasattr(lib, 'old'):\n    lib.old()"),
    "hasattr in an expression": using("x = hasattr(lib, 'old') and lib.old"),
    "hasattr of the successor": using("f = lib.new if hasattr(lib, 'new') else lib.old"),
    "getattr or": using("f = getattr(lib, 'new', None) or lib.old"),
    "getattr and then a test": using(
        "f = getattr(lib, 'new', None)\nif f is None:\n    f = lib.old"
    ),
    "__all__": using("if 'old' in lib.__all__:\n    lib.old()"),
    "try": using("try:\n    from lib import old\nexcept ImportError:\n    old = None"),
    "fallback": using(
        "try:\n    from lib import new\nexcept ImportError:\n    from lib import old"
    ),
    "flag from a try": using(
        "try:\n    from lib import new\n    modern = True\nexcept ImportError:\n"
        "    modern = False\nif not modern:\n    lib.old()",
        new="new = 1",
    ),
    "None from a try": using(
        "try:\n    from lib import old\nexcept ImportError:\n    old = None\n"
        "if old is not None:\n    old()"
    ),
    "None from a try, mentioned in a function": using(
        "try:\n    from lib import old\nexcept ImportError:\n    old = None\n"
        "def g(x):\n    if x:\n        print(old)\n    elif old:\n        old()\ng(len(''))"
    ),
    "errors in a tuple": using(
        "errors = (ImportError, AttributeError)\ntry:\n    lib.old()\nexcept errors:\n    pass"
    ),
    "signature inspected": Case(
        "import inspect, lib\nnames = inspect.signature(lib.f).parameters\nif 'old' in names:\n"
        "    lib.f(old=1)",
        "def f(old=0): pass",
        "def f(): pass",
    ),
    "suppress": using(
        "import contextlib\nwith contextlib.suppress(AttributeError):\n    lib.old()"
    ),
    "own suppress": using("with ignoring(ImportError):\n    from lib import old"),
    "installed by its metadata": using(
        "try:\n    get_distribution('other')\nexcept DistributionNotFound:\n    pass\n"
        "else:\n    lib.old()"
    ),
    "type checking": using(
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from lib import old"
    ),
    "if False": using("if False:\n    lib.old()"),
    "monkeypatch": using("lib.old = len\nlib.old([])"),
    "setattr": using("setattr(lib, 'old', len)\nlib.old([])"),
    "setattr in a loop": using("for name in ['old']:\n    setattr(lib, name, len)\nlib.old([])"),
    "patch of __dict__": using("lib.__dict__['old'] = len\nlib.old([])"),
    "patch of a class": member("lib.Model.old = lambda self: 1\nlib.Model().old()"),
    "patch of an instance": member("m = lib.Model()\nm.old = print\nm.old()"),
    "patch of a function": Case(
        "import lib\nreal = lib.f\nlib.f = lambda x, old: real(x)\nlib.f(1, old=2)",
        "def f(x, old=0): pass",
        "def f(x): pass",
    ),
    "stand-in module": Case(
        "import sys, types\nsys.modules['lib.gone'] = types.ModuleType('gone')\nimport lib.gone",
        {"lib/__init__.py": "", "lib/gone.py": ""},
    ),
    "rebound": using("lib = make()\nlib.old"),
    "loop variable": using("x = [lib.old for lib in things]"),
    "lambda's parameter": using("f = lambda lib: lib.old"),
    "never there": Case("from lib import never_there"),
    "in a string": using("'''\nfrom lib import old\n'''\n# lib.old()"),
}
OWN = {
    "parameter": using("def f(lib):\n    return lib.old"),
    "early return": using(
        "def f():\n    if hasattr(lib, 'new'):\n        return lib.new()\n    return lib.old()"
    ),
    "after a return": using("def f():\n    return 1\n    lib.old()"),
    "after an exit for the version": using(
        "def f():\n    if lib.__version__ >= '2':\n        raise NotImplementedError\n    lib.old()"
    ),
    "helper that tests the version": using(
        "def modern():\n    return lib.__version__ >= '2'\nif not modern():\n    lib.old()"
    ),
    "flag from another module": Case(
        {
            "use_lib.py": "import lib\nfrom flags_lib import MODERN\nif not MODERN:\n    lib.old()",
            "flags_lib.py": "import lib\nMODERN = lib.__version__ >= '2'",
        }
    ),
    "flag in an attribute": using(
        "class A:\n    def __init__(self):\n        self.modern = hasattr(lib, 'new')\n"
        "    def f(self):\n        if not self.modern:\n            lib.old()"
    ),
    "function that only a guard calls": using(
        "def before_lib():\n    lib.old()\nif lib.__version__ < '2':\n    before_lib()"
    ),
    "function two calls behind a guard": using(
        "def inner_lib():\n    lib.old()\ndef outer_lib():\n    inner_lib()\n"
        "if lib.__version__ < '2':\n    outer_lib()"
    ),
    "class that only a guard builds": using(
        "class Before_lib:\n    def f(self):\n        lib.old()\nif lib.__version__ < '2':\n"
        "    Before_lib()"
    ),
    "module that only a guard imports": Case(
        {
            "use_lib.py": "try:\n    import before_lib\nexcept ImportError:\n    pass",
            "before_lib.py": "from lib import old",
        }
    ),
    "relative module that only a guard imports": Case(
        {
            "own_lib/__init__.py": "try:\n    from . import before_lib\nexcept ImportError: pass",
            "own_lib/before_lib.py": "from lib import old",
        }
    ),
    "expected to raise": using(
        "def test():\n    with pytest.raises(AttributeError):\n        lib.old()"
    ),
    "skipped test": using(
        "@pytest.mark.skipif(lib.__version__ >= '2', reason='gone')\ndef test():\n    lib.old()"
    ),
    "skipped file": using(
        "pytestmark = pytest.mark.skipif(lib.__version__ >= '2', reason='gone')\ndef test():\n"
        "    lib.old()"
    ),
    "mocked": using(
        "from unittest import mock\nwith mock.patch.object(lib, 'old', create=True):\n    lib.old()"
    ),
    "lazy annotation": Case(
        "from __future__ import annotations\nimport lib\ndef f(x: lib.old): pass"
    ),
    "annotation as a string": using("def f(x: 'lib.old'): pass"),
    "patch in another file": Case(
        {
            "use_lib.py": "import patch_lib, lib\nlib.old()",
            "patch_lib.py": "import lib as l\nl.old = print",
        }
    ),
    "own module of that name": Case(
        {"use_lib.py": "import lib\nlib.old()", "lib.py": "def old(): pass"}
    ),
    "own module beside the script": Case(
        {"jobs_lib/use.py": "import lib\nlib.old()", "jobs_lib/lib.py": "def old(): pass"}
    ),
    "own package under src": Case(
        {"use_lib.py": "import lib\nlib.old()", "src/lib/__init__.py": "def old(): pass"}
    ),
    "own name after a star": Case("from lib import *\ndef f():\n    return old()\ndef old(): pass"),
    "own global after a star": Case(
        "from lib import *\ndef load():\n    global old\n    old = 1\ndef f():\n    return old"
    ),
    "closure bound later": using(
        "def f():\n    def g():\n        return lib.old\n    lib = make()\n    return g()"
    ),
    "own subclass has it": member("class Mine(lib.Model):\n    def old(self): pass\nMine().old()"),
    "own subclass of an annotated class": member(
        "class Mine(lib.Model):\n    def old(self): pass\ndef f(m: lib.Model):\n    m.old()\n"
        "f(Mine())"
    ),
    "hook that own subclasses supply": member(
        "class A(lib.Model):\n    def f(self):\n        self.old()\nclass B(A):\n"
        "    def old(self): pass\nB().f()"
    ),
    "a subclass's subclass has it from a mixin": Case(
        "import lib\nlib.load().old()",
        WITH_OLD + LOADS,
        f"{MODEL}{LOADS}class Mixin:\n    def old(self): pass\nclass A(Model): pass\n"
        "if new:\n    class B(\n        A,\n        Mixin,\n    ):\n        pass",
    ),
    "an attribute that a function sets": Case(
        "import lib\nlib.load().old",
        WITH_OLD + LOADS,
        {"lib/__init__.py": MODEL + LOADS, "lib/b.py": "def fill(model):\n    model.old = 1"},
    ),
    "an unknown method's keyword is renamed by a decorator": drawing(
        "    @rename(\n        'old', 'new'\n    )\n    @other\n    def draw_lib(self, new=0): pass"
    ),
    "another class takes any keyword": drawing(
        "    def draw_lib(self): pass\nclass B:\n    def draw_lib(self, **options): pass"
    ),
    "the project's class takes the keyword": drawing(
        "    def draw_lib(self): pass", "class Mine:\n    def draw_lib(self, old): pass"
    ),
    "an enum's own __new__": using(
        "lib.Mode(1)",
        old="import enum\nclass Mode(enum.Enum):\n    def __new__(cls, value): pass",
        new="import enum\nclass Mode(enum.Enum):\n    def __new__(cls, value, label): pass",
    ),
    "a key that is taken out": passing("options.pop('old')"),
    "a key that is deleted": passing("del options['old']"),
    "keys that a function edits": passing("clean(options)"),
    "keys that are replaced": passing("if input():\n    options = {}"),
    "keys of one branch": passing("options = {}\nif is_legacy():\n    options = {'old': 1}"),
    "own mixin has it": member(
        "class Mixin:\n    def old(self): pass\nclass Mine(lib.Model, Mixin): pass\nMine().old()"
    ),
    "variable rebound in a loop": member(
        "m = lib.Model()\nfor n in range(2):\n    if n:\n        m.old()\n    m = make()"
    ),
    "global rebound in a function": member(
        "m = lib.Model()\ndef load():\n    global m\n    m = make()\nload()\nm.old()"
    ),
    "attribute replaced in a method": member(
        "class A:\n    def __init__(self):\n        self.m = lib.Model()\n    def f(self):\n"
        "        self.m = wrap(self.m)\n        self.m.old()"
    ),
    "unknown receiver, a builtin's method": Case(
        "import lib\ndef f(rows):\n    rows.append(1)", MODEL + "    def append(self): pass", MODEL
    ),
    "unknown receiver, a standard class's method": Case(
        "import lib\ndef f(parser):\n    parser.add_argument('x')",
        MODEL + "    def add_argument(self): pass",
        MODEL,
    ),
    "unknown receiver, an own method": Case(
        "import lib\nclass A:\n    def old(self): pass\ndef f(a):\n    a.old()",
        MODEL + "    def old(self): pass",
        MODEL,
    ),
    "unknown receiver, an own callable field": Case(
        "import lib, types\ndef f(a):\n    a.old()\nf(types.SimpleNamespace(old=print))",
        MODEL + "    def old(self): pass",
        MODEL,
    ),
    "unknown receiver, a compiled class's method": Case(
        "import lib, app\napp.load().old()",
        WITH_OLD,
        MODEL,
        {
            "app/__init__.py": "from ._c import load",
            "app/_c.abi3.so": "\x7fELF\0PyModule\0load\0old\0",
        },
    ),
    "member of a lazily annotated parameter": Case(
        "import lib\ndef f(x: 'lib.Old'):\n    x.fit()", "class Old:\n    def fit(self): pass"
    ),
    "a package's branch for a module that now only refuses to be imported": Case(
        "import app",
        {"lib/__init__.py": "", "old.py": "def read(): pass"},
        {"lib/__init__.py": "", "old.py": "raise ImportError('use lib')"},
        "try:\n    import old\nexcept ImportError:\n    import lib\nelse:\n    read = old.read",
    ),
    "handler that skips": using(
        "try:\n    lib.old()\nexcept AttributeError:\n    raise unittest.SkipTest('too new')"
    ),
    "override that only one caller of many breaks": Case(
        "import lib\nclass Mine(lib.Base):\n    def step(self, x): pass",
        SELDOM.format(""),
        SELDOM.format(", count=1"),
    ),
    "result that was once annotated as Any": Case(
        "import lib\nlib.load().other()",
        f"from typing import Any\n{MODEL}def load() -> Any: pass",
        f"{MODEL}def load() -> Model: pass",
    ),
    "read of a column that the code names": reading("t = lib.load()\nt['old'] = 1\nt.old"),
    "read of an option from elsewhere": reading("def f(options):\n    return options.old"),
    "read of what the library sets by name": reading("lib.load().old", "NAMES = ['old']\n"),
    "method that became an alias in a decorator's table": using(
        "def f(artist):\n    artist.get_old()",
        old="class A:\n    def get_old(self): pass",
        new="\n@define_aliases({'new': ['old']})\nclass A:\n    def get_new(self): pass",
    ),
    "positional that a decorator uses up": using("lib.f(1)", old="def f(x): pass", new=USES_UP),
    "method that only the annotated base refuses": using(
        "lib.load().old()",
        old=WITH_OLD + LOADS,
        new=f"{MODEL}    def old(self):\n        raise TypeError('no longer here')\n{LOADS}",
    ),
    "override with kwargs": Case(
        "import lib\nclass Mine(lib.Base):\n    def step(self, x, **more): pass",
        CALLS_STEP.format(""),
        CALLS_STEP.format(", count=1"),
    ),
}
CASES = {
    **GUARDS,
    **OWN,
    **{f"a package's {name}": in_a_package(case) for name, case in GUARDS.items()},
}
KNOWN_FAULTS = {
    "a package's setattr in a loop": "a package's patch of a computed name is dropped",
    "closure bound later": "an inner function is read before the outer one's later variables",
    "variable rebound in a loop": "only the first round is read",
    "attribute replaced in a method": "only the constructor's value is used",
    "unknown receiver, a compiled class's method": "other packages' binaries are not searched",
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return Batch(tmp_path_factory.mktemp("harmless"), {**CASES, "control": using("lib.old()")})


@each_of(CASES, KNOWN_FAULTS)
def test_the_newest_release_stays(batch, name):
    assert (batch.pin(name), batch.said(name)) == (NEW, "")


def test_the_same_lock_does_hold_a_plain_use(batch):
    assert batch.pin("control") != NEW
