import os
import re
import shutil

import pytest
import yaml

from support.programs import program
from support.project import REPOSITORY, Project


@pytest.fixture
def copy(tmp_path):
    """actionlint checks a local action's inputs only inside a git repository."""
    shutil.copytree(REPOSITORY / ".github", tmp_path / ".github")
    shutil.copy(REPOSITORY / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    return Project(tmp_path, {**os.environ})


def actionlint(project, code=0):
    shellcheck = program("shellcheck", "0.*")
    return project.call(program("actionlint", "1.*"), "-shellcheck", shellcheck, code=code).text


def test_the_workflows_and_the_manuals_pass_actionlint(copy):
    manual = (REPOSITORY / "docs/bot-setup.md").read_text()
    (example,) = re.findall(r"```yaml\n(name: .*?)```", manual, re.DOTALL)
    copy.write(".github/workflows/manual.yml", example.replace("OWNER/lockgen@REF", "./"))
    assert actionlint(copy) == ""


def test_actionlint_sees_the_actions_inputs(copy):
    path = ".github/workflows/upgrade-locks.yml"
    copy.write(path, copy.read(path).replace("lock-dirs:", "lock-dir:"))
    assert 'input "lock-dir" is not defined' in actionlint(copy, code=1)


def test_the_actions_scripts_pass_shellcheck(copy):
    steps = yaml.safe_load(copy.read("action.yml"))["runs"]["steps"]
    scripts = "\n".join(step.get("run", "") for step in steps)
    assert copy.call(program("shellcheck", "0.*"), "--shell=bash", "-", input=scripts).text == ""
