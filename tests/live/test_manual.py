"""Runs the commands that the README and the walk-throughs show, and looks for their output."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.history import commit
from support.live import DAY
from support.network import also_the_index
from support.project import REPOSITORY, UV

FILE = r"# (\S+\.\w+)\n"
# The README and the first walk-through install the same torch, which the first of them fetches.
SAME_TORCH = pytest.mark.xdist_group("manual")
MODEL_HUB = ("huggingface.co", "hf.co")  # examples/lora downloads its model
# The pages show that day's releases. lockgen obeys UV_EXCLUDE_NEWER too, which would move the
# committed locks' later pins, so only uv is given it.
ON_THAT_DAY = f"""
uv() {{ UV_EXCLUDE_NEWER={DAY} command uv "$@"; }}
lockgen() {{
    case "$*" in
        *--as-of*) command lockgen "$@" ;;
        --target* | --upgrade* | bot*) command lockgen "$@" --as-of {DAY} ;;
        *) command lockgen "$@" ;;
    esac
}}
"""


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (REPOSITORY / page).read_text())


def follow(project, page):
    """A block that starts with `# NAME` is a file. In the output, `...` stands for any text."""
    path = [Path(sys.executable).parent, Path(UV).parent, os.environ["PATH"]]
    variables = {"PATH": os.pathsep.join(map(str, path))}
    project.environment.pop("VIRTUAL_ENV", None)
    commands = 0
    for language, text in blocks(page):
        if name := re.match(FILE, text):
            project.write(name[1], text)
        if language == "sh" and not text.startswith("./run-tests"):  # which is what runs this
            language, text = "console", f"$ {text}"
        for entry in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else ():
            command, *shown = entry.splitlines()
            if command.startswith("cd "):
                project.folder = (project.folder / command.removeprefix("cd ")).resolve()
                continue
            code = int(command.endswith("# exits with 1"))
            output = project.call("bash", "-c", ON_THAT_DAY + command, code=code, **variables).text
            for line in filter(None, shown):
                pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
                assert re.search(pattern, output), f"{line!r} is not in:\n{output}"
            commands += 1
    assert commands


@SAME_TORCH
def test_the_readme(real):
    real.environment |= also_the_index(*MODEL_HUB)
    real.call("git", "clone", "-q", REPOSITORY, ".")
    follow(real, "README.md")


@SAME_TORCH
def test_a_new_project(real):
    real.environment |= also_the_index(*MODEL_HUB)
    shutil.copy(REPOSITORY / "examples/lora/train.py", real.folder)
    follow(real, "docs/new-project.md")


def test_an_old_repository(real):
    files = {
        name[1]: text
        for _, text in blocks("docs/old-repository.md")
        if (name := re.match(FILE, text))
    }
    commit(real, "2022-03-01", files)
    follow(real, "docs/old-repository.md")


def test_keeping_uv(real):
    follow(real, "docs/keep-uv.md")
