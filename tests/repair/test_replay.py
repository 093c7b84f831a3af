"""Replaying a rule in real environments."""

import sys

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bad", "good", "signature", "verdict"),
    [
        ("2.0", "1.0", "snapped", "ok"),
        ("2.0", "1.0", "other words", "not with the signature"),
        ("3.0", "1.0", "snapped", "the requirements in `bad` do not fail"),
        ("2.0", "0.1", "snapped", "the good set fails"),
        ("1.0", "1.0", "snapped", "does not cover the requirements in `bad`"),
    ],
)
def test_rules_test(index, project, bad, good, signature, verdict):
    for version in ("0.1", "1.0", "2.0", "3.0"):
        index.add(f"app {version}", code="raise OSError('snapped')" * (version in ("0.1", "2.0")))
    python = "{}.{}".format(*sys.version_info)
    table = f'reproduce = {{python = "{python}", bad = ["app=={bad}"], good = ["app=={good}"]}}'
    project.rule("mine", "app>=2", extra=f'signature = ["{signature}"]\n{table}')
    project.write("lockgen-rules/mine/probe.py", "import app")
    assert verdict in project.run("rules", "test", "mine", code=int(verdict != "ok")).stdout
