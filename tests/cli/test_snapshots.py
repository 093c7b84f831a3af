"""Whole outputs, word for word. LOCKGEN_UPDATE_SNAPSHOTS=1 rewrites them, for you to review."""

import os
import re
from pathlib import Path

import pytest

SNAPSHOTS = Path(__file__).with_name("snapshots")
LOCK = "--target linux --python 3.11"
# Each case: the lines of requirements.in, then the commands to run.
CASES = {
    "first-lock-and-upgrade": (
        "trainer<2\nhub",
        LOCK,
        "-P trainer --override trainer>=2",
        "--check",
    ),
    "rule-holds-back": ("trainer\nengine<2", LOCK, "why trainer lockfiles/linux"),
    "rule-refuses": ("trainer==2.0\nengine==1.0", LOCK),
    "two-conflicts": ("trainer==1.0\nhub==2.0\nengine==7", LOCK),
    "bad-lines": ("hub=1.0\n-r missing.txt\n--frobnicate\nnonesuch", LOCK),
    "verification-fails": ("broken", f"{LOCK} --verify"),
    "offline": ("hub", f"{LOCK} --offline"),
    "check": ("trainer==2.0\nengine==1.0\nhub==2.0", f"check {LOCK} requirements.in"),
    "json": ("hub", f"{LOCK} --json"),
}


@pytest.mark.parametrize("name", CASES)
def test_output(index, project, name):
    for version in ("1.0", "2.0"):
        index.add(f"trainer {version}", "engine", f"hub=={version}")
        index.add(f"engine {version}")
        index.add(f"hub {version}")
    index.add("broken 1.0", code="raise SystemExit('no such symbol')")
    project.rule("clash", "trainer>=2", "engine<2")
    requirements, *commands = CASES[name]
    project.write("requirements.in", requirements)
    transcript = ""
    for command in commands:
        result = project.run(*command.split(), code=None)
        transcript += f"$ lockgen {command}\n{result.stderr}{result.stdout}[exit {result.code}]\n"
    transcript = re.sub(r"sha256:\w+", "sha256:...", transcript.replace(index.root, "INDEX"))
    # A busy machine is slow enough for a status line.
    transcript = re.sub(r"(?m)^(resolving:|installing|importing) .*\n", "", transcript)
    snapshot = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("LOCKGEN_UPDATE_SNAPSHOTS"):
        snapshot.write_text(transcript)
    assert transcript == snapshot.read_text()
