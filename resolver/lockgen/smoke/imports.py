"""Importing each requested package, in a process of its own."""

import contextlib
import glob
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import PurePosixPath
from typing import Callable, Dict, List, Optional

from lockgen.smoke.results import LOCK, Json, SmokeFailure
from lockgen.smoke.run import Run

NOT_THE_PACKAGE = {"test", "tests", "docs", "examples", "benchmarks", "scripts", "setup", "build"}
# Keras imports TensorFlow unless it is told which backend the lock has.
IMPORT_ONE = (
    "import importlib.util, os, sys; "
    "found = list(filter(importlib.util.find_spec, ('tensorflow', 'jax', 'torch'))); "
    "found and os.environ.setdefault('KERAS_BACKEND', found[0]); "
    "__import__(sys.argv.pop())"
)


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def main_module(name: str, record: str, top_level: str) -> Optional[str]:
    """The module named like the distribution, else the one that holds most of its code."""
    files = [line.rsplit(",", 2)[0] for line in record.splitlines()]
    code = [PurePosixPath(file) for file in files if file.endswith((".py", ".so"))]
    packages = {path.parent for path in code if path.name == "__init__.py"}
    sizes: Dict[str, int] = Counter()
    for path in code:
        owner = next((p for p in reversed(list(path.parents)[:-1]) if p in packages), None)
        parts = owner.parts if owner else (*path.parent.parts, path.name.partition(".")[0])
        public = all(part.isidentifier() and part[0] != "_" for part in parts)
        in_reach = owner or (path.suffix == ".py" and len(parts) < 3) or ".cpython" in path.name
        if public and in_reach and parts[0] not in NOT_THE_PACKAGE:
            sizes[".".join(parts)] += 1
    if not code:
        sizes = {word: 1 for word in top_level.split() if word.isidentifier()}
    named = [module for module in sizes if canonical(module) == name]
    return max(named or sorted(sizes), key=sizes.__getitem__, default=None)


def modules_for(
    name: str, dependencies: List[str], module_of: Callable[[str], Optional[str]]
) -> List[str]:
    """A package with no module of its own stands for those of its dependencies."""
    own = module_of(name)
    return [own] if own else [module for module in map(module_of, dependencies) if module]


def installed_module(name: str) -> Optional[str]:
    def text_of(path: str) -> str:
        with contextlib.suppress(OSError), open(path, encoding="utf-8") as file:
            return file.read()
        return ""

    for folder in sys.path:
        for info in glob.glob(f"{glob.escape(folder)}/*.*-info"):
            if canonical(os.path.basename(info).rpartition(".")[0].partition("-")[0]) == name:
                return main_module(
                    name, text_of(f"{info}/RECORD"), text_of(f"{info}/top_level.txt")
                )
    return None


def import_requested(run: Run) -> Json:
    imports = {}
    for name, dependencies in LOCK["requested"].items():
        imports[name] = modules_for(name, dependencies, installed_module)
        for module in imports[name]:
            run.beat(stage=f"import {module}")
            code = subprocess.call([sys.executable, "-c", IMPORT_ONE, module])
            if code:
                raise SmokeFailure("exception", f"`import {module}` exited with {code}")
    run.beat(imports=imports)
    return {}
