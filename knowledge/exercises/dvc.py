"""Track a file, push and pull it, and reproduce a stage."""

# exercise versions: >=2.0

import os

os.environ["DVC_NO_ANALYTICS"] = "1"
# This switches the update check off before there is a configuration to say so.
os.environ["CI"] = "1"
os.environ["DVC_SITE_CACHE_DIR"] = os.path.abspath("site-cache")

import shutil
from pathlib import Path

from dvc.repo import Repo
from exercise import run

remote = os.path.abspath("remote")
os.mkdir("project")
os.chdir("project")
run("dvc", "init", "--no-scm")
run("dvc", "remote", "add", "--default", "store", remote)
Path("data.txt").write_text("rows")
Path("dvc.yaml").write_text(
    "stages:\n  copy: {cmd: cp data.txt model.txt, deps: [data.txt], outs: [model.txt]}\n"
)
repo = Repo()
repo.add("data.txt")
repo.reproduce("dvc.yaml")
assert repo.push()
repo.close()
os.remove("model.txt")
shutil.rmtree(".dvc/cache")
run("dvc", "pull")
assert Path("model.txt").read_text() == "rows"
