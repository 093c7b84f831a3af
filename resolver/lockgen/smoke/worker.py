"""The worker process, which runs the workloads."""

import argparse
import faulthandler
import os
import signal
import sys
import time
import traceback
from typing import List, Tuple

from lockgen.smoke.results import Json, SmokeFailure, failure, say
from lockgen.smoke.run import Run, Workload


def exception_news(stage: str, error: BaseException) -> Json:
    if isinstance(error, SmokeFailure):
        return {"failures": [failure(error.kind, str(error))]}
    message = f"{stage}: {type(error).__name__}: {str(error).strip()}"
    return {"failures": [failure("exception", message)], "traceback": traceback.format_exc()}


def work(options: argparse.Namespace, workloads: List[Tuple[str, Workload]]) -> int:
    # These handlers are written in C, so they run even while a stuck thread holds the GIL.
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1, all_threads=True)
    os.chdir(options.folder)
    run = Run(options)
    for name, workload in workloads:
        say(f"running {name}")
        run.beat(stage=name)
        start = time.monotonic()
        try:
            details = workload(run)
        except BaseException as error:
            run.beat(**exception_news(name, error))
            sys.stdout.flush()
            os._exit(1)  # A broken package's threads must not hold up the report.
        seconds = round(time.monotonic() - start, 1)
        run.state["workloads"].append({"name": name, "ok": True, "seconds": seconds, **details})
    run.beat(stage=None, finished=True)
    return 0
