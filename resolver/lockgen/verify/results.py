"""The result that `smoke_train.py` prints, wherever it ran."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from lockgen.lockfile.record import Measurement
from lockgen.smoke.results import MARKER


class ReportedFailure(msgspec.Struct, frozen=True):
    kind: str
    message: str


class Workload(msgspec.Struct, frozen=True):
    name: str


class SmokeResult(msgspec.Struct, frozen=True):
    digest: str
    ok: bool
    trained: bool
    python: str
    device: str | None = None
    gpu: str | None = None
    packages: dict[str, str | None] = {}
    workloads: tuple[Workload, ...] = ()
    throughput: tuple[Measurement, ...] = ()
    failures: tuple[ReportedFailure, ...] = ()


def find_result(text: str) -> dict[str, Any] | None:
    """The last result in a log, whatever prefix or JSON wrapping the platform added."""
    decoder = json.JSONDecoder()
    starts = [found.end() for found in re.finditer(re.escape(MARKER), text)]
    for start in reversed(starts or [0]):
        rest = text[start:].lstrip()
        with suppress(ValueError):
            if rest.startswith('{\\"'):
                rest = decoder.raw_decode(f'"{rest}')[0]
            elif rest.startswith('{""'):
                rest = rest.replace('""', '"')
            result = decoder.raw_decode(rest)[0]
            if isinstance(result, dict) and "digest" in result:
                return result
    return None


def without_result(output: str) -> str:
    return re.sub(rf"{re.escape(MARKER)}.*\n?", "", output)
