"""A release that keeps a name in some roundabout way is not said to have removed it."""

import pytest

from support.apis import (
    MODEL,
    NEW,
    OLD,
    WITH_OLD,
    Batch,
    Case,
    cython,
    each_of,
)

RENAMES = """def renamed(before, after):
    def decorate(function):
        def wrapper(*args, **kwargs):
            if before in kwargs:
                kwargs[after] = kwargs.pop(before)
            return function(*args, **kwargs)
        return wrapper
    return decorate
"""
DROPS = """import inspect
def tolerant(function):
    known = inspect.signature(function).parameters
    def wrapper(*args, **options):
        return function(*args, **{k: v for k, v in options.items() if k in known})
    return wrapper
"""
SETS = "def fill({0}, name):\n    setattr({0}, name, 1)\n"
LAZY = "def __getattr__(name):\n    return 1\nif TYPE_CHECKING:\n"
LAZY += "".join(f"    from .core import name{n}\n" for n in range(100))
TABLE = "_table = {{{}}}\n__getattr__ = _deprecation_getattr(__name__, _table)\n"


def still_has_it(init, code="from lib import old", **modules):
    files = {f"lib/{name}.py": text for name, text in modules.items()}
    return Case(code, new={"lib/__init__.py": init, **files})


def still_takes_it(new, arguments="1, old=2", **more):
    return Case(f"import lib\nlib.f({arguments})", "def f(x, old=0): pass", new, **more)


def still_a_member(new, code="lib.Model().old()", **more):
    return Case(f"import lib\n{code}", WITH_OLD, new, **more)


def loaded_from_a_binary(code, stub=""):
    old = {"lib/__init__.py": "Old_create = 1", "lib/old.py": ""}
    new = {"lib/__init__.py": "names = globals()", "lib/lib.abi3.so": ""}
    stub += "".join(f"name{n}: int\n" for n in range(9))
    return Case(code, old, new | {"lib/__init__.pyi": stub})


def in_a_registry(key):
    files = {
        "lib/__init__.py": "from lib._data import maps\nglobals().update(load(maps))\n",
        "lib/__init__.pyi": "".join(f"name{n}: int\n" for n in range(9)),
        "lib/_data.py": f"maps = {{'{key}': 1}}",
    }
    return Case("from lib import old", new=files)


def borrowed_from_a_binary(name):
    files = {
        "lib/__init__.py": "",
        "lib/_c.abi3.so": f"\x7fELF\0PyInit__c\0PyModule_Create2\0{name}\0",
        "lib/core.py": "from lib import _c\ndef __getattr__(name):\n    from lib import _c\n"
        "    found = getattr(_c, name)\n    warn('a', 'b', 'c')\n    return found\ndel _c",
    }
    return Case(
        "from lib.core import old", {"lib/__init__.py": "", "lib/core.py": "old = 1"}, files
    )


