"""What an index knows about a release, as seen from one target."""

from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.model.declarations import Declaration
from lockgen.model.text import listed

Origin = Literal["index", "image", "url"]
_NOTHING_DECLARED = Declaration()


class Artifact(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One downloadable file."""

    filename: str
    url: str
    sha256: str | None = None
    requires_python: str | None = None
    yanked: str | None = None
    uploaded: str | None = None
    size: int | None = None
    has_metadata_file: bool = False
    metadata_sha256: str | None = None

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")

    @property
    def url_ends_in_its_name(self) -> bool:
        """An installer that is given only a URL reads the version and tags from it."""
        return unquote(self.url.rpartition("/")[2]) == self.filename


class SourceTree(msgspec.Struct, frozen=True):
    """Something that has to be built."""

    label: str
    """Its name, with `==VERSION` where that is known."""
    place: Artifact | Path | str
    """An archive, a folder, or a git address with its credentials and its commit."""
    subdirectory: str = ""

    @property
    def identity(self) -> str | None:
        """What its contents are known by. None where they can change."""
        if isinstance(self.place, Path):
            return None
        if isinstance(self.place, str):
            return f"{self.place.rpartition('@')[2]} {self.subdirectory}"
        return self.place.sha256 and f"{self.place.sha256} {self.subdirectory}"


class Obstacle(msgspec.Struct, frozen=True):
    """Why the target cannot use a release. `text` follows the release's name in a sentence."""

    kind: Literal["date", "python", "files", "yanked", "metadata", "gpu", "ancient", "prerelease"]
    text: str


class Release(msgspec.Struct, frozen=True):
    name: str
    version: Version
    origin: Origin = "index"
    files: tuple[Artifact, ...] = ()
    """Those that the target can install, best first."""
    obstacle: Obstacle | None = None
    uploaded: date | None = None
    yanked: str | None = None
    native: bool = False
    """Some wheel of it, for any platform, holds compiled code."""
    needs_system: str | None = None
    """It has no wheel for the target, and would have one with this glibc or macOS."""
    other_pythons: tuple[int, ...] = ()
    """It has no wheel for the target, and would have one with these minors of Python 3."""
    url: str | None = None
    unlocked: bool = False
    """A URL that could not be read: its version and dependencies are unknown."""
    stored_on: Callable[[Artifact], date | None] | None = None
    """With no upload time, asks the server when it stored a file. That costs a request."""

    @property
    def age_counts_from(self) -> date | None:
        """For a cooldown only: a mirror stores a file late, so this may understate the age."""
        return self.stored_on(self.files[0]) if self.stored_on else self.uploaded

    @property
    def needs_build(self) -> bool:
        return bool(self.files) and not self.files[0].is_wheel

    @property
    def needs_compiler(self) -> bool:
        return self.needs_build and self.native

    @property
    def lacks_a_wheel(self) -> str:
        """Words that follow its name, and that blame Python where another has a wheel."""
        minors = self.other_pythons
        if not minors:
            return "has no wheel for the target"
        pythons = [f"3.{minor}" for minor in minors]
        if len(minors) > 2 and minors[-1] - minors[0] < len(minors):
            pythons = [f"{pythons[0]} to {pythons[-1]}"]
        return f"has wheels only for Python {listed(pythons)}"

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Metadata(msgspec.Struct, frozen=True):
    requires: tuple[Requirement, ...] = ()
    extras: frozenset[str] = frozenset()
    obstacle: Obstacle | None = None
    compiles: bool = False
    assumed: str | None = None
    """What lockgen took for granted where the release did not say."""
    requires_python: str | None = None
    may_use_cuda: bool = True
    modules: tuple[str, ...] = ()
    builds_with_torch: bool = False
    renamed: tuple[str, ...] = ()
    """Dependencies that it asks for under a name which no longer installs."""
    declaration: Declaration = _NOTHING_DECLARED
    """The release's own words, for what only an inspection asks about."""
    limits: tuple[Requirement, ...] = ()
    """Ranges that bind a package only if something else brings it into the lock."""
    optional: Callable[[str], Iterable[Requirement]] = lambda extra: ()
    """More of `requires`, by extra. Most are never wanted, so they are parsed on demand."""

    def declared(self, extra: str = "") -> list[Requirement]:
        """All that might apply with this extra. Their markers are still to be checked."""
        return [*self.requires, *(self.optional(extra) if extra else ())]


class TorchBuild(msgspec.Struct, frozen=True):
    """What a torch wheel was compiled for."""

    cuda: str | None
    cubins: tuple[int, ...] = ()
    ptx: tuple[int, ...] = ()
