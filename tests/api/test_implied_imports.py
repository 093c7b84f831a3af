"""A call that would fail for want of an undeclared package adds that package."""

import pytest

from lockgen.rules.implied_imports import implied_imports
from lockgen.rules.modules import known_distribution

GRAPHS = """
def draw():
    import matplotlib.pyplot
def save(path):
    if path:
        import lxml
def load(path):
    if not path:
        return None
    import lxml
def parse():
    import cgi, secret_helper
class Table:
    def __init__(self):
        try:
            import tabulate
        except ImportError:
            raise ImportError("install tabulate")
"""
PANDAS = "def __getattr__(name): ..."


@pytest.fixture
def added(index, project):
    index.add("graphs 1.0", code=GRAPHS)
    index.add("pandas 2.0", code=PANDAS)
    for name in ("matplotlib", "lxml", "tabulate", "pyarrow", "fastparquet", "secret-helper"):
        index.add(f"{name} 1.0")

    def lock(code, path="train.py", also=""):
        project.write(path, f"import graphs, pandas as pd\n{code}")
        lock.said = project.lock(f"graphs\npandas\n{also}", "--python", "3.11").text
        return project.pins().keys() - {"graphs", "pandas", also}

    return lock


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("graphs.draw()", {"matplotlib"}),
        ("graphs.Table()", {"tabulate"}),
        ("graphs.save(input()); graphs.load(input()); graphs.parse(); graphs.draw", set()),
        ("pd.read_parquet('a')", {"pyarrow"}),
        ("pd.read_csv('a')['x'].plot.bar()", {"matplotlib"}),
        ("def show(frame):\n    frame.to_markdown()", {"tabulate"}),
        ("class Mine:\n    def plot(self): ...\ndef show(each):\n    each.plot()", set()),
        ("try:\n    pd.read_parquet('a')\nexcept ImportError:\n    pass", set()),
    ],
)
def test_what_is_added(added, code, expected):
    assert added(code) == expected


def test_the_summary_names_the_call(added):
    added("pd.read_parquet('a')")
    assert "train.py:2 calls read_parquet, and so needs pyarrow" in added.said


def test_another_engine_will_do(added):
    assert added("pd.read_parquet('a')", also="fastparquet") == set()


def test_an_example_adds_nothing(added):
    assert added("graphs.draw()", "examples/a.py") == set()


def test_every_listed_module_has_a_known_distribution():
    entries = implied_imports()
    modules = {*entries, *(each.imports for listed in entries.values() for each in listed)}
    assert {each for each in modules if not known_distribution(each)} == set()
