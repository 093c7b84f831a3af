"""The steps from an installed lock to evidence."""

import math
import os
import re
import shutil
import site
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args

import msgspec
from packaging.utils import canonicalize_name

from lockgen.inputs.code import CodeImport, code_imports
from lockgen.lockfile.evidence import probe_digest
from lockgen.lockfile.record import Evidence, Level, Lock, Measurement
from lockgen.lockfile.smoke_facts import smoke_facts
from lockgen.lockfile.smoke_script import assemble, chosen_workloads
from lockgen.model.progress import Progress
from lockgen.model.text import listed
from lockgen.rules.exercises import Exercise, exercises_for
from lockgen.smoke.gates import slowdowns
from lockgen.smoke.imports import IMPORT_ONE, modules_for
from lockgen.system.process import Outcome, run, scrubbed_environment
from lockgen.verify.code_imports import by_package, import_script, missing_notes
from lockgen.verify.environment import stand_ins
from lockgen.verify.exercise_folder import without_network, write_exercise
from lockgen.verify.link_check import link_faults
from lockgen.verify.project_copy import project_copy
from lockgen.verify.results import SmokeResult, find_result, without_result
from lockgen.verify.setup import RunSetup, stand_in_fits
from lockgen.verify.site_packages import SitePackages

Step = Literal["install", "import", "exercise", "smoke train", "probe"]
STEPS: tuple[Step, ...] = get_args(Step)


class Failure(Exception):
    def __init__(self, step: Step, summary: str, output: str = "", package: str = "") -> None:
        super().__init__(summary)
        self.step = step
        self.summary = summary
        self.output = output
        self.package = package
        """For an import or an exercise, its package."""


