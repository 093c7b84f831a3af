"""The parts of the build that pyproject.toml cannot state."""

import json
import tomllib
from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py


class BuildWithJoinedRules(build_py):
    """Joins the built-in rules into one file, since parsing hundreds would slow a first lock."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            rules = [
                {"id": path.parent.name} | tomllib.loads(path.read_text(encoding="utf-8"))
                for path in sorted(Path("knowledge/rules").glob("*/rule.toml"))
            ]
            joined = Path(self.build_lib, "lockgen_knowledge/rules.json")
            joined.write_text(json.dumps(rules, default=str), encoding="utf-8")


setup(
    packages=[*find_namespace_packages("resolver", include=["lockgen*"]), "lockgen_knowledge"],
    cmdclass={"build_py": BuildWithJoinedRules},
)
