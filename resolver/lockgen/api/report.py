"""What the reading of one environment finds. All of it can be kept in the cache."""

from typing import Literal

from msgspec import Struct

from lockgen.api.summary import Use

UNREACHED = 9
"""The doubt of a use in a function that nothing was seen to call."""
Kind = Literal[
    "module",
    "name",
    "member",
    "keyword",
    "unnamed",
    "positional",
    "required",
    "refused",
    "override",
    "stray",
    "setting",
    "removed",
    "added",
    "syntax",
    "default",
]


class Lack(Struct, frozen=True, array_like=True):
    """What a use needs and does not get."""

    kind: Kind
    subject: str
    """The dotted name that is missing, or of the function that is called or overridden."""
    detail: str
    """The parameter, the number of arguments, or the Python in which it came or went."""
    packages: tuple[str, ...]
    """Those whose code was searched for it. There are none where Python itself lacks it."""

    @property
    def needs_a_later_python(self) -> bool:
        return self.kind in ("added", "syntax")


class Site(Struct, frozen=True, array_like=True):
    """Where a use is."""

    package: str
    """Empty for the project's own code."""
    module: str
    function: str
    """Its qualified name. Empty for what an import runs."""
    line: int
    root: str
    """What led there, such as `train.py:12`."""


class Fault(Struct, frozen=True, array_like=True):
    site: Site
    use: Use
    """With `self` replaced, so that it can be judged in another environment."""
    written: str
    """Its path as the summary has it."""
    lack: Lack
    doubt: int


class Unprovided(Struct, frozen=True, array_like=True):
    """An import of a top-level module that no package has."""

    site: Site
    module: str
    doubt: int
    is_on_import: bool = False
    """Importing one of the project's outermost packages makes it."""
    through: str = ""
    """Where the project only calls something of a package's that makes it, the name of that."""


class Report(Struct):
    """All that is missing from one environment, and all that could not be read."""

    faults: list[Fault]
    unprovided: list[Unprovided]
    unread: dict[str, str]
    """By package, with the cause."""
    unparsed: list[str]
    """Places in the project's code."""


class Cure(Struct, array_like=True):
    faults: list[int]
    """Their positions among the package's faults."""
    last_lacking: str
    first_with: str
    is_installable: bool
    """False where only releases for another Python or machine have it."""
    is_worthwhile: bool = True
    """False where that release lacks as much of what the project's code uses as it restores."""
    lacking_from: str = ""
    """Where both older and newer releases have it, the oldest of those between that do not."""
    users: str = ""
    """Where a package's use may not be met by moving the pin, its releases that make that use."""
    is_edge_sure: bool = True
    """False where the use could not be judged in `last_lacking`, so that it may work there."""
