"""Running the probe: what it may reach, and which program it means."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lockgen.inputs.probe import is_script, probe_words, runs_pytest
from lockgen.model.errors import BadInput, Place, Refusal, amendment
from lockgen.rules.tracebacks import read_tracebacks
from lockgen.system.locations import user_folder
from lockgen.system.process import Outcome, can_overlay
from lockgen.system.scratch import remove_tree
from lockgen.verify.failures import error_tail, refuse_if_denied
from lockgen.verify.locked_python import Failure, LockedPython, expect_success
from lockgen.verify.project_copy import copy_project, neighbours_named
from lockgen.verify.pytest_output import OPTIONS, totals, with_plain_tracebacks

NETWORK = "network"
_MODEL_CACHES = ("HF_HUB_CACHE", "TORCH_HOME")
_OFFLINE = ("HF_DATASETS_OFFLINE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")
_FOR_THE_NETWORK = re.compile(r"(?i:(https?|all|no)_proxy)|HF_ENDPOINT|HF_HUB_(?!OFFLINE|CACHE)\w+")
_WANTED_THE_NETWORK = re.compile(
    r"HF_(HUB|DATASETS)_OFFLINE|OfflineModeIsEnabled|LocalEntryNotFoundError|(?i:offline mode)"
    r"|couldn't connect to '|outgoing traffic has been disabled"
)
_WANTED_A_VARIABLE = re.compile(r"os.*in __getitem__\n(?:\s.*\n)*KeyError: '(\w+)'")
_MOST_TRIES = 4


def run_probe(
    python: LockedPython, probe: str, root: Path, scratch: Path, access: Sequence[str]
) -> None:
    """It sees the project as it is, and nothing that it writes lasts. Raises a Failure."""
    root, has_tests = root.resolve(), runs_pytest(probe_words(probe, root))
    outcome = run_in_the_project(python, probe, root, scratch, access)
    if has_tests:
        outcome = replace(outcome, output=with_plain_tracebacks(outcome.output, root))
    if outcome.trouble and (lack := lacking_access(outcome.output, access)):
        wanted = "the network" if lack == NETWORK else lack
        raise Refusal(
            f"the probe needs {wanted}, which it is not given",
            f"pass --probe-access {lack}, or add it to `probe-access` in [tool.lockgen]",
            amendments=[amendment(f"with {wanted} given to the probe", probe_access=(lack,))],
            output=error_tail(outcome.output, 6),
        )
    refuse_if_denied("the probe", outcome, root)
    expect_success("probe", probe, outcome)
    if has_tests and (counts := totals(outcome.output))["skipped"] and not counts["passed"]:
        raise Failure("probe", f"{probe} skipped every test", outcome.output)


def run_in_the_project(
    python: LockedPython, command: str, root: Path, scratch: Path, access: Sequence[str]
) -> Outcome:
    """Runs a command that is written as a probe is."""
    root, variables = root.resolve(), probe_variables(access)
    if runs_pytest(probe_words(command, root)):
        variables.setdefault("PYTEST_ADDOPTS", OPTIONS)
    # Models that it downloads are kept, so that a repair fetches each only once.
    shared = [Path(variables[name]) for name in _MODEL_CACHES if NETWORK in access]
    for folder in shared:
        folder.mkdir(parents=True, exist_ok=True)
    if python.has_an_overlay and can_overlay(scratch, root):
        words = probe_command(command, root, python.path)
        return python.run_command(words, root, variables, shared, root)
    return _in_a_copy(python, command, root, scratch, variables, shared)


def _in_a_copy(
    python: LockedPython,
    probe: str,
    root: Path,
    scratch: Path,
    variables: Mapping[str, str],
    shared: Sequence[Path],
) -> Outcome:
    """If it fails at something like `../results`, it runs again with a copy of that too."""
    top, neighbours = scratch / "project", neighbours_named(probe, root, scratch / "project")
    for _ in range(_MOST_TRIES):
        try:
            copy = copy_project(root, top, neighbours)
            command = probe_command(probe, copy, python.path)
            outcome = python.run_command(command, copy, variables, [top, *shared])
        finally:
            remove_tree(top)
        named = neighbours_named(outcome.output, root, top)
        if not outcome.trouble or named <= neighbours:
            break
        neighbours |= named
    return replace(outcome, output=outcome.output.replace(str(top), ""))


def probe_command(probe: str, folder: Path, python: Path) -> list[str | Path]:
    """The command that runs the probe on the locked Python. Raises BadInput if none would."""
    first, *rest = probe_words(probe, folder)
    is_a_file = first == probe and is_script(probe, folder)
    if (is_a_file and not probe.endswith(".sh")) or first.endswith(".py"):
        return [python, (folder / first).resolve(), *rest]
    if first in ("python", "python3"):
        return [python, *rest]
    if is_script(first, folder) and first.endswith(".sh"):
        return ["bash", first, *rest]
    own = shutil.which(folder / first if "/" in first else first, path=python.parent)
    program = own or shutil.which(first)
    if program is None or not (own or _is_not_python(program)):
        # This machine's own pytest would pass without ever meeting the lock.
        raise BadInput(
            f"{first} is not a file, and no locked package provides that command",
            "name a script or tests, or add the package that has it, as with --group dev",
            place=Place("--probe"),
        )
    return [program, *rest]


def probe_variables(access: Sequence[str]) -> dict[str, str]:
    """Downloaded models are shared, and the login that is kept beside them is not."""
    cache = user_folder("XDG_CACHE_HOME")
    hub = Path(os.environ.get("HF_HOME") or cache / "huggingface", "hub")
    caches = {"HF_HUB_CACHE": hub, "TORCH_HOME": cache / "torch"}
    folders = {name: os.environ.get(name) or str(path) for name, path in caches.items()}
    variables = {n: path for n, path in folders.items() if NETWORK in access or os.path.isdir(path)}
    if "HF_HUB_CACHE" in variables:
        variables["HUGGINGFACE_HUB_CACHE"] = variables["HF_HUB_CACHE"]
    if NETWORK in access:
        variables |= dict.fromkeys(_OFFLINE, "0")
        variables |= {n: v for n, v in os.environ.items() if _FOR_THE_NETWORK.fullmatch(n)}
    return variables | {name: os.environ[name] for name in access if name in os.environ}


def lacking_access(output: str, access: Sequence[str]) -> str | None:
    """What the probe failed for want of, where no package is to blame."""
    end = output[-4000:]
    # Libraries also warn of being offline, and then go on.
    errors = [each.error for each in read_tracebacks(end) if each.frames] or end.splitlines()[-3:]
    if NETWORK not in access and any(map(_WANTED_THE_NETWORK.search, errors)):
        return NETWORK
    variable = _WANTED_A_VARIABLE.search(end)
    return variable[1] if variable and variable[1] not in access else None


def _is_not_python(program: str) -> bool:
    with open(program, "rb") as file:
        start = file.read(200)
    return not (start.startswith(b"#!") and (b"python" in start or b"pyenv" in start))
