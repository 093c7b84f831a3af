"""Each kind of use holds its library, in the project's code and in a package that it calls."""

import pytest

from support.apis import (
    CALLS_STEP,
    LOADS,
    MODEL,
    NEW,
    OLD,
    WITH_OLD,
    WRAPS,
    Batch,
    Case,
    cython,
    each_of,
    in_a_package,
    package,
)

NATIVE = {"tag": "py3-none-manylinux_2_17_x86_64"}
FORWARDS = "def _inner(x{}): pass\ndef f(x, **kwargs):\n    return _inner(x, **kwargs)"
DATACLASS = "from dataclasses import dataclass\n@dataclass\nclass Options:\n    size: int = 1\n"
TABLE = """_moved = {{{}}}
def __getattr__(name):
    if name in _moved:
        return _moved[name]
    raise AttributeError(name)
"""
LAZY = """import importlib
_where = {{"core": ["fit", {}]}}
def __getattr__(name):
    for module, names in _where.items():
        if name in names:
            return getattr(importlib.import_module("." + module, __name__), name)
    raise AttributeError(name)
"""
TOMBSTONE = """def __getattr__(name):
    if name == "old":
        raise AttributeError("old was removed")
    raise AttributeError(name)
"""
TAKES = """from . import core
for name in ["new", "fit", "load", {}]:
    globals()[name] = getattr(core, name)
"""
BACKPORTS = """import typing
def defines(name):
    globals()[name] = getattr(typing, name)
if defines("Any"): pass
if defines("List"): pass
exec('''class Late: pass''')
""".replace("'''", '"""')
CHECKS = """import inspect
def checked(function):
    names = inspect.signature(function).parameters
    def wrapper(*args, **kwargs):
        kwargs = check(dict(zip(names, args)), kwargs)
        return function(*args, **kwargs)
    return wrapper
"""
EXPORTS = """from collections.abc import Callable
def set_module(name) -> Callable:
    def decorate(function):
        function.__module__ = name
        return function
    return decorate
export = set_module("lib")
"""
ADDS_UP = "from . import a, b\nfrom .b import *\n__all__ = ['b']\n__all__ += a.__all__\n"
MOVES_AXES = """class moves:
    def __call__(self, function):
        def wrapper(*args, **kwargs):
            kwargs["axis"] = -1
            return function(*args, **kwargs)
        return wrapper
def unrelated(function, given):
    return {key: given[key] for key in given if key in signature(function).parameters}
"""
BINDS = """def checks(function):
    def wrapper(*args, **kwargs):
        check(signature(function).bind(*args, **kwargs))
        return function(*args, **kwargs)
    return wrapper
"""
AS_A_SCRIPT = "\nif __name__ == '__main__':\n    from lib import f\n"
HAS_SUBCLASSES = """class Sub(Model): pass
'''
class providing what a Model does not
'''
class Other:
    def old(self): pass
"""
A_PROPERTY = "    @property\n    def old(self):\n        return 1\n"
UNTYPED = LOADS.replace(" -> Model", "")
SETS_ANY = MODEL + "    def set(self, key, value):\n        setattr(self, key, value)\n"
CACHES = """class Cache:
    def __call__(self, level):
        return lambda function: memory.cache(function) if level else function
cache = Cache()
@cache(level=1)
"""
IS_WRAPPED = f"""from typing import TYPE_CHECKING
{WRAPS}
def jit(function):
    return compiled(function)
if not TYPE_CHECKING:
    jit = logged(jit)
@jit
"""
MINE = "import lib\nclass Mine(lib.Model):\n"


def compiled(*names, stub):
    binary = "\0".join(["\x7fELF", "PyInit__c", "PyModule_Create2", *names, ""])
    files = package("from ._c import *") | {"lib/_c.abi3.so": binary}
    return files | ({"lib/_c.pyi": "".join(f"def {n}(): ...\n" for n in names)} if stub else {})


def member(code, **more):
    return Case(code, WITH_OLD, MODEL, **more)


def call(arguments, old, new, before="", **more):
    old, new = (f"{before}def f({each}): pass" for each in (old, new))
    return Case(f"import lib\nlib.f({arguments})", old, new, **more)


