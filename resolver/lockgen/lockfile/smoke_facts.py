"""Filling in `smoke_train.py` for one lock."""

from typing import Any

import msgspec

from lockgen.lockfile.record import Lock
from lockgen.lockfile.smoke_script import assemble, chosen_workloads
from lockgen.targets.gpus import known_gpus

_GPU_FACTS = ("name", "variants", "capability", "fp32_tflops", "fp16_tflops")


def smoke_facts(lock: Lock) -> dict[str, Any]:
    return {
        "digest": lock.digest,
        "target": lock.target.name,
        "gpu": lock.target.gpu,
        "trainer": lock.uses_trainer,
        "resume": lock.uses_resume,
        "packages": {name: pin.version for name, pin in lock.pins.items()},
        "requested": {
            name: [other for other, each in lock.pins.items() if name in each.via]
            for name, pin in lock.pins.items()
            if pin.requested
        },
        "gpus": [{fact: getattr(gpu, fact) for fact in _GPU_FACTS} for gpu in known_gpus()],
        "baselines": [msgspec.structs.asdict(baseline) for baseline in lock.baselines],
    }


def smoke_text(lock: Lock) -> str:
    return assemble(smoke_facts(lock))


def workload_names(lock: Lock) -> list[str]:
    return [workload.name for workload in chosen_workloads(smoke_facts(lock))]
