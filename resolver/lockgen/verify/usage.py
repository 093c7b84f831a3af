"""Using the packages as people do: the imports in their code, and the exercises."""

import re
import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from lockgen.inputs.code import CodeImport, code_imports
from lockgen.lockfile.record import Lock
from lockgen.model.progress import Progress
from lockgen.model.text import listed
from lockgen.rules.exercises import Exercise, exercises_for
from lockgen.verify.code_imports import by_package, import_script, missing_notes
from lockgen.verify.exercise_folder import without_network, write_exercise
from lockgen.verify.exercise_support import SKIPPED
from lockgen.verify.locked_python import LockedPython, expect_success
from lockgen.verify.site_packages import SitePackages


class Usage:
    def __init__(
        self,
        python: LockedPython,
        root: Path,
        scratch: Path,
        progress: Progress,
        warn: Callable[[str], None],
    ) -> None:
        self._python = python
        self._root = root
        self._scratch = scratch
        self._progress = progress
        self._warn = warn
        self._code_imports: dict[tuple[str, ...], list[CodeImport]] = {}

    def import_as_the_code(
        self, lock: Lock, installed: SitePackages, chosen: Collection[str]
    ) -> tuple[str, ...]:
        root, code = self._root, lock.settings.code
        if code not in self._code_imports:
            # A lock is often verified inside an image that holds none of the code.
            if gone := [path for path in code if not (root / path).exists()]:
                self._warn(f"{listed(gone)} is not here, so its imports were not tried")
            paths = [root / path for path in code if path not in gone]
            self._code_imports[code] = code_imports(paths, root) if paths else []
        for note in missing_notes(self._code_imports[code], installed):
            self._warn(note)
        modules: set[str] = set()
        for name, imports in by_package(self._code_imports[code], lock, installed).items():
            if name not in chosen:
                continue
            self._progress.status(f"importing what your code takes from {name}")
            script = self._scratch / "your_imports.py"
            script.write_text(import_script(imports), encoding="utf-8")
            outcome = self._python.run(script)
            line = re.search(rf'{script.name}", line (\d+)', outcome.output)
            failed = imports[int(line[1]) - 1] if line else imports[0]
            expect_success("import", f"`{failed.statement}` ({failed.place})", outcome, name)
            modules.update(each.module for each in imports)
        return tuple(sorted(modules))

    def exercise(
        self, lock: Lock, installed: SitePackages, chosen: Collection[str]
    ) -> dict[str, Exercise]:
        known, versions, passed = exercises_for(self._root), lock.versions(), {}
        requested = [name for name, pin in lock.pins.items() if pin.requested]
        present = {name: installed.versions.get(name) for name in lock.pins}
        for name in (name for name in chosen if name in known):
            exercise, pin = known[name], lock.pins[name]
            # Whoever writes an exercise wants it run, whatever brings the package.
            if (pin.requested or exercise.is_own) and exercise.suits(versions.get(name), lock.pins):
                self._progress.status(f"exercising {name}")
                folder = self._scratch / "exercise"
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                script = write_exercise(folder, exercise, present, requested, pin.extras)
                with without_network() as proxies:
                    # Exercises are written for a CPU, and the smoke train judges the GPU.
                    more = proxies | {"CUDA_VISIBLE_DEVICES": ""}
                    outcome = self._python.run(script, cwd=folder, more=more)
                if outcome.code != SKIPPED:
                    expect_success("exercise", f"the exercise for {name}", outcome, name)
                    passed[name] = exercise
        return passed