SHIMS = {
    "submodule that a binary makes": loaded_from_a_binary("import lib.old"),
    "flat name that its stub nests": loaded_from_a_binary(
        "from lib import Old_create", "class Old:\n    def create(cls): ...\n"
    ),
    "alias": still_has_it("def new(): pass\nold = new"),
    "star": still_has_it("from .core import *", core="old = 1"),
    "star of a star": still_has_it("from .a import *", a="from .b import *", b="old = 1"),
    "extended __all__": still_has_it(
        "from .a import *", a="__all__ = ['x']\n__all__ += ['old']\nx = old = 1"
    ),
    "copies from a module whose alias it deletes": still_has_it(
        "import lib.core as _core\nfor name in _core.__all__:\n"
        "    globals()[name] = moved('use', 'the', 'core', getattr(_core, name))\ndel _core",
        core="__all__ = ['old']\nold = 1",
    ),
    "replaced by a stand-in for another module": still_has_it(
        "import sys\nsys.modules[__name__] = Redirect(locals(), 'lib.new.core')",
        **{"new/__init__": "", "new/core": "old = 1"},
    ),
    "copied from a registry that its stub leaves out": in_a_registry("old"),
    "borrowed from a binary whose alias it deletes": borrowed_from_a_binary("old"),
    "star from outside": still_has_it("from other import *"),
    "submodule": still_has_it("", old=""),
    "compiled submodule": Case(
        "from lib import old",
        new={"lib/__init__.py": "", "lib/old.cpython-311-x86_64-linux-gnu.so": ""},
    ),
    "unreadable binary": Case(
        "from lib import old",
        new={"lib/__init__.py": "from .core import *", "lib/core.abi3.so": ""},
    ),
    "does not parse": still_has_it("print 'Python 2'"),
    "open __getattr__": still_has_it("def __getattr__(name):\n    return 1"),
    "warning __getattr__": still_has_it(
        "def __getattr__(name):\n    if name == 'old':\n        warn('deprecated')\n"
        "        return 1\n    raise AttributeError(name)"
    ),
    "lazy module with a fallback by ending": Case(
        "from lib import BertFast",
        "BertFast = 1",
        {
            "lib/__init__.py": "import sys\nfrom .a import Lazy\n"
            "sys.modules[__name__] = Lazy({'core': ['Bert']})",
            "lib/a.py": "class Lazy:\n    def __getattr__(self, name):\n"
            "        if name.endswith('Fast'):\n            return getattr(self, name[:-4])",
        },
    ),
    "filled from a table, like py": still_has_it(
        "from ._lazy import fill\nfill(__name__, exports={'old': '._a:value'})",
        _lazy="def fill(name, exports): ...",
    ),
    "a module from such a table": Case(
        "from lib.old import value",
        {"lib/__init__.py": "", "lib/old.py": "value = 1"},
        "import lazy\nlazy.fill(__name__, exports={'old': {'value': '._a:value'}})",
    ),
    "a class as __getattr__, like matplotlib's": still_has_it(
        "from ._a import hook\n@hook\nclass __getattr__:\n    old = property(lambda self: 1)",
        _a="def hook(cls): ...",
    ),
    "hooked in from another package": still_has_it(
        "from ._a import hook\nhook(parent=__name__, child='other.api.old')",
        _a="def hook(parent, child): ...",
    ),
    "served by an importer": still_has_it(
        "import sys\nfrom ._a import Finder\nsys.meta_path.append(Finder(('old', 'six')))",
        _a="class Finder: ...",
    ),
    "__getattr__ by prefix": still_has_it(
        "def __getattr__(name):\n    if name.startswith('ol'):\n        return 1\n"
        "    raise AttributeError(name)"
    ),
    "__getattr__ with match": still_has_it(
        "def __getattr__(name):\n    match name:\n        case 'old':\n            return 1\n"
        "    raise AttributeError(name)"
    ),
    "imported table": still_has_it(
        "from ._names import MOVED\ndef __getattr__(name):\n    if name in MOVED:\n"
        "        return MOVED[name]\n    raise AttributeError(name)",
        _names="MOVED = {'old': 1}",
    ),
    "imported __getattr__": still_has_it(
        "from ._names import __getattr__", _names="def __getattr__(name):\n    return 1"
    ),
    "table of deprecations": still_has_it(TABLE.format("'old': ('use new', new)")),
    "global": still_has_it("def load():\n    global new, old\n    new = old = 1\nload()"),
    "setattr on itself": still_has_it("import lib as me\nfor n in NAMES:\n    setattr(me, n, 1)"),
    "setattr on this module": still_has_it("from .a import *", a=SETS.format("this_module")),
    "moved, beside the lazy names": still_has_it(LAZY + "MOVED = {'lib.old': 1}"),
    "computed table": still_has_it("t = {}\nt['a'] = t['b'] = 1\nt.update(x)\nlocals().update(t)"),
    "made by a literal exec": still_has_it('exec("""def old(): pass""")'),
    "starred by a literal exec": still_has_it('exec("""from other import *""")'),
    "made by the test of an if": still_has_it(
        "def make(name):\n    globals()[name] = 1\nif make('old'): pass\nif make('new'): pass"
    ),
    "globals": still_has_it("globals().update(load())"),
    "computed names": Case(
        "from lib import get_old",
        "get_old = 1",
        "for n in ('old', 'new'):\n    globals()['get_' + n] = 1",
    ),
    "set by a submodule": still_has_it("from . import a", a="import lib\nlib.old = 1"),
    "registered by a decorator": still_has_it(
        "from . import a",
        a=(
            "import sys\ndef export(f):\n    setattr(sys.modules['lib'], f.__name__, f)\n"
            "@export\ndef old(): pass"
        ),
    ),
    "replaced module": still_has_it(
        "import sys\nclass M:\n    def old(self): pass\nsys.modules[__name__] = M()"
    ),
    "module with a class": still_has_it(
        "import sys, types\nclass M(types.ModuleType):\n    def old(self): pass\n"
        "sys.modules[__name__].__class__ = M"
    ),
    "aliased module": Case(
        "import lib.gone",
        {"lib/__init__.py": "", "lib/gone.py": ""},
        {
            "lib/__init__.py": "import sys\nfrom . import a\nsys.modules[__name__ + '.gone'] = a",
            "lib/a.py": "",
        },
    ),
    "after quotes in a pattern": still_has_it('pattern = r\'.*""".*\'\ndef old(): pass\n'),
    "after quotes in a comment": still_has_it(
        '# Docstrings start with """\ndef old(): pass\n# and end with """\n'
    ),
    "after quotes in a string": still_has_it('START = \'"""\'\ndef old(): pass\nEND = \'"""\'\n'),
    "with old Mac line ends": still_has_it("def new(): pass\rdef old(): pass\r"),
    "assigned with a walrus": still_has_it("if (old := 1):\n    pass"),
    "unpacked": still_has_it("new, (old, *rest) = 1, (2, 3)"),
    "renamed keyword": still_takes_it(RENAMES + "@renamed('old', 'new')\ndef f(x, new=0): pass"),
    "filtered keyword": still_takes_it(DROPS + "@tolerant\ndef f(x): pass"),
    "swallowed keyword": still_takes_it("def f(x, **kwargs): pass"),
    "popped keyword": still_takes_it(
        "def g(x): pass\ndef f(x, **kwargs):\n    kwargs.pop('old', None)\n    g(x, **kwargs)"
    ),
    "rewrapped": still_takes_it(DROPS + "def f(x): pass\nf = tolerant(f)"),
    "defined two ways": still_takes_it(
        "import sys\nif sys.maxsize:\n    def f(x, old=0): pass\nelse:\n    def f(x): pass"
    ),
    "unpacked arguments": still_takes_it("def f(x, y): pass", "*pair"),
    "keyword that a decorator's helper drops": still_takes_it(
        "def clean(options):\n    return {k: options[k] for k in options.keys() - {'old'}}\n"
        "def lenient(f):\n    return lambda x, **options: f(x, **clean(options))\n"
        "@lenient\ndef f(x): pass"
    ),
    "member that a function adds to the class": still_a_member(
        {
            "lib/__init__.py": f"from . import ops\n{MODEL}ops.add_methods(Model)",
            "lib/ops.py": "def add_methods(cls):\n    for name, f in dict(old=len).items():\n"
            "        setattr(cls, name, f)",
        }
    ),
    "standard object behind a computed __all__": still_has_it(
        "from .a import *", a="import re\nold = re.compile('a')\n__all__ = list(names())"
    ),
    "None behind a computed __all__": still_has_it(
        "from .a import *", a="old = None\n__all__ = list(names())"
    ),
    "among Cython's compressed strings": Case(
        "from lib import kept", "kept = 1", cython("fit", "kept")
    ),
    "among Cython's strings, compressed in an unknown way": Case(
        "from lib import old", new=cython("fit", compress=lambda text: text[::-1])
    ),
    "moved to a base": still_a_member(
        WITH_OLD.replace("Model", "Base") + "class Model(Base): pass"
    ),
    "delegated": still_a_member(
        MODEL + "    def __getattr__(self, name):\n        return getattr(self.inner, name)"
    ),
    "delegated to a table": still_a_member(
        "from ._a import TABLE\n"
        + MODEL
        + "    def __getattr__(self, name):\n        return TABLE[name]"
    ),
    "made for any name, like pytest's marks": still_a_member(
        "from ._a import Mark\n"
        + MODEL
        + "    def __getattr__(self, name):\n        return Mark(name)"
    ),
    "built in steps, like SQLAlchemy's func": still_a_member(
        MODEL + "    def __getattr__(self, name):\n        f = Model()\n        return f"
    ),
    "attached later": still_a_member(MODEL + "Model.old = Model.fit"),
    "attached by another module": still_a_member(
        {
            "lib/__init__.py": "from .a import Model\nfrom . import b",
            "lib/a.py": MODEL,
            "lib/b.py": "from .a import Model\nModel.old = Model.fit",
        }
    ),
    "attached by a decorator": still_a_member(
        {
            "lib/__init__.py": "from .a import aliased\n@aliased\n" + MODEL,
            "lib/a.py": "def aliased(cls):\n    cls.old = cls.fit\n    return cls",
        }
    ),
    "field of a named tuple": still_a_member(
        "from collections import namedtuple\nclass Model(namedtuple('Model', 'old new')): pass",
        "lib.Model(1, 2).old",
    ),
    "inherited through with_metaclass": still_a_member(
        "def with_metaclass(meta, *bases):\n    return type.__new__(meta, 'base', bases, {})\n"
        "class Base:\n    def old(self): pass\nclass Model(with_metaclass(type, Base)): pass"
    ),
    "set by a loop in the class": still_a_member(
        "class Model:\n    for k, v in {'old': 1}.items():\n        vars()[k] = v", "lib.Model.old"
    ),
    "set for each subclass": still_a_member(
        "def inject(cls):\n    for name in ['old']:\n        setattr(cls, name, len)\n"
        "class Base:\n    def __init_subclass__(cls):\n        inject(cls)\nclass Model(Base): pass"
    ),
    "from a metaclass": still_a_member(
        "class Meta(type):\n    def old(cls): pass\nclass Model(metaclass=Meta): pass",
        "lib.Model.old()",
    ),
}
KNOWN_FAULTS = {
    "registered by a decorator": "another module's setattr on the package is not seen",
}
GONE = {
    "not a key of the registry": in_a_registry("other"),
    "not in the binary that it borrows from": borrowed_from_a_binary("other"),
    "flat name of a class that is gone": loaded_from_a_binary("from lib import Old_create"),
    "only a method now": still_has_it(
        "class New:\n    def old(self):\n        pass\n# old is gone"
    ),
    "another global": still_has_it("def load():\n    global new\n    new = 1"),
    "setattr on something else": still_has_it("from .a import *", a=SETS.format("model")),
    "withdrawn in the table": still_has_it(TABLE.format("'old': ('use new', None)")),
    "not in the module that stands in": still_has_it(
        "import sys\nsys.modules[__name__] = Redirect(locals(), 'lib.new.core')",
        **{"new/__init__": "", "new/core": "new = 1"},
    ),
    "not in the table": still_has_it(TABLE.format("")),
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return Batch(tmp_path_factory.mktemp("shims"), SHIMS | GONE)


@each_of(SHIMS, KNOWN_FAULTS)
def test_the_newest_release_stays(batch, name):
    assert (batch.pin(name), batch.said(name)) == (NEW, "")


@each_of(GONE, {})
def test_what_only_looks_like_such_a_way_still_holds(batch, name):
    assert batch.pin(name) == OLD
