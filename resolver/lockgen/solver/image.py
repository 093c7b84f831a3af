"""What the image's other packages require of the pins that are installed over them."""

from collections.abc import Mapping

from lockgen.model.errors import Place
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, parse_requirement, range_text
from lockgen.solver.request import Provider, Request

_IMAGE = "the image's "


def is_from_the_image(limit: UserRequirement) -> bool:
    """Whether the image set this limit, as opposed to the user."""
    return str(limit.place).startswith(_IMAGE)


def broken_requirements(
    request: Request, provider: Provider, pins: Mapping[str, Release]
) -> list[UserRequirement]:
    """What the image's packages require and these pins break, each as a constraint."""
    new = {
        n: pin
        for n, pin in pins.items()
        if pin.version != request.image.get(n) and not pin.unlocked
    }
    broken = []
    # Reading the whole image is the costly part, and only a lock that changes it needs that.
    for holder, requirements in provider.image_requirements().items() if new else ():
        place = Place(f"{_IMAGE}{holder} {request.image[holder]}")
        for requirement in requirements if holder not in pins else ():
            if requirement.name not in new or not request.interpreter.applies(requirement):
                continue
            allows, held = requirement.specifier.contains, request.image.get(requirement.name)
            was_met = held is None or allows(held, prereleases=True)
            if was_met and not allows(new[requirement.name].version, prereleases=True):
                plain = parse_requirement(requirement.name + range_text(requirement.specifier))
                broken.append(UserRequirement(plain, place))
    return broken
