"""What the commands that run a lock have in common."""

from pathlib import Path
from typing import Any

from lockgen.targets.target import Target
from lockgen.values.errors import BadInput
from lockgen.verify.ladder import Trial
from lockgen.workflows.sources import Context
from lockgen.workflows.verifying import has_target_gpu


def trial_for(target: Target, probe: str | None, given: dict[str, Any], context: Context) -> Trial:
    if probe and not Path(probe).is_file():
        raise BadInput(f"{probe}: the probe is not a file")
    on_gpu = has_target_gpu(target, context, required=given["require_gpu"])
    return Trial(Path(probe) if probe else None, on_gpu, given["ddp"], given["time_limit"])
