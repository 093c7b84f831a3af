"""The contents of `lockgen.json`."""

import hashlib
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from packaging.version import Version

from lockgen.inputs.settings import Settings
from lockgen.model.releases import Origin
from lockgen.model.schema import Strict
from lockgen.rules.rule import Effect
from lockgen.targets.target import Target, Word

FORMAT = 1
Level = Literal["resolved", "installed", "imported", "probed", "trained-cpu", "trained-gpu"]
Unbroken = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f\x85\u2028\u2029]+\Z")]


class Pin(Strict, kw_only=True, frozen=True):
    version: Annotated[str, Meta(pattern=r"^\d[\w.+!]*\Z")] | None = None
    """None for a URL that could not be read."""
    origin: Origin
    url: Unbroken | None = None
    asked: Unbroken | None = None
    """The URL as it was asked for, where a commit has been filled in since."""
    editable: bool = False
    name_is_guess: bool = False
    unlocked: bool = False
    """A URL whose dependencies could not be read."""
    extras: tuple[Word, ...] = ()
    requested: bool = False
    via: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    files: dict[str, Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]] = {}
    """The SHA-256 of each file that the target can install."""
    built_from_source: bool = False
    assumed: str | None = None

    def __post_init__(self) -> None:
        if self.version is not None:
            Version(self.version)

    @property
    def label(self) -> str:
        return self.url or self.version or ""


class AppliedRule(Strict, kw_only=True, frozen=True):
    id: str
    effect: Effect
    did: str
    reason: str
    source: str
    security: str | None = None


class Indexes(Strict, frozen=True):
    """Only what the inputs and options named. pip's default index is never recorded."""

    index_url: Unbroken | None = None
    extra_index_urls: tuple[Unbroken, ...] = ()
    find_links: tuple[Unbroken, ...] = ()
    no_index: bool = False
    only_binary: tuple[Unbroken, ...] = ()
    no_binary: tuple[Unbroken, ...] = ()


class Measurement(msgspec.Struct, kw_only=True, frozen=True):
    hardware: str
    workload: str
    precision: str
    samples_per_second: float
    spread: float
    """Relative to the median."""
    tflops: float
    peak_memory_mb: float | None = None


class Evidence(Strict, kw_only=True, frozen=True):
    level: Level
    digest: str
    where: Literal["fresh environment", "existing environment", "recorded job"] | None = None
    python: str | None = None
    stand_ins: dict[str, str] = {}
    """The index's builds that ran in place of the image's."""
    workloads: tuple[str, ...] = ()
    probe: str | None = None
    gpu: str | None = None
    throughput: tuple[Measurement, ...] = ()


class Lock(Strict, kw_only=True, frozen=True):
    format: int
    target: Target
    project: str | None = None
    """The way from the lock to the folder that its paths count from. None: the current one."""
    settings: Settings
    configured: tuple[str, ...] = ()
    """The settings that came from `[tool.lockgen]`, and so follow it."""
    requested: tuple[str, ...]
    overrides: tuple[str, ...] = ()
    indexes: Indexes = Indexes()
    pins: dict[Word, Pin]
    rules: tuple[AppliedRule, ...]
    uses_trainer: bool = True
    """False where the user's code was given and never mentions the Trainer."""
    uses_resume: bool = True
    """False where that code never resumes, or an advisory already says that resuming fails."""
    evidence: Evidence
    baselines: tuple[Measurement, ...] = ()
    """The last GPU throughput for each hardware and workload. It outlives a change of pins."""

    @property
    def digest(self) -> str:
        pins = {
            name: (pin.version, pin.origin, pin.url, sorted(pin.files.values()))
            for name, pin in self.pins.items()
        }
        machine = self.target.python, self.target.architecture
        content = msgspec.json.encode([machine, pins], order="sorted")
        return f"sha256:{hashlib.sha256(content).hexdigest()}"

    def versions(self) -> dict[str, Version]:
        return {name: Version(pin.version) for name, pin in self.pins.items() if pin.version}

    def with_evidence(self, evidence: Evidence) -> "Lock":
        return msgspec.structs.replace(self, evidence=evidence)

    def resolved_only(self) -> "Lock":
        return self.with_evidence(Evidence(level="resolved", digest=self.digest))
