"""The shipped rules as a whole."""

import pytest

from lockgen.rules.diagnosis import matching_rules
from lockgen.rules.exercises import exercises_for
from lockgen.rules.loader import RuleBook
from support.project import REPOSITORY

BOOK = RuleBook(REPOSITORY / "knowledge", checks_built_in=True)
UNRELATED = [
    ("torch/nn/modules/linear.py", "RuntimeError: mat1 and mat2 shapes cannot be multiplied"),
    (
        "transformers/trainer.py",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB",
    ),
    ("pandas/core/indexes/base.py", "KeyError: 'label'"),
    ("datasets/load.py", "FileNotFoundError: Unable to find '/data/train.csv'"),
    ("requests/adapters.py", "requests.exceptions.ConnectionError: Max retries exceeded with url"),
    ("numpy/core/fromnumeric.py", "ValueError: cannot reshape array of size 10 into shape (3,3)"),
    ("transformers/trainer.py", "TypeError: forward() got an unexpected keyword argument 'label'"),
    ("mlflow/projects/__init__.py", "ModuleNotFoundError: No module named 'my_trainer'"),
    ("sklearn/utils/validation.py", "ValueError: Input X contains NaN."),
    (
        "tensorflow/python/eager/execute.py",
        "AttributeError: 'NoneType' object has no attribute 'get'",
    ),
]


def test_a_reproduced_rule_can_be_replayed():
    for rule in BOOK:
        was_run = rule.standing in ("reproduced", "surveyed")
        assert was_run == (rule.reproduce is not None), rule.id
        assert rule.edges, rule.id
        if rule.standing == "reproduced":
            assert rule.signature, rule.id
        if rule.standing == "surveyed" or (was_run and rule.reproduce.exercise):
            assert rule.reproduce.exercise in exercises_for(REPOSITORY), rule.id
        elif was_run:
            assert (BOOK.folder(rule) / "probe.py").is_file(), rule.id


def test_every_incident_has_a_rule():
    cases = {path.parent.name for path in REPOSITORY.glob("benchmarks/incidents/*/case.toml")}
    # The cases with a probe of their own are covered in other ways.
    cases -= {path.parent.name for path in REPOSITORY.glob("benchmarks/incidents/*/probe.py")}
    assert len(cases) == 40
    assert cases <= {rule.id for rule in BOOK if rule.reproduce}


@pytest.mark.parametrize(("file", "error"), UNRELATED)
def test_an_unrelated_traceback_matches_no_rule(file, error):
    log = (
        'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\n    main()\n'
        f'  File "/env/site-packages/{file}", line 120, in run\n    return call()\n{error}\n'
    )
    assert matching_rules(BOOK, log) == []
