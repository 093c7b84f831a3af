"""Whether two sources that offer one name offer the same project."""

from collections.abc import Callable
from typing import Literal

from lockgen.index.listing import Offer
from lockgen.index.releases import located
from lockgen.model.releases import Artifact

Relation = Literal["mirror", "builds", "namesake"]


def compare(
    offer: Offer,
    other: Offer,
    installs: Callable[[Artifact], bool],
    sha256: Callable[[Artifact], str],
) -> Relation:
    """What `offer` is to `other`.

    A mirror has nothing for the target that `other` lacks. `builds` are further files of the same
    project, which one identical file shows, or a `+local` build of a release that both have.
    """
    has_its_own = is_same_project = False
    unhashed = []
    for version in offer.versions:
        twins = {file.filename: (base, file) for base, file in other.files(version)}
        for base, file in offer.files(version):
            twin_base, twin = twins.get(file.filename, ("", None))
            if twin and not (file.sha256 and twin.sha256):
                unhashed.append((located(base, file), located(twin_base, twin)))
            elif twin and (file.sha256 or "").lower() == (twin.sha256 or "").lower():
                is_same_project = True
            else:
                has_its_own |= installs(file)
    if unhashed and not is_same_project:
        # Anybody can copy a file's name, so one pair is fetched.
        file, twin = min(unhashed, key=lambda pair: pair[1].size or 0)
        is_same_project = sha256(file) == sha256(twin)
        has_its_own |= not is_same_project
    if not (is_same_project or _share_a_release(offer, other)):
        return "namesake"
    return "builds" if has_its_own else "mirror"


def _share_a_release(first: Offer, second: Offer) -> bool:
    """With a `+local` build of it on at least one side."""
    for one, another in ((first, second), (second, first)):
        rebuilt = {version.public for version in one.versions if version.local}
        if rebuilt and not rebuilt.isdisjoint(version.public for version in another.versions):
            return True
    return False
