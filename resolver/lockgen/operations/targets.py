"""`lockgen targets`: the built-in targets, and making one out of what a machine holds."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lockgen.inputs.pins import read_pins
from lockgen.inputs.settings import Settings
from lockgen.model.errors import BadInput
from lockgen.model.requirements import exact_version
from lockgen.targets.capture import inspect_interpreter, installed_gpu, with_packages
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.loader import built_in_names, load_target, overridden
from lockgen.targets.target import UNKNOWN_VERSION, Target


@dataclass(frozen=True)
class CaptureOptions:
    name: str
    freeze: Path | None = None
    interpreter: str = sys.executable
    """The Python to ask, where there is no freeze."""
    base: str | None = None
    flags: Settings = field(default_factory=Settings)


def built_in_targets() -> list[Target]:
    return [load_target(name) for name in built_in_names()]


def capture(root: Path, options: CaptureOptions) -> Target:
    freeze, base, flags = options.freeze, options.base, options.flags
    target = load_target(base or "linux", root)
    if freeze:
        pins = read_pins(root / freeze, Interpreter(overridden(target, **flags.machine())))
        packages = {
            stated.name: exact_version(stated.requirement.specifier) or UNKNOWN_VERSION
            for stated in (*pins.other, *pins.exact)
        }
        # A freeze says nothing of the machine around it.
        unknown = () if base else ("glibc",) if flags.python else ("glibc", "python")
        unconfirmed = (*target.unconfirmed, *unknown)
    else:
        machine = inspect_interpreter(options.interpreter)
        packages, unconfirmed, gpu = machine.packages, (), installed_gpu()
        if gpu and not (gpu.model or flags.gpu):
            raise BadInput(
                f"lockgen does not know the {gpu.name}, and its driver does not say what it is",
                "give its compute capability, for example --gpu sm_86",
            )
        target = overridden(
            target,
            python=machine.python,
            architecture=machine.architecture,
            glibc=machine.glibc,
            gpu=gpu and gpu.model,
            driver=gpu and gpu.driver,
        )
    description = f"Captured from {freeze.name if freeze else 'a running machine'}"
    target = msgspec.structs.replace(target, description=description, unconfirmed=unconfirmed)
    return overridden(with_packages(target, packages), name=options.name, **flags.machine())
