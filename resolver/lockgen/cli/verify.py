"""`lockgen verify`."""

import click

from lockgen.cli import options
from lockgen.cli.options import ROOT
from lockgen.cli.terminal import show, show_json
from lockgen.lockfile.evidence_text import report_lines
from lockgen.operations.verify import VerifyLockOptions, verify
from lockgen.system.context import Context


@click.command("verify")
@click.argument("lock_dir", type=options.PATH, metavar="LOCK_DIR|FILE")
@options.target
@options.many("--extra", "extras", metavar="NAME", help="One of a uv.lock's conflicting extras.")
@options.many("--group", "groups", metavar="NAME", help="One of its conflicting groups.")
@options.running
@options.flag("--here", help="Check the running environment in place of a fresh one.")
@click.option("--interpreter", metavar="PYTHON", help="The environment's Python; implies --here.")
@click.option("--record", type=options.PATH, help="Take a job's result or log as the evidence.")
@options.flag("--reset-baseline", help="Forget the recorded GPU speeds, and start from this run's.")
@options.indexes
@options.context
@options.as_json
@options.settings
@options.verification
@options.gathered("chosen", VerifyLockOptions)
def command(chosen: VerifyLockOptions, context: Context, as_json: bool) -> None:
    """Install a lock, smoke-train it, and record the evidence.

    A FILE is another tool's lock, such as uv.lock or a freeze. It is run for --target, and left
    as it is.
    """
    if chosen.record and (chosen.here or chosen.interpreter or chosen.flags.probe):
        raise click.UsageError("--record runs nothing, so it goes without --here and --probe")
    result = verify(ROOT, chosen, context)
    recorded = result.lock.evidence
    if as_json:
        show_json({"evidence": result.evidence, "recorded": recorded.level})
        return
    show(*report_lines(result.lock, result.evidence))
    if recorded.level != result.evidence.level:
        show(f"The lock keeps its earlier, stronger evidence: {recorded.level}.")
