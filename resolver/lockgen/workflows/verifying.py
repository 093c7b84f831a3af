"""Running a lock: in a fresh environment, in an existing one, or by a job's own account."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from lockgen.inputs.wishes import portable
from lockgen.lockfile.record import Evidence, Lock
from lockgen.targets.capture import installed_gpu
from lockgen.targets.gpus import find_gpu
from lockgen.targets.target import Target
from lockgen.values.errors import Refusal
from lockgen.verify.environment import Access, Environment, stand_ins
from lockgen.verify.installed import Installed
from lockgen.verify.interpreters import find_python
from lockgen.verify.ladder import STEPS, Failure, Ladder, Step, Trial
from lockgen.workflows.sources import Context, Sources


class Bench:
    """One environment, in which any number of locks for the same target can be tried."""

    def __init__(
        self, environment: Environment, ladder: Ladder, trial: Trial, context: Context
    ) -> None:
        self._environment = environment
        self._trial = trial
        self._context = context
        self._holds: str | None = None
        self.ladder = ladder
        self.installed: Installed | None = None

    def renew(self) -> None:
        self._holds = None
        self._environment.renew()

    def verify(self, lock: Lock, steps: Collection[Step] = STEPS, only: str = "") -> Evidence:
        evidence = self.ladder.climb(lock, self._install(lock), steps, only)
        return msgspec.structs.replace(
            evidence,
            where="fresh environment",
            stand_ins=stand_ins(lock),
            probe=_named(self._trial),
        )

    def _install(self, lock: Lock) -> Installed:
        if self.installed and self._holds == lock.digest:
            return self.installed
        self._context.progress.status(f"installing {len(lock.pins)} packages")
        self.installed = None
        outcome = self._environment.install(lock)
        if outcome.trouble:
            wrong_hash = "Hash mismatch" in outcome.output
            summary = (
                "a file does not have its locked hash" if wrong_hash else f"uv {outcome.trouble}"
            )
            raise Failure("install", summary, outcome.output)
        self.installed, self._holds = Installed(self._environment.python), lock.digest
        return self.installed


@contextmanager
def open_bench(target: Target, sources: Sources, trial: Trial, context: Context) -> Iterator[Bench]:
    cache = context.cache.folder
    python = find_python(target, cache, context.progress, offline=context.offline)
    # Beside uv's cache, most likely, so that installing makes links and not copies.
    (cache / "environments").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache / "environments", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        access = Access(sources.indexes, sources.find_links, context.offline)
        environment = Environment(scratch, python, access)
        ladder = Ladder(environment.python, scratch, trial, context.progress)
        yield Bench(environment, ladder, trial, context)


def verify_fresh(lock: Lock, sources: Sources, trial: Trial, context: Context) -> Evidence:
    with open_bench(lock.target, sources, trial, context) as bench:
        return bench.verify(lock)


def verify_here(lock: Lock, interpreter: Path | None, trial: Trial, context: Context) -> Evidence:
    """lockgen often runs on another Python than the job, so the nearest at hand is taken."""
    at_hand = [sys.executable, shutil.which("python"), shutil.which("python3")]
    if active := os.environ.get("VIRTUAL_ENV"):
        at_hand.insert(0, f"{active}/bin/python")
    pythons = [interpreter] if interpreter else [Path(p) for p in at_hand if p and Path(p).exists()]
    found = {python: Installed(python) for python in dict.fromkeys(pythons)}
    python, installed = min(found.items(), key=lambda pair: len(pair[1].drift(lock)))
    context.progress.say(f"Checking the environment of {python}")
    if differences := installed.drift(lock):
        raise Refusal(
            "\n  ".join(["this environment has drifted from the lock:", *differences]),
            "install the lock's requirements.txt, or name another Python with --interpreter",
        )
    with TemporaryDirectory() as scratch:
        ladder = Ladder(python, Path(scratch), trial, context.progress, here=True)
        evidence = ladder.climb(lock, installed)
    return msgspec.structs.replace(evidence, where="existing environment", probe=_named(trial))


def has_target_gpu(target: Target, context: Context, *, required: bool = False) -> bool:
    present = installed_gpu().get("gpu")
    if target.gpu and present and target.gpu in (present, f"sm_{find_gpu(present).capability}"):
        return True
    if target.gpu is None:
        lack = f"{target.name} names no GPU"
    else:
        lack = f"this machine has {f'a {present}' if present else 'no GPU'}, not a {target.gpu}"
    if required:
        raise Refusal(f"--require-gpu: {lack}", "`lockgen export` writes a job for one that has")
    if present:
        context.progress.warn(f"{lack}, so the smoke train runs on the CPU")
    return False


def _named(trial: Trial) -> str | None:
    return portable(trial.probe) if trial.probe else None
