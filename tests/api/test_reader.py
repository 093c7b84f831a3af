"""The reader takes any text, and its shortcut sees the names that a full parse sees."""

import random
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lockgen.api.dynamic_names import read_dynamic_names
from lockgen.api.import_time import read_import_time
from lockgen.api.outline import outline
from lockgen.api.reader import read_function, read_module, read_outline
from lockgen.api.summary import Class, Function

LIBRARY = Path(sysconfig.get_path("stdlib"))
SMALL = [each for each in sorted(LIBRARY.glob("*.py")) if each.stat().st_size < 40_000]
SAMPLE = random.Random(0).sample(SMALL, 30)
EXPRESSIONS = st.recursive(
    st.sampled_from(
        [
            "a",
            "lib",
            "self",
            "None",
            "1",
            "'a'",
            "''",
            "...",
            "__all__",
            "__name__",
            "super()",
            "globals()",
            "()",
            "[]",
        ]
    ),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({}).b", "({})({})", "({})[{}]", "({} or {})", "(not {})", "({} < {})"),
                *("f(*{}, **{})", "(lambda a={}: {})", "[{} for a in {}]", "(a := {})"),
                *("({} if {} else a)", "setattr({}, {}, a)", "isinstance(a, {})", "{{{}: {}}}"),
                *("__import__({})", "Optional[{}]", "({} in {})", "({} is not None)"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)
SIMPLE = [
    *("{}", "a = {}", "a.b: {} = {}", "a += {}", "return {}", "del a", "raise {}", "global a"),
    *("from . import *", "from ... import a", "import lib.a as a", "__all__ = [{}]", "a, *b = {}"),
]
COMPOUND = [
    *("if {}:", "for a in {}:", "while {}:", "with {} as a.b:", "class A({}):", "@{}\nclass A:"),
    *("def f(self, a: {} = {}):", "def __getattr__(name) -> {}:", "@{}\nasync def f(*a, **b):"),
    *("try: pass\nexcept {}:", "if {}: pass\nelse:"),
]


def filled(forms):
    return st.builds(str.format, st.sampled_from(forms), EXPRESSIONS, EXPRESSIONS)


def block(head, body):
    return "\n    ".join([head, *"\n".join(body).splitlines()])


STATEMENTS = st.recursive(
    filled(SIMPLE),
    lambda inner: st.builds(block, filled(COMPOUND), st.lists(inner, min_size=1, max_size=3)),
    max_leaves=5,
)


def read_all(source):
    """Both summaries, after everything else that is ever read from a source."""
    cut, full = outline(source), read_module(source, "m", is_package=True, is_own=True)
    short = read_outline(cut, "m", is_package=True) or read_module(source, "m", is_package=True)
    read_import_time(cut, lambda: source, "m", {"m": True, "m.a": False}.get)
    for each in short.definitions:
        if isinstance(each, Function) and each.text is not None:
            read_function(cut.functions[each.text], each, short, "m", is_package=True)
    read_dynamic_names(source)
    return short, full


def names(summary):
    classes = (each for each in summary.definitions if isinstance(each, Class))
    return {*summary.names, *(f"{each.name}.{name}" for each in classes for name in each.members)}


@settings(max_examples=100)
@given(st.lists(STATEMENTS, max_size=3).map("\n".join))
def test_generated_source(source):
    short, full = read_all(source)
    assert full.error or names(short) == names(full)


def test_three_quotes_that_end_a_short_string_hide_nothing():
    """As in scipy 1.3, where an empty string follows the short one."""
    source = 'def a():\n    return "text."""\ndef b():\n    """Doc."""\n    pass\n'
    assert names(read_all(source)[0]) == {"a", "b"}


@pytest.mark.parametrize("path", SAMPLE, ids=lambda path: path.name)
def test_the_outline_of_a_real_module_has_its_names(path):
    short, full = read_all(path.read_text(encoding="utf-8"))
    assert (short.error, full.error) == (None, None)
    assert names(short) == names(full)


def test_damaged_source_gives_a_summary_or_an_error_with_a_line():
    chance = random.Random(0)
    scraps = ['"""', "'''", "\\", "\0", "\f", "\r", "(", ")", "\n", "\t", "def ", ":", "#", ""]
    sources = [path.read_text(encoding="utf-8")[:3000] for path in SAMPLE]
    for source in sources * 10:
        start = chance.randrange(len(source))
        damaged = source[:start] + chance.choice(scraps) + source[start + chance.randrange(40) :]
        for summary in read_all(damaged.rpartition("\n\n")[0]):
            assert summary.error is None or summary.error.partition(":")[0].isdigit()


@pytest.mark.parametrize(
    "source",
    [
        "def f(): [7, a]",
        "def f():\n    pass\n\fdef g(): pass",
        "def  f(): [7, a]",
        "def f(a,\nb): pass\nc = 1",
        "def f():\n    return [\n1]\nc = 1",
        "x = 'a\\\ndef f(): pass'\nc = 1",
        "class A:\n\tdef f(self):\n\t\tpass\n\tb = 1",
        'def f():\n    """a \\""" b"""\ndef g():\n    """c \\""" d"""\n',
        'def f(a): return a.strip(\'"""\')\ndef g(): pass\ndef h(a): return a.strip(\'"""\')',
    ],
)
def test_the_outline_of_awkward_source_has_its_names(source):
    short, full = read_all(source)
    assert names(short) == names(full)
