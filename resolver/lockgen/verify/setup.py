"""What this machine will do about a request to verify."""

from dataclasses import dataclass
from pathlib import Path

from lockgen.model.errors import BadInput, Place, Refusal
from lockgen.model.progress import Progress
from lockgen.system.locations import portable
from lockgen.targets.capture import installed_gpu
from lockgen.targets.gpus import find_gpu
from lockgen.targets.target import Target
from lockgen.verify.options import VerifyOptions


@dataclass(frozen=True)
class RunSetup:
    root: Path
    probe: str | None
    """Named from `root`."""
    on_gpu: bool
    options: VerifyOptions


def run_setup(
    root: Path, target: Target, probe: str | None, options: VerifyOptions, progress: Progress
) -> RunSetup:
    if probe and not (root / probe).is_file():
        raise BadInput("the probe is not a file", place=Place(probe))
    on_gpu = _has_target_gpu(target, progress, required=options.require_gpu)
    return RunSetup(root, probe and portable(probe, root), on_gpu, options)


def _has_target_gpu(target: Target, progress: Progress, *, required: bool) -> bool:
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
        progress.warn(f"{lack}, so the smoke train runs on the CPU")
    return False
