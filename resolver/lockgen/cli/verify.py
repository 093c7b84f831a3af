"""`lockgen verify`."""

import shutil
from contextlib import chdir
from pathlib import Path
from typing import Any

import click
import msgspec

from lockgen.cli import options
from lockgen.cli.running import trial_for
from lockgen.cli.terminal import show, show_json
from lockgen.inputs.wishes import portable
from lockgen.lockfile.directory import edited_files, project_of, read_lock, write_lock
from lockgen.lockfile.evidence import report_lines, strengthened
from lockgen.lockfile.record import Evidence, Lock
from lockgen.values.errors import Refusal
from lockgen.values.text import listed
from lockgen.verify.ladder import Failure
from lockgen.workflows.failures import refusal_for
from lockgen.workflows.job_results import recorded_evidence
from lockgen.workflows.sources import Sources
from lockgen.workflows.verifying import verify_fresh, verify_here


@click.command("verify")
@click.argument("lock_dir", type=options.PATH)
@options.running
@options.flag("--here", help="Check the running environment in place of a fresh one.")
@click.option("--interpreter", metavar="PYTHON", help="The environment's Python; implies --here.")
@click.option("--record", type=options.PATH, help="Take a job's result or log as the evidence.")
@options.indexes
@options.cache
@options.as_json
def command(lock_dir: Path, record: Path | None, as_json: bool, **given: Any) -> None:
    """Install a lock, smoke-train it, and record the evidence."""
    if record and (given["here"] or given["interpreter"] or given["probe"]):
        raise click.UsageError("--record runs nothing, so it goes without --here and --probe")
    lock = read_lock(lock_dir)
    if edited := edited_files(lock_dir, lock):
        raise Refusal(
            f"a pin or hash in {listed(edited)} does not match lockgen.json",
            f"write the lock again with `lockgen -o {lock_dir}`",
        )
    evidence = recorded_evidence(lock, record) if record else _run(lock_dir, lock, given)
    if read_lock(lock_dir).digest != lock.digest:
        raise Refusal(f"{lock_dir} changed while it was being verified")
    verified = strengthened(lock, evidence)
    write_lock(lock_dir, verified)
    if as_json:
        show_json({"evidence": evidence, "recorded": verified.evidence.level})
        return
    show(*report_lines(evidence))
    if verified.evidence != evidence:
        show(f"The lock keeps its earlier, stronger evidence: {verified.evidence.level}.")


def _run(folder: Path, lock: Lock, given: dict[str, Any]) -> Evidence:
    context, project = options.context_from(given), project_of(folder, lock)
    probe = portable(Path(given["probe"]), project) if given["probe"] else lock.settings.probe
    python = given["interpreter"] and Path(
        shutil.which(given["interpreter"]) or given["interpreter"]
    )
    python = python and python.absolute()
    # A lock records no password, so an index may have to be named again.
    named = {
        key: given[key] for key in ("index_url", "extra_index_urls", "find_links") if given[key]
    }
    with chdir(project):
        trial = trial_for(lock.target, probe, given, context)
        context.progress.say(f"Verifying {folder} for {lock.target.summary()}")
        try:
            if given["here"] or python:
                return verify_here(lock, python, trial, context)
            sources = Sources(msgspec.structs.replace(lock.indexes, **named), context)
            return verify_fresh(lock, sources, trial, context)
        except Failure as failure:
            raise refusal_for(failure, lock) from failure