class StepRunner:
    def __init__(
        self,
        python: Path,
        scratch: Path,
        setup: RunSetup,
        progress: Progress,
        *,
        here: bool = False,
    ) -> None:
        self._python = python
        self._scratch = scratch
        self._setup = setup
        self._progress = progress
        self._here = here
        self._on_gpu = False
        self._warned: set[str] = set()
        self._code_imports: dict[tuple[str, ...], list[CodeImport]] = {}
        self.spares_the_project = False
        """Whether the probe runs in a copy of it."""
        self.deadline = math.inf
        self.baseline: Sequence[Measurement] = ()
        """Throughput from this same run, which the smoke train must keep up with."""

    def run_steps(
        self, lock: Lock, installed: SitePackages, steps: Collection[Step] = STEPS, only: str = ""
    ) -> Evidence:
        """Raises the first Failure. The evidence counts only where no step was left out.

        `only` limits the imports and the exercises to one package.
        """
        if faults := list(installed.inconsistencies(lock)):
            raise Failure("install", "the environment is inconsistent", "\n".join(faults))
        if "install" in steps:
            self._check_links(lock, installed)
        facts, setup = smoke_facts(lock), self._setup
        self._on_gpu = setup.gpu is not None
        if setup.gpu and not self._here and stand_ins(lock):
            self._on_gpu = stand_in_fits(
                installed.torch_build(), lock.target, setup, self._progress
            )
            facts["baselines"] = []  # they are the image's own
        imports = {
            name: self._import(name, modules_for(name, dependencies, installed.module_of))
            for name, dependencies in facts.pop("requested").items()
            if "import" in steps and only in ("", name)
        }
        skipped = set(map(canonicalize_name, lock.settings.skip_exercises))
        if absent := sorted(skipped - lock.pins.keys()):
            self._warn(f"there is no {listed(absent, 'or')} in the lock to skip")
        chosen = [name for name in lock.pins if name not in skipped and only in ("", name)]
        from_code = self._import_as_the_code(lock, installed, chosen) if "import" in steps else ()
        exercised = self._exercise(lock, installed, chosen) if "exercise" in steps else {}
        has_work = chosen_workloads(facts) or setup.options.ddp
        result = self._smoke_train_at_speed(facts) if has_work and "smoke train" in steps else None
        probe, digest = setup.probe, None
        if probe and "probe" in steps:
            self._progress.status(f"running {probe}")
            digest = probe_digest(setup.root / probe)
            self._probe(probe)
        level: Level = "probed" if probe else "imported" if any(imports.values()) else "installed"
        if result and result.trained:
            level = "trained-gpu" if result.device == "cuda" else "trained-cpu"
        return Evidence(
            level=level,
            digest=lock.digest,
            python=installed.python_version,
            workloads=tuple(workload.name for workload in result.workloads) if result else (),
            imports=imports,
            exercised=tuple(exercised),
            own_exercises={name: each.sha256 for name, each in exercised.items() if each.is_own},
            code_imports=from_code,
            probe=probe,
            probe_sha256=digest,
            gpu=result.gpu if result and level == "trained-gpu" else None,
            throughput=result.throughput if result else (),
        )

    def _check_links(self, lock: Lock, installed: SitePackages) -> None:
        self._progress.status("checking shared libraries")
        faults = link_faults(lock, installed, here=self._here)
        for fault in faults:
            if not fault.fatal:
                self._warn(fault.warning)
        if fatal := [str(fault) for fault in faults if fault.fatal]:
            raise Failure("install", "the link check found a fault", "\n".join(fatal))

    def _import(self, name: str, modules: Sequence[str]) -> tuple[str, ...]:
        for module in modules:
            self._progress.status(f"importing {module}")
            outcome = self._run("-c", IMPORT_ONE, module)
            self._expect_success("import", f"`import {module}`", outcome, name)
        return tuple(modules)

    def _import_as_the_code(
        self, lock: Lock, installed: SitePackages, chosen: Collection[str]
    ) -> tuple[str, ...]:
        root, code = self._setup.root, lock.settings.code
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
            outcome = self._run(script)
            line = re.search(rf'{script.name}", line (\d+)', outcome.output)
            failed = imports[int(line[1]) - 1] if line else imports[0]
            self._expect_success("import", f"`{failed.statement}` ({failed.place})", outcome, name)
            modules.update(each.module for each in imports)
        return tuple(sorted(modules))

    def _exercise(
        self, lock: Lock, installed: SitePackages, chosen: Collection[str]
    ) -> dict[str, Exercise]:
        known, versions, passed = exercises_for(self._setup.root), lock.versions(), {}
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
                    outcome = self._run(script, cwd=folder, more=more)
                self._expect_success("exercise", f"the exercise for {name}", outcome, name)
                passed[name] = exercise
        return passed

    def _probe(self, probe: str) -> None:
        root = self._setup.root
        place = project_copy(root, self._scratch) if self.spares_the_project else nullcontext(root)
        with place as folder:
            outcome = self._run((folder / probe).resolve(), cwd=folder)
        if folder != root:
            outcome = replace(
                outcome, output=outcome.output.replace(str(folder), str(root.resolve()))
            )
        self._expect_success("probe", probe, outcome)

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._progress.warn(text)

    def _smoke_train_at_speed(self, facts: Mapping[str, Any]) -> SmokeResult:
        """A busy moment slows one run, so a slowdown has to show twice."""
        for _ in range(2):
            result = self._smoke_train(facts)
            slower = slowdowns(*msgspec.to_builtins([self.baseline, result.throughput]))
            if not slower:
                return result
        raise Failure("smoke train", "; ".join(slower))

    def _smoke_train(self, facts: Mapping[str, Any]) -> SmokeResult:
        self._progress.status("running the smoke train")
        script = self._scratch / "smoke_train.py"
        script.write_text(assemble(facts), encoding="utf-8")
        setup = self._setup
        flags = [
            *(() if self._on_gpu else ["--allow-cpu"]),
            *(["--ddp"] if setup.options.ddp else ()),
        ]
        outcome = self._run(script, *flags)
        found = find_result(outcome.output)
        result = msgspec.convert(found, SmokeResult) if found else None
        if result and result.ok and not outcome.trouble:
            return result
        complaints = "; ".join(each.message for each in result.failures) if result else ""
        summary = complaints or f"smoke_train.py {outcome.trouble or 'printed no result'}"
        raise Failure("smoke train", summary, without_result(outcome.output))

    def _expect_success(self, step: Step, what: str, outcome: Outcome, package: str = "") -> None:
        if outcome.trouble:
            raise Failure(step, f"{what} {outcome.trouble}", outcome.output, package)

    def _run(
        self, *arguments: str | Path, cwd: Path | None = None, more: Mapping[str, str] = {}
    ) -> Outcome:
        with TemporaryDirectory(prefix="lockgen-", ignore_cleanup_errors=True) as home:
            variables = {"HOME": home, "TMPDIR": home}
            variables |= scrubbed_environment("PYTHONPATH" if self._here else "")
            variables["PATH"] = os.pathsep.join([str(self._python.parent), *os.get_exec_path()])
            if self._here:
                # Vertex AI installs a job's packages into the user site.
                variables["PYTHONUSERBASE"] = site.getuserbase()
            if not self._on_gpu:
                variables["CUDA_VISIBLE_DEVICES"] = ""
            variables |= more
            command = [self._python, *arguments]
            seconds = min(self._setup.options.time_limit, max(self.deadline - time.monotonic(), 0))
            return run(command, cwd or Path(home), variables, seconds)
