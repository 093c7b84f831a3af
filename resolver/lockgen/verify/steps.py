"""The steps from an installed lock to evidence."""

import math
import os
import site
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import msgspec

from lockgen.lockfile.evidence import probe_digest
from lockgen.lockfile.record import Evidence, Level, Lock, Measurement
from lockgen.lockfile.smoke_facts import smoke_facts
from lockgen.lockfile.smoke_script import assemble, chosen_workloads
from lockgen.model.progress import Progress
from lockgen.smoke.gates import slowdowns
from lockgen.smoke.imports import IMPORT_ONE, modules_for
from lockgen.system.process import Outcome, run, scrubbed_environment
from lockgen.verify.environment import stand_ins
from lockgen.verify.link_check import link_faults
from lockgen.verify.results import SmokeResult, find_result, without_result
from lockgen.verify.setup import RunSetup, stand_in_fits
from lockgen.verify.site_packages import SitePackages

Step = Literal["install", "import", "smoke train", "probe"]
STEPS: tuple[Step, ...] = ("install", "import", "smoke train", "probe")


class Failure(Exception):
    def __init__(self, step: Step, summary: str, output: str = "", package: str = "") -> None:
        super().__init__(summary)
        self.step = step
        self.summary = summary
        self.output = output
        self.package = package
        """For an import, the package that was being imported."""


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
        self.deadline = math.inf
        self.baseline: Sequence[Measurement] = ()
        """Throughput from this same run, which the smoke train must keep up with."""

    def run_steps(
        self, lock: Lock, installed: SitePackages, steps: Collection[Step] = STEPS, only: str = ""
    ) -> Evidence:
        """Raises the first Failure. The evidence counts only where no step was left out.

        `only` limits the imports to one package.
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
        has_work = chosen_workloads(facts) or setup.options.ddp
        result = self._smoke_train_at_speed(facts) if has_work and "smoke train" in steps else None
        probe, digest = setup.probe, None
        if probe and "probe" in steps:
            self._progress.status(f"running {probe}")
            script = (setup.root / probe).resolve()
            digest = probe_digest(script)
            self._expect_success("probe", probe, self._run(script, cwd=setup.root))
        level: Level = "probed" if probe else "imported" if any(imports.values()) else "installed"
        if result and result.trained:
            level = "trained-gpu" if result.device == "cuda" else "trained-cpu"
        return Evidence(
            level=level,
            digest=lock.digest,
            python=installed.python_version,
            workloads=tuple(workload.name for workload in result.workloads) if result else (),
            imports=imports,
            probe=probe,
            probe_sha256=digest,
            gpu=result.gpu if result and level == "trained-gpu" else None,
            throughput=result.throughput if result else (),
        )

    def _check_links(self, lock: Lock, installed: SitePackages) -> None:
        self._progress.status("checking shared libraries")
        faults = link_faults(lock, installed, here=self._here)
        for fault in faults:
            if not fault.fatal and fault.summary not in self._warned:
                self._warned.add(fault.summary)
                self._progress.warn(fault.warning)
        if fatal := [str(fault) for fault in faults if fault.fatal]:
            raise Failure("install", "the link check found a fault", "\n".join(fatal))

    def _import(self, name: str, modules: Sequence[str]) -> tuple[str, ...]:
        for module in modules:
            self._progress.status(f"importing {module}")
            outcome = self._run("-c", IMPORT_ONE, module)
            self._expect_success("import", f"`import {module}`", outcome, name)
        return tuple(modules)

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

    def _run(self, *arguments: str | Path, cwd: Path | None = None) -> Outcome:
        with TemporaryDirectory(prefix="lockgen-", ignore_cleanup_errors=True) as home:
            variables = {"HOME": home, "TMPDIR": home}
            variables |= scrubbed_environment("PYTHONPATH" if self._here else "")
            variables["PATH"] = os.pathsep.join([str(self._python.parent), *os.get_exec_path()])
            if self._here:
                # Vertex AI installs a job's packages into the user site.
                variables["PYTHONUSERBASE"] = site.getuserbase()
            if not self._on_gpu:
                variables["CUDA_VISIBLE_DEVICES"] = ""
            command = [self._python, *arguments]
            seconds = min(self._setup.options.time_limit, max(self.deadline - time.monotonic(), 0))
            return run(command, cwd or Path(home), variables, seconds)
