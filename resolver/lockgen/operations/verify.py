"""`lockgen verify`: run an existing lock, or take a job's result, and record the evidence."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lockgen.inputs.settings import Settings
from lockgen.lockfile.directory import edited_files, project_of, read_lock, write_lock
from lockgen.lockfile.evidence import strengthened
from lockgen.lockfile.record import Evidence, Lock
from lockgen.model.errors import Refusal
from lockgen.model.text import listed
from lockgen.session.sources import Sources
from lockgen.system.context import Context
from lockgen.system.locations import relative
from lockgen.verify.failures import refusal_for
from lockgen.verify.job_results import recorded_evidence
from lockgen.verify.options import VerifyOptions
from lockgen.verify.setup import run_setup
from lockgen.verify.steps import Failure
from lockgen.verify.verifier import open_verifier, verify_here


@dataclass(frozen=True)
class VerifyLockOptions:
    lock_dir: Path
    flags: Settings = field(default_factory=Settings)
    """The probe, and indexes that are named again because a lock records no password."""
    verification: VerifyOptions = field(default_factory=VerifyOptions)
    here: bool = False
    interpreter: str | None = None
    record: Path | None = None
    """A job's result or log, which takes the place of a run."""


@dataclass(frozen=True)
class VerifyResult:
    evidence: Evidence
    recorded: Evidence
    """What the lock holds now, which may be earlier and stronger."""


def verify(root: Path, options: VerifyLockOptions, context: Context) -> VerifyResult:
    folder = root / options.lock_dir
    lock = read_lock(folder)
    if edited := edited_files(folder, lock):
        raise Refusal(
            f"a pin or hash in {listed(edited)} does not match lockgen.json",
            f"write the lock again with `lockgen -o {options.lock_dir}`",
        )
    if options.record:
        evidence = recorded_evidence(lock, root / options.record)
    else:
        evidence = _run(root, lock, options, context)
    if read_lock(folder).digest != lock.digest:
        raise Refusal(f"{options.lock_dir} changed while it was being verified")
    verified = strengthened(lock, evidence)
    write_lock(folder, verified)
    return VerifyResult(evidence, verified.evidence)


def _run(root: Path, lock: Lock, options: VerifyLockOptions, context: Context) -> Evidence:
    project, flags = project_of(root / options.lock_dir, lock, root), options.flags
    probe = relative(root / flags.probe, project) if flags.probe else lock.settings.probe
    setup = run_setup(project, lock.target, probe, options.verification, context.progress)
    context.progress.say(f"Verifying {options.lock_dir} for {lock.target.summary()}")
    try:
        if options.interpreter:
            python = root / (shutil.which(options.interpreter) or options.interpreter)
            return verify_here(lock, python.absolute(), setup, context)
        if options.here:
            return verify_here(lock, None, setup, context)
        named = {key: value for key, value in flags.stated().items() if key != "probe"}
        sources = Sources(project, msgspec.structs.replace(lock.indexes, **named), context)
        with open_verifier(lock.target, sources.access, setup, context) as verifier:
            return verifier.verify(lock)
    except Failure as failure:
        raise refusal_for(failure, lock, project) from failure
