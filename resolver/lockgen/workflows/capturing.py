"""Making a target out of what a machine really holds."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from lockgen.inputs.pins import read_pins
from lockgen.targets.capture import installed_gpu, survey, with_packages
from lockgen.targets.loader import load_target, overridden
from lockgen.targets.target import UNKNOWN_VERSION, Target
from lockgen.values.requirements import exact_version


def capture(
    name: str, freeze: Path | None, python: str, base: str | None, fields: Mapping[str, str | None]
) -> Target:
    target = load_target(base or "linux")
    if freeze:
        pins = read_pins(freeze)
        packages = {
            demand.name: exact_version(demand.requirement.specifier) or UNKNOWN_VERSION
            for demand in (*pins.other, *pins.exact)
        }
        # A freeze says nothing of the machine around it.
        unknown = () if base else ("glibc",) if fields["python"] else ("glibc", "python")
        unconfirmed = (*target.unconfirmed, *unknown)
    else:
        machine = survey(python)
        packages, unconfirmed = machine.packages, ()
        target = overridden(
            target,
            python=machine.python,
            architecture=machine.architecture,
            glibc=machine.glibc,
            **installed_gpu(),
        )
    description = f"Captured from {freeze.name if freeze else 'a running machine'}"
    target = msgspec.structs.replace(target, description=description, unconfirmed=unconfirmed)
    return overridden(with_packages(target, packages), name=name, **fields)
