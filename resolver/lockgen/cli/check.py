"""`lockgen check`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from lockgen.cli import options
from lockgen.cli.terminal import show, show_json
from lockgen.inputs.settings import project_settings
from lockgen.values.text import counted
from lockgen.workflows.checking import check_pins
from lockgen.workflows.job import Job
from lockgen.workflows.plan import target_for


@click.command("check")
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.target
@options.rules
@options.flag("--rules-only", help="Skip wheels and GPU fit, which need the index.")
@options.indexes
@options.cache
@options.as_json
def command(files: tuple[Path, ...], rules_only: bool, as_json: bool, **given: Any) -> int:
    """Audit a freeze, compiled requirements, uv.lock or poetry.lock for a target."""
    settings = options.settings_from(given).over(project_settings(Path()))
    settings = msgspec.structs.replace(
        settings, inputs=(), constraints=(), overrides=(), as_of=None
    )
    target = msgspec.structs.replace(target_for(settings), stack=())
    with Job(settings, target, options.context_from(given)) as job:
        findings = [f for path in files for f in check_pins(path, job, rules_only=rules_only)]
    problems = sum(finding.fatal for finding in findings)
    if as_json:
        show_json({"ok": not problems, "findings": findings})
        return int(problems > 0)
    for finding in findings:
        label = ("" if finding.fatal else "note: ") + (
            f"rule {finding.rule}: " if finding.rule else ""
        )
        details = {"fix": finding.fix, "security": finding.security, "source": finding.source}
        show(f"{finding.place}: {label}{finding.text}")
        show(*(f"  {key}: {text}" for key, text in details.items() if text))
    show(f"{counted(problems, 'problem')} for {target.summary()}. Nothing was installed or run.")
    return int(problems > 0)
