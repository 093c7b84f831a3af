"""`lockgen why`."""

from pathlib import Path
from typing import Any

import click

from lockgen.cli import options
from lockgen.cli.terminal import show, show_json
from lockgen.workflows.why import why


@click.command("why")
@click.argument("package")
@click.argument("lock_dir", type=options.PATH)
@options.cache
@options.as_json
def command(package: str, lock_dir: Path, as_json: bool, **given: Any) -> None:
    """Say who needs a package, and what holds it back."""
    answer = why(package, lock_dir, options.context_from(given))
    if as_json:
        show_json(answer)
        return
    show(f"{answer.name} {answer.version}")
    show("needed by:", *(f"  {line}" for line in answer.needed_by))
    show("held back by:", *(f"  {line}" for line in answer.held_by))