ANYWHERE = {
    "module": Case("import lib.gone", package(gone=""), ""),
    "name from a module": Case("from lib.gone import x", package(gone="x = 1"), ""),
    "imported name": Case("from lib import old"),
    "attribute": Case("import lib\nlib.old"),
    "annotated variable": Case("from lib import old", "old: dict[str, int] = {}"),
    "made by the standard library": Case(
        "import lib\nlib.old(1)", "import functools\nold = functools.partial(print)"
    ),
    "named tuple": Case(
        "from lib import Old", "import collections\nOld = collections.namedtuple('Old', 'a')"
    ),
    "class attribute made by the standard library": Case(
        "import lib\nlib.Model.old", f"import re\n{MODEL}    old = re.compile('a')", MODEL
    ),
    "no longer in a loop's list": Case(
        "import lib\nlib.old",
        package(TAKES.format("'old'"), core="old = new = 1"),
        package(TAKES.format(""), core="old = new = 1"),
    ),
    "beside names that tests and a literal exec make": Case(
        "from lib import old, Late, List", f"{BACKPORTS}old = 1", BACKPORTS
    ),
    "alias": Case("import lib as l\nl.old()"),
    "alias by assignment": Case("import lib\nl = lib\nl.old()"),
    "chain": Case(
        "import lib\nlib.sub.old()",
        package("from . import sub", sub="def old(): pass"),
        package("from . import sub", sub=""),
    ),
    "re-exported with a star": Case(
        "from lib import old",
        package("from .core import *", core="old = 1"),
        package("from .core import *", core="new = 1"),
    ),
    "dropped from __all__": Case(
        "from lib import old",
        package("from .core import *", core="__all__ = ['old', 'new']\nold = new = 1"),
        package("from .core import *", core="__all__ = ['new']\nold = new = 1"),
    ),
    "no longer added to __all__": Case(
        "from lib import old",
        *(
            package("from .core import *")
            | {"lib/core/__init__.py": ADDS_UP + more, "lib/core/a.py": "new = 1"}
            | {"lib/core/b.py": "__all__ = ['old']\nold = 1"}
            for more in ("__all__ += b.__all__\n", "")
        ),
    ),
    "deleted after use": Case("from lib import old", new="old = 1\ndel old"),
    "import_module": Case(
        "import importlib\nimportlib.import_module('lib.gone')", package(gone="")
    ),
    "in an f-string": Case("import lib\nprint(f'{lib.old()}')"),
    "in a comprehension": Case("import lib\nx = [lib.old(n) for n in range(3)]"),
    "as a decorator": Case("import lib\n@lib.old\ndef f(): pass"),
    "as a base class": Case("import lib\nclass A(lib.Old): pass", "class Old: pass"),
    "under another error's try": Case(
        "import lib\ntry:\n    lib.old()\nexcept KeyError:\n    pass"
    ),
    "under a plain with": Case("import lib\nwith open('x') as f:\n    lib.old(f)"),
    "method": member("import lib\nlib.Model().old()"),
    "method through a variable": member("from lib import Model\nm = Model()\nm.old()"),
    "method of the class itself": member("import lib\nlib.Model.old(None)"),
    "inherited method": Case(
        "import lib\nlib.Child().old()",
        *(
            package("from .a import Model\nclass Child(Model): pass", a=a)
            for a in (WITH_OLD, MODEL)
        ),
    ),
    "method of an annotated result": Case(
        "import lib\nlib.load().old()",
        *(a + LOADS for a in (WITH_OLD, MODEL)),
    ),
    "member of an enum": Case(
        "import lib\nlib.Mode.OLD",
        *(f"import enum\nclass Mode(enum.Enum):\n    A = 1\n{a}" for a in ("    OLD = 2", "")),
    ),
    "keyword": call("1, squared=False", "x, squared=True", "x"),
    "too many positional": call("1, 2", "x, y=0", "x"),
    "now keyword-only": call("1, 2", "x, y=0", "x, *, y=0"),
    "now positional-only": call("x=1", "x", "x, /"),
    "newly required": call("1", "x, y=0", "x, y"),
    "keyword through a decorator": call("1, old=2", "x, old=0", "x", WRAPS + "@logged\n"),
    "keyword through kwargs": Case(
        "import lib\nlib.f(1, old=2)", FORWARDS.format(", old=0"), FORWARDS.format("")
    ),
    "keyword of a constructor": Case(
        "import lib\nlib.Model(old=1)",
        *(f"class Model:\n    def __init__(self{a}): pass" for a in (", old=0", "")),
    ),
    "keyword through a decorating class": call(
        "1, old=2", "x, old=0", "x", MOVES_AXES + "@moves()\n"
    ),
    "positional through a decorator that checks": call(
        "1, 2", "x, y", "x, *, y", BINDS + "@checks\n"
    ),
    "keyword of what a script block imports again": Case(
        "import lib\nlib.f(old=1)",
        f"def f(old=0): pass{AS_A_SCRIPT}",
        f"def f(): pass{AS_A_SCRIPT}",
    ),
    "newly required by __new__": Case(
        "import lib\nlib.Model()",
        *(f"class Model:\n    def __new__(cls, task{a}): pass" for a in ("=None", "")),
    ),
    "constructor that only raises": Case(
        "import lib\nlib.Model(1)",
        *(
            f"class Model:\n    def __init__(self, x):\n        {a}"
            for a in ("pass", "raise E(why)")
        ),
    ),
    "constructor lost altogether": Case(
        "import lib\nlib.Model(old=1)",
        "class Model:\n    def __init__(self, old=0): pass",
        "class Model:\n    pass",
    ),
    "field of a dataclass": Case(
        "import lib\nlib.Options(old=1)", DATACLASS + "    old: int = 0", DATACLASS
    ),
    "newly required field": Case(
        "import lib\nlib.Options()", DATACLASS, DATACLASS.replace(" = 1", "")
    ),
    "compiled, with a stub": Case(
        "import lib\nlib.old()",
        compiled("fit", "old", stub=True),
        compiled("fit", stub=True),
        wheel=NATIVE,
    ),
    "compiled, with only its binary": Case(
        "import lib\nfrom lib._c import old",
        compiled("fit", "old", stub=False),
        compiled("fit", stub=False),
        wheel=NATIVE,
    ),
    "beside Cython's compressed strings": Case("from lib import old", new=cython("fit")),
    "from a module that only reads its globals": Case(
        "from lib import old", new="pairs = list(globals().copy().items())"
    ),
    "from a module with a class of its own": Case(
        "from lib import old",
        new="import sys, types\nclass M(types.ModuleType):\n    def new(self): pass\n"
        "sys.modules[__name__].__class__ = M",
    ),
    "keyword through a decorator that reads the signature": call(
        "1, old=2", "x, old=0", "x", CHECKS + "@checked\n"
    ),
    "keyword through a decorator that a call made": call(
        "1, old=2", "x, old=0", "x", EXPORTS + "@export\n"
    ),
    "keyword through a decorator that another module made": Case(
        "import lib\nlib.f(1, old=2)",
        *(
            package(f"from .core import export\n@export\ndef f({each}): pass", core=EXPORTS)
            for each in ("x, old=0", "x")
        ),
    ),
    "keyword that a decorator says is gone": Case(
        "import lib\nlib.f(1, old=2)",
        "def f(x, old=0): pass",
        "from other import removed_parameters\n@removed_parameters('old')\ndef f(x): pass",
    ),
    "module named unlike its distribution": Case(
        "from other_lib import old", {"other_lib.py": "old = 1"}, {"other_lib.py": ""}
    ),
    "namespace package": Case(
        "from space.lib import old",
        {"space/lib/__init__.py": "old = 1"},
        {"space/lib/__init__.py": ""},
    ),
    "table of __getattr__": Case(
        "import lib\nlib.old", TABLE.format("'a': 1, 'old': 2"), TABLE.format("'a': 1")
    ),
    "lazy module": Case(
        "from lib import old",
        package(LAZY.format("'old'"), core="fit = old = 1"),
        package(LAZY.format(""), core="fit = 1"),
    ),
    "__getattr__ that only refuses": Case("import lib\nlib.old", new=TOMBSTONE),
    "function that only refuses": Case(
        "import lib\nlib.old()", new="def old():\n    raise RuntimeError('old was removed')"
    ),
}
OWN = {
    "star import": Case("from lib import *\nold()"),
    "function that nothing calls": Case("def f():\n    from lib import old"),
    "async method": Case("import lib\nclass A:\n    async def f(self):\n        await lib.old()"),
    "default value": Case("import lib\ndef f(x=lib.old): pass"),
    "evaluated annotation": Case("import lib\ndef f(x: lib.old): pass"),
    "annotation of a field": Case("import lib\nclass A:\n    x: lib.old = None"),
    "under __main__": Case("import lib\nif __name__ == '__main__':\n    lib.old()"),
    "under an option": Case("import lib\ndef f(args):\n    if args.plot:\n        lib.old()"),
    "under a test of the data": Case(
        "import lib\ndef f(conversion):\n    if conversion > 1:\n        lib.old()"
    ),
    "after a test for a GPU": Case(
        "import lib\ndef f(t):\n    if t.cuda.is_available():\n        lib.old()"
    ),
    "in a raise": Case(
        "import lib\ndef f():\n    raise lib.Old('x')", "class Old(Exception): pass"
    ),
    "as a caught error": Case(
        "import lib\ntry:\n    f()\nexcept lib.Old:\n    pass", "class Old(Exception): pass"
    ),
    "in a handler of another error": Case(
        "import lib\ntry:\n    open('cache')\nexcept FileNotFoundError:\n    lib.old()"
    ),
    "augmented": Case("import lib\nlib.old += 1", "old = 1"),
    "global set in a function": member(
        "import lib\ndef load():\n    global m\n    m = lib.Model()\ndef f():\n    m.old()"
    ),
    "annotated parameter": member("import lib\ndef f(m: lib.Model):\n    m.old()"),
    "attribute of self": member(
        "import lib\nclass A:\n    def __init__(self):\n        self.m = lib.Model()\n"
        "    def f(self):\n        self.m.old()"
    ),
    "inherited by an own class": member(MINE + "    def f(self):\n        self.old()"),
    "through super": member(MINE + "    def f(self):\n        super().old()"),
    "attribute that a constructor sets": Case(
        "import lib\nlib.Model().old",
        *(f"class Model:\n    def __init__(self):\n        self.{a} = 1" for a in ("old", "new")),
    ),
    "receiver of unknown type": Case(
        "import lib\ndef f(frame):\n    frame.old()",
        MODEL + "    def old(self): pass",
        MODEL,
    ),
    "override": Case(
        "import lib\nclass Mine(lib.Base):\n    def step(self, x): pass",
        CALLS_STEP.format(""),
        CALLS_STEP.format(", count=1"),
    ),
    "newly abstract method": Case(
        MINE + "    pass\nMine()",
        "import abc\nclass Model(abc.ABC):\n    def fit(self): pass",
        "import abc\nclass Model(abc.ABC):\n    @abc.abstractmethod\n    def fit(self): pass",
    ),
    "through an own module": Case(
        {"use_lib.py": "from shared_lib import l\nl.old()", "shared_lib.py": "import lib as l"}
    ),
    "keywords in a literal dict": call("1, **{'old': 2}", "x, old=0", "x"),
    "keyword of a method of something unknown": Case(
        "import lib\ndef draw(axes):\n    axes.stem_lib(1, old=2)",
        *(
            f"class A:\n    def stem_lib(\n        self,\n        x{a}\n    ): pass"
            for a in (", old=0", "")
        ),
    ),
    "keyword of a method that a list has too": Case(
        "import lib\ndef add(frame):\n    frame.append(1, old=True)",
        *(
            f"class Index:\n    def append(self, x): pass\n{a}"
            for a in ("class Frame:\n    def append(self, x, old=False): pass", "")
        ),
    ),
    "keywords in a variable": Case(
        "import lib\noptions = dict(old=2)\nlib.f(**options)", "def f(old=0): pass", "def f(): pass"
    ),
    "keyword that **kwargs once took": Case(
        "import lib\nlib.f(old=1)",
        "def f(**kw):\n    if empty():\n        add(**kw)",
        "def f(): pass",
    ),
    "keyword of a method whose class only the pin shows": Case(
        "import lib\nlib.load().fit(old=1)",
        MODEL.replace("self", "self, old=0") + LOADS.replace(" -> Model", ""),
        MODEL + LOADS,
    ),
    "method that only an unrelated class has": Case(
        "import lib\nlib.load().old()", *(a + HAS_SUBCLASSES + LOADS for a in (WITH_OLD, MODEL))
    ),
    "method that is now only a parameter's name": Case(
        "import lib\nlib.load().old()",
        WITH_OLD + LOADS,
        f"{MODEL}    def f(\n        self,\n        old: int\n    ): 0\n{HAS_SUBCLASSES}{LOADS}",
    ),
    "property of something that the library gave": Case(
        "import lib\nlib.load()['a'].old.size", MODEL + A_PROPERTY + UNTYPED, MODEL + UNTYPED
    ),
    "property of a class that can be given any attribute": Case(
        "import lib\nlib.Model().old", SETS_ANY + A_PROPERTY, SETS_ANY
    ),
    "method of a class that had another name": Case(
        "import lib\nlib.load().old()", WITH_OLD.replace("Model", "Net") + UNTYPED, MODEL + LOADS
    ),
    "property that only says that it is gone": Case(
        "import lib\nlib.Model().old",
        MODEL + A_PROPERTY,
        MODEL + A_PROPERTY.replace("return 1", "raise AttributeError('it was replaced')"),
    ),
    "method that only says that it is gone": Case(
        "import lib\nlib.Model().old()",
        WITH_OLD,
        MODEL + "    def old(self):\n        raise ValueError('it was removed')",
    ),
    "class whose base only refuses": Case(
        "import lib\nlib.Model(1)",
        "class Model:\n    def __init__(self, x): pass",
        "class Gone:\n    def __init__(self, *a, **kw):\n        raise NotImplementedError(WHY)\n"
        "class Model(Gone):\n    def __init__(self, *a, **kw):\n        super().__init__(*a, **kw)",
    ),
    "positional through a decorator that is an object": call("1", "x", "*, x", CACHES),
    "keyword through a decorator that is itself wrapped": call("old=1", "old", "", IS_WRAPPED),
    "keyword of a partial": Case(
        "import functools, lib\nfunctools.partial(lib.f, old=1)()",
        "def f(old=0): pass",
        "def f(): pass",
    ),
}
CASES = {
    **ANYWHERE,
    **OWN,
    **{f"a package's {name}": in_a_package(case) for name, case in ANYWHERE.items()},
}
KNOWN_FAULTS = {
    "newly abstract method": "abstract methods are not judged",
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return Batch(tmp_path_factory.mktemp("uses"), CASES)


@each_of(CASES, KNOWN_FAULTS)
def test_it_holds_the_library(batch, name):
    assert batch.pin(name) == OLD


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("module", "use_lib.py:1 imports lib.gone, which lib 2.0 removed."),
        ("alias", "use_lib.py:2 uses lib.old, which lib 2.0 removed."),
        ("method", "use_lib.py:2 uses lib.Model.old, which lib 2.0 removed."),
        ("property of something that the library gave", "reads .old, which lib 2.0 removed."),
        ("keyword", "use_lib.py:2 passes squared= to lib.f, which lib 2.0 removed."),
        ("newly required", "use_lib.py:2 calls lib.f without y, which lib 2.0 requires."),
        ("too many positional", "passes 2 positional arguments to lib.f, which lib 2.0 no longer"),
        ("override", "use_lib.py:3 overrides lib.Base.step without count=, which lib 2.0 passes."),
    ],
)
def test_the_lock_says_which_line_and_why(batch, name, sentence):
    assert sentence in batch.said(name)


def test_a_parameter_that_became_positional_is_not_said_to_be_removed(batch):
    assert "removed" not in batch.said("now positional-only")


@pytest.mark.parametrize("settings", [{"html": True}, {"html": True, "ranges": False}], ids=str)
def test_a_plain_index_gives_the_same_lock(batch, tmp_path, settings):
    some = dict(list(CASES.items())[::7])
    plain = Batch(tmp_path, some, **settings)
    assert {name: plain.pin(name) for name in some} == {name: batch.pin(name) for name in some}
    assert "could not be checked" not in plain.report


def test_no_code_holds_nothing_for_the_project(tmp_path):
    some = {name: CASES[name] for name in ("keyword", "a package's keyword")}
    some["on import"] = Case("", app="from lib import old")
    unread = Batch(tmp_path, some, "--no-code")
    assert [unread.pin(name) for name in some] == [NEW, NEW, OLD]
