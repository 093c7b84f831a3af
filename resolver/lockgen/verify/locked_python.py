"""Running the locked packages' code, and what a failure of it carries."""

import logging
import math
import os
import signal
import site
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args

from lockgen.system.process import Outcome, can_overlay, run, scrubbed_environment
from lockgen.system.sandbox import Confinement
from lockgen.system.scratch import scratch_folder
from lockgen.system.secret_files import secret_files
from lockgen.verify.build_isolation import tool_folders

Step = Literal["install", "import", "exercise", "smoke train", "probe"]
STEPS: tuple[Step, ...] = get_args(Step)
# Each may take a gigabyte.
_MOST_AT_ONCE = 4
_log = logging.getLogger(__name__)


class Failure(Exception):
    """A step did not pass. Repair takes it as a symptom, and `refusal_for` words it."""

    def __init__(self, step: Step, summary: str, output: str = "", package: str = "") -> None:
        super().__init__(summary)
        self.step = step
        self.summary = summary
        self.output = output
        self.package = package
        """For an import or an exercise, its package."""


class LockedPython:
    def __init__(self, path: Path, scratch: Path, time_limit: float, *, here: bool = False) -> None:
        self.path = path
        self._scratch = scratch
        self.has_an_overlay = can_overlay(scratch)
        self._time_limit = time_limit
        self.is_here = here
        """It is the user's own environment, and not a fresh one."""
        self.on_gpu = False
        self.deadline = math.inf
        self._cancelled = threading.Event()

    @contextmanager
    def side_by_side(self, runs: Sequence[Callable[[], Outcome]]) -> Iterator[Iterator[Outcome]]:
        """Gives the outcomes in order. Leaving the block ends whatever still runs."""
        at_once = min(len(runs), os.cpu_count() or 1, _MOST_AT_ONCE)
        pool = ThreadPoolExecutor(max(at_once, 1))

        def outcomes() -> Iterator[Outcome]:
            for start, future in [(each, pool.submit(each)) for each in runs]:
                if future.result().code == -signal.SIGKILL and at_once > 1:
                    # The others may have taken its memory, which is no fault of the lock's.
                    pool.shutdown()
                    yield start()
                else:
                    yield future.result()

        try:
            yield outcomes()
        finally:
            self._cancelled.set()
            pool.shutdown(cancel_futures=True)
            self._cancelled.clear()

    def run(
        self, *arguments: str | Path, cwd: Path | None = None, more: Mapping[str, str] = {}
    ) -> Outcome:
        """Only the probe has any business in the project, unless the user installed from there."""
        hidden = [] if self.is_here or Path.cwd() == Path("/") else [Path.cwd()]
        return self.run_command([self.path, *arguments], cwd, more, hidden=hidden)

    def run_command(
        self,
        command: Sequence[str | Path],
        cwd: Path | None,
        more: Mapping[str, str],
        shared: Sequence[Path] = (),
        project: Path | None = None,
        hidden: Sequence[Path] = (),
    ) -> Outcome:
        """What it writes to `shared` lasts. `project` is a folder that `can_overlay` accepts."""
        with scratch_folder() as home, scratch_folder(self._scratch) as layers:
            # The environment is written to for its compiled modules.
            own = [] if self.is_here else [self.path.parents[1]]
            # A variable that the user passes on may name a file of logins.
            named = [Path(value) for value in more.values() if value.startswith("/")]
            confinement = Confinement(
                [home, *(own if self.has_an_overlay else [self._scratch]), *shared],
                [*secret_files(), *hidden],
                [
                    self._scratch,
                    self.path.resolve().parents[1],
                    cwd or home,
                    *named,
                    *tool_folders(),
                ],
                layers if self.has_an_overlay else None,
                project,
            )
            variables = {"HOME": str(home), "TMPDIR": str(home)}
            variables |= scrubbed_environment("PYTHONPATH" if self.is_here else "")
            variables["PATH"] = os.pathsep.join([str(self.path.parent), *os.get_exec_path()])
            if self.is_here:
                # Vertex AI installs a job's packages into the user site.
                variables["PYTHONUSERBASE"] = site.getuserbase()
                variables["PATH"] += os.pathsep + os.path.join(site.getuserbase(), "bin")
            if not self.on_gpu:
                variables["CUDA_VISIBLE_DEVICES"] = ""
            variables |= more
            seconds = min(self._time_limit, max(self.deadline - time.monotonic(), 0))
            return run(command, cwd or home, variables, seconds, confinement, self._cancelled)


def expect_success(step: Step, what: str, outcome: Outcome, package: str = "") -> None:
    """Raises a Failure unless the run passed. `what` names it, as the subject of a sentence."""
    _log.debug("%s step: %s %s", step, what, outcome.trouble or "passed")
    if outcome.trouble:
        raise Failure(step, f"{what} {outcome.trouble}", outcome.output, package)
