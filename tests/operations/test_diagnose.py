"""Naming the rule behind a log."""

import json

import pytest

ERROR = "ImportError: Using the `Trainer` with `PyTorch` requires `accelerate>=0.20.1`: Please run"


@pytest.mark.parametrize(
    "log",
    [
        f"Traceback (most recent call last):\r\n{ERROR}\r\n",
        f"[1,0]<stderr>:#033[34m{ERROR.replace('`Trainer`', '#033[1m`Trainer`#033[0m')}#015",
        f"ERROR 2024-03-11 workerpool0-0 \x1b[31m{ERROR.replace(' with', chr(27) + '[0m with')}",
        json.dumps({"textPayload": f"Traceback\n{ERROR}"}),
    ],
)
def test_diagnose(project, log):
    report = project.run("diagnose", input=log).stdout
    assert report.startswith("transformers-trainer-needs-accelerate:")
    assert "add accelerate>=0.20.2" in report


def test_diagnose_says_when_nothing_matches(project):
    log = project.write("job.log", "KeyError: 'label'".encode("utf-16"))
    assert "No rule matches" in project.run("diagnose", log, code=1).stdout
