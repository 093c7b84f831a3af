"""What a workload works with: its state, and the checks on its outcome."""

import argparse
import json
import math
import os
import statistics
from typing import Any, Callable, List

from lockgen.smoke.gates import gate_failures
from lockgen.smoke.results import LOCK, Failures, Json, SmokeFailure, write_whole

ROWS = 64
BATCH = 16
STEPS = 40
SEED = 0
LEARNED_SHARE = 0.7
RANKS = ["ddp-0", "ddp-1"]


class Run:
    """A worker's state. It is saved at every step, which tells the supervisor that it lives."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.path = os.path.join(options.folder, options.worker + ".json")
        self.state: Json = {"beats": 0, "workloads": [], "throughput": [], "failures": []}
        self.device = "cpu"
        self.gpu_memory = 0
        self.dataset: Any = None

    def beat(self, **news: Any) -> None:
        self.state.update(news, beats=self.state["beats"] + 1)
        write_whole(self.path, json.dumps(self.state))

    def note_device(self, device: str) -> None:
        """One workload off the GPU marks the whole run. A refused device stops it at once."""
        if self.state.get("device") in (None, "cuda") or device == "xla":
            self.beat(device=device)
        for refused in self.refusals():
            raise SmokeFailure(refused["kind"], refused["message"])

    def refusals(self) -> Failures:
        allow_cpu = self.options.allow_cpu or not needs_gpu(self.options.worker)
        return gate_failures(self.state, LOCK, self.options.gpu, allow_cpu)


Workload = Callable[[Run], Json]


def locked(package: str) -> bool:
    return package in LOCK["packages"]


def needs_gpu(worker: str) -> bool:
    """False for a framework that may stay on the CPU, as long as another trains on the GPU."""
    return bool(LOCK.get("frameworks", {}).get(worker, {}).get("needs_gpu", True))


def check_learning(what: str, losses: List[float]) -> Json:
    for step, loss in enumerate(losses, 1):
        if not math.isfinite(loss):
            raise SmokeFailure("nan-loss", f"{what}: the loss is {loss} at step {step}")
    first, last = losses[0], statistics.median(losses[-5:])
    if last >= LEARNED_SHARE * first:
        message = f"{what}: the loss did not fall ({first:.3f} to {last:.3f}, {len(losses)} steps)"
        raise SmokeFailure("loss-not-falling", message)
    return {"steps": len(losses), "first_loss": round(first, 4), "last_loss": round(last, 4)}


def expect(condition: Any, message: str) -> None:
    if not condition:
        raise SmokeFailure("wrong-result", message)
