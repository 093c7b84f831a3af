"""`--unpin`: pins of the inputs that no longer bind."""

from collections.abc import Sequence

from packaging.requirements import Requirement

from lockgen.inputs.specification import Specification
from lockgen.model.errors import BadInput
from lockgen.model.requirements import UserRequirement, parse_requirement, with_extras


def pin_of(stated: UserRequirement) -> str | None:
    """`numpy==1.22.0`, for a line that has `==` and nothing else."""
    specifier = stated.requirement.specifier
    return f"{stated.name}{specifier}" if [e.operator for e in specifier] == ["=="] else None


def parse_unpinned(values: Sequence[str]) -> set[str]:
    """Each value names the version too, so that a pin binds again once it is edited."""
    return set(map(_parsed, values))


def unpin(spec: Specification) -> None:
    pins = spec.unpinned
    for number, stated in enumerate(spec.requirements):
        if _range_of(stated.requirement) in pins:
            own = stated.requirement
            text = with_extras(own.name, own.extras) + (f" ; {own.marker}" if own.marker else "")
            spec.requirements[number] = UserRequirement(parse_requirement(text), stated.place)
    spec.constraints[:] = [e for e in spec.constraints if _range_of(e.requirement) not in pins]


def _range_of(requirement: Requirement) -> str:
    return f"{requirement.name}{requirement.specifier}"


def _parsed(value: str) -> str:
    try:
        if (requirement := parse_requirement(value)).specifier:
            return _range_of(requirement)
        raise ValueError("it is not a pin")
    except ValueError as error:
        hint = "write it as the input does, like numpy==1.22.0"
        raise BadInput(f"--unpin {value!r}: {error}", hint) from error
