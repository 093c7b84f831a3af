"""Running a lock, in a fresh environment or in an existing one."""

import logging
import math
import os
import shutil
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from lockgen.index.access import IndexAccess
from lockgen.inputs.probe import probe_words
from lockgen.lockfile.changes import changes
from lockgen.lockfile.pip_files import built_last
from lockgen.lockfile.record import Evidence, Lock
from lockgen.model.errors import Refusal
from lockgen.model.releases import Release
from lockgen.system.context import Context
from lockgen.system.scratch import scratch_folder
from lockgen.targets.target import Target
from lockgen.verify.builds import Builder, open_builder
from lockgen.verify.bytecode import BytecodeCache
from lockgen.verify.environment import PROJECT, Environment, needs_its_own_pip, stand_ins
from lockgen.verify.locked_python import STEPS, LockedPython, Step
from lockgen.verify.own_project import install_project, is_a_package, is_pinned, put_on_the_path
from lockgen.verify.setup import RunSetup
from lockgen.verify.site_packages import SitePackages
from lockgen.verify.steps import StepRunner
from lockgen.verify.test_runners import resolve_runners, runners_for
from lockgen.verify.virtualenv import VirtualEnv

_log = logging.getLogger(__name__)


class Verifier:
    """One environment, in which any number of locks for the same target can be tried."""

    def __init__(self, builder: Builder, setup: RunSetup, context: Context) -> None:
        env = VirtualEnv(builder.scratch / "lock", builder.python)
        self._environment = Environment(setup.root, env, builder)
        self._builder = builder
        self._setup = setup
        self._context = context
        self._bytecode = BytecodeCache(context.cache)
        self._holds: Lock | None = None
        self._is_clean = True
        self.build_seconds = math.inf
        """The limit on an install that builds a source release for the first time."""
        self._built: set[tuple[str, str]] = set()
        self._beside: Sequence[Release] = ()
        """What it holds for the probe, outside the lock."""
        self._can_build_the_project = True
        self.python = LockedPython(env.python, builder.scratch, setup.options.time_limit)
        self.runner = StepRunner(self.python, builder.scratch, setup, context)
        self.installed: SitePackages | None = None

    def renew(self) -> None:
        """Empty the environment, so that nothing is left of earlier locks."""
        self._holds, self.installed, self._is_clean = None, None, True
        self._environment.held.clear()
        self._environment.env.renew()

    def verify(self, lock: Lock, steps: Collection[Step] = STEPS, only: str = "") -> Evidence:
        """Install the lock and run these steps, for `only` one package if given. Raises Failure."""
        # What a test runner brings along must not hide a missing package from the other steps.
        installed = self._install(lock, self._for_the_probe(lock) if [*steps] == ["probe"] else ())
        put_on_the_path(self._setup.root, self._environment.env.site_packages, wanted=False)
        try:
            evidence = self.runner.run_steps(lock, installed, steps, only, self)
        finally:
            self._bytecode.save(self.installed or installed)
        return msgspec.structs.replace(
            evidence,
            where="fresh environment",
            stand_ins=stand_ins(lock),
        )

    def add_the_project(self, lock: Lock) -> bool:
        """Builds it from a copy, as `sync` would install it. False where that cannot be done."""
        root = self._setup.root
        if is_pinned(root, lock):
            return True
        if self._can_build_the_project and is_a_package(root):
            failed = install_project(root, lock, self._environment, "", self._context.progress)
            self._can_build_the_project = not failed and PROJECT in self._environment.held
        return PROJECT in self._environment.held

    def add_for_the_probe(self, lock: Lock) -> None:
        """What `lockgen run` would give the same command: the project, and its test runner."""
        self._install(lock, self._for_the_probe(lock))
        is_installed = self.add_the_project(lock)
        site_packages = self._environment.env.site_packages
        put_on_the_path(self._setup.root, site_packages, wanted=not is_installed)

    def _for_the_probe(self, lock: Lock) -> list[Release]:
        root, probe = self._setup.root, self._setup.probe
        words = probe_words(probe, root) if probe else []
        needs = runners_for(words, root, lock, self._context)
        return resolve_runners(needs, root, lock, self._builder)

    def _install(self, lock: Lock, beside: Sequence[Release]) -> SitePackages:
        is_held = self._holds and installed_alike(self._holds, lock)
        if self.installed and is_held and [*beside] == [*self._beside]:
            _log.debug("install step: the environment already holds these pins")
            return self.installed
        _log.debug("install step: %d packages", len(lock.pins))
        self._context.progress.status(f"installing {len(lock.pins)} packages")
        if not (self._is_clean or (self.installed and is_held)):
            self.renew()
        again: set[str] = set()
        if self.installed and self._holds and not is_held:
            # Removing a package also removes the files that it shares with another.
            moved = [change.name for change in changes(self._holds, lock)]
            again = self.installed.sharing_files_with(moved)
            # What was built with the environment's own packages depends on them.
            again.update(built_last(self._holds), built_last(lock))
        builds = {(name, pin.label) for name, pin in lock.pins.items() if pin.built_from_source}
        seconds = max(self.python.deadline - time.monotonic(), 1)
        seconds = seconds if builds <= self._built else min(seconds, self.build_seconds)
        self.installed, self._is_clean = None, False
        self._environment.install(lock, again, seconds, beside)
        self._beside = beside
        self._is_clean = not needs_its_own_pip(lock)
        self._built |= builds
        env = self._environment.env
        self.installed, self._holds = SitePackages(env.python, env.prefix), lock
        self._bytecode.restore(self.installed)
        return self.installed


def installed_alike(first: Lock, second: Lock) -> bool:
    return (first.digest, built_last(first)) == (second.digest, built_last(second))


@contextmanager
def open_verifier(
    target: Target, access: IndexAccess, setup: RunSetup, context: Context
) -> Iterator[Verifier]:
    """A verifier on the target's Python, whose environment lasts as long as the block."""
    with open_builder(target, access, context) as builder:
        yield Verifier(builder, setup, context)


def verify_here(
    lock: Lock, interpreter: Path | None, setup: RunSetup, context: Context
) -> Evidence:
    """lockgen often runs on another Python than the job, so the nearest at hand is taken."""
    at_hand = [sys.executable, shutil.which("python"), shutil.which("python3")]
    if active := os.environ.get("VIRTUAL_ENV"):
        at_hand.insert(0, f"{active}/bin/python")
    pythons = [interpreter] if interpreter else [Path(p) for p in at_hand if p and Path(p).exists()]
    found = {python: SitePackages(python) for python in dict.fromkeys(pythons)}
    python, installed = min(found.items(), key=lambda pair: len(pair[1].drift(lock)))
    context.progress.say(f"Checking the environment of {python}")
    if differences := installed.drift(lock):
        raise Refusal(
            "this environment has drifted from the lock:",
            "install the lock's requirements.txt, or name another Python with --interpreter",
            details=differences,
        )
    with scratch_folder() as scratch:
        locked = LockedPython(python, scratch, setup.options.time_limit, here=True)
        runner = StepRunner(locked, scratch, setup, context)
        evidence = runner.run_steps(lock, installed)
    return msgspec.structs.replace(evidence, where="existing environment")
