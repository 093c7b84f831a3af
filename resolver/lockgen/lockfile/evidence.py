"""Weighing evidence, and wording it so that it claims no more than what ran."""

from typing import get_args

import msgspec

from lockgen.lockfile.record import Evidence, Level, Lock, Measurement
from lockgen.model.text import listed


def strengthened(lock: Lock, evidence: Evidence) -> Lock:
    """A run on a CPU does not erase what a GPU showed about the same pins."""
    levels = get_args(Level)
    if levels.index(evidence.level) < levels.index(lock.evidence.level):
        return lock
    fresh = evidence.throughput if evidence.level == "trained-gpu" else ()
    latest = {(m.hardware, m.workload, m.precision): m for m in (*lock.baselines, *fresh)}
    return msgspec.structs.replace(lock, evidence=evidence, baselines=tuple(latest.values()))


def in_words(evidence: Evidence) -> str:
    python = f"on Python {evidence.python}"
    trained = f"the smoke train ({', '.join(evidence.workloads)}) learned"
    sentence = {
        "resolved": "The metadata and the rules agree, but nothing was installed or run.",
        "installed": f"It installs {python}, but nothing was run.",
        "imported": f"It installs and imports {python}. There was nothing to train.",
        "probed": f"It installs and imports {python}. There was nothing to train.",
        "trained-cpu": f"It installs {python} and {trained} on a CPU.",
        "trained-gpu": f"It installs {python} and {trained} on a {evidence.gpu}, within its gates.",
    }[evidence.level]
    if evidence.probe:
        sentence += f" {evidence.probe} passed."
    if evidence.stand_ins:
        builds = listed(f"{name} {version}" for name, version in evidence.stand_ins.items())
        sentence += f" The index's {builds} stood in for the image's."
    return sentence if evidence.level == "trained-gpu" else f"{sentence} No GPU ran."


def report_lines(evidence: Evidence) -> list[str]:
    speeds = [
        f"  {m.workload}, {m.precision}, {m.hardware}: {speed_in_words(m)}, {m.tflops:.3g} TFLOP/s"
        for m in evidence.throughput
    ]
    return [f"Evidence: {evidence.level}. {in_words(evidence)}", *speeds]


def speed_in_words(measurement: Measurement) -> str:
    return f"{measurement.samples_per_second:.1f} samples/s (spread {measurement.spread:.0%})"
