"""Everything that the input files ask for, gathered in one place."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
from packaging.utils import InvalidName, NormalizedName, canonicalize_name

from lockgen.inputs.budget import InputBudget
from lockgen.inputs.links import Link
from lockgen.inputs.project_sources import ProjectSources
from lockgen.inputs.selection import EVERY_PACKAGE, Selection
from lockgen.model.errors import BadInput, FetchError, LockgenError, Place, combined
from lockgen.model.requirements import UserRequirement
from lockgen.model.text import listed
from lockgen.system.locations import local_path, relative
from lockgen.targets.interpreter import Interpreter

Asked = dict[NormalizedName, bool]
"""The extras or groups asked for, each marked once some input has it."""


class Specification(msgspec.Struct):
    root: Path
    """The project folder, which relative locations count from."""
    requirements: list[UserRequirement] = []
    constraints: list[UserRequirement] = []
    overrides: list[UserRequirement] = []
    links: list[Link] = []
    constraint_links: list[Link] = []
    """Those of `links` that only say where a package comes from, should it be needed."""
    index_url: str | None = None
    priority_index_urls: list[str] = []
    extra_index_urls: list[str] = []
    find_links: list[str] = []
    index_places: dict[str, Place] = {}
    """The file and line that named each index."""
    package_indexes: dict[str, str | None] = {}
    index_names: dict[str, str] = {}
    flat_index_urls: list[str] = []
    trusted_hosts: list[str] = []
    best_match: bool = False
    no_index: bool = False
    pre: bool = False
    only_binary: set[str] = set()
    no_binary: set[str] = set()
    selection: Selection = msgspec.field(default_factory=Selection)
    problems: list[LockgenError] = []
    """Reading goes on past a bad line, so that one run reports them all."""
    notes: list[str] = []
    optional: dict[str, str] = {}
    """The flag that would ask for each package of an extra or a group that was not chosen."""
    conditional: set[str] = set()
    """The packages that a setup.py may ask for, if its own tests of the machine say so."""
    unpinned: set[str] = set()
    """The ranges that `--unpin` names, each with its package."""
    editable: set[str] = set()
    """The packages from a folder that the project's tool installs in place."""
    is_lenient: bool = False
    """While a list is read that lockgen found, and that may not have been written for pip."""
    conda_pins: list[tuple[str, Place]] = []
    """The lines of such a list that `conda list --export` wrote, until they are read."""
    without_equivalent: dict[str, Place] = {}
    """The conda packages that are not known to be on the index."""
    has_own_channels: bool = False
    """conda may get a private package there, whose name a stranger owns on the index."""
    budget: InputBudget = msgspec.field(default_factory=InputBudget)

    def add_sources(self, sources: ProjectSources, folder: Path) -> None:
        """`folder` is the project's own, which its relative locations count from."""

        def located(location: str) -> str:
            path = local_path(location)
            return relative(folder / path, self.root) if path else location

        self.index_url = located(sources.index_url) if sources.index_url else self.index_url
        self.priority_index_urls += map(located, sources.before)
        self.extra_index_urls += map(located, sources.after)
        self.flat_index_urls += map(located, sources.flat)
        self.find_links += map(located, sources.find_links)
        self.index_names |= sources.names
        self.editable |= sources.editable
        self.no_index |= sources.no_index
        self.best_match |= sources.best_match
        self.bind({name: url and located(url) for name, url in sources.bound.items()})

    def bind(self, indexes: Mapping[str, str | None]) -> None:
        for name, url in indexes.items():
            if (first := self.package_indexes.setdefault(name, url)) != url:
                both = listed(each or "the default one" for each in (first, url))
                raise BadInput(f"{name} is bound to two indexes: {both}")

    def select_format(self, name: str, *, binary: bool) -> None:
        """As pip's `--only-binary` or `--no-binary` would."""
        chosen, opposite = self.only_binary, self.no_binary
        if not binary:
            chosen, opposite = opposite, chosen
        if name == EVERY_PACKAGE:
            opposite.clear()
            chosen.add(name)
        elif name == ":none:":
            chosen.clear()
        else:
            try:
                chosen.add(canonicalize_name(name, validate=True))
            except InvalidName as error:
                raise BadInput(f"{name!r} is not the name of a package") from error
            opposite.discard(canonicalize_name(name))

    def select_formats(self, only_binary: Iterable[str], no_binary: Iterable[str]) -> None:
        """For settings, which have no order: a package's entry is an exception to `:all:`."""
        chosen = [(name, True) for name in only_binary] + [(name, False) for name in no_binary]
        for name, binary in sorted(chosen, key=lambda pair: pair[0] != EVERY_PACKAGE):
            self.select_format(name, binary=binary)

    @contextmanager
    def reading_overrides(self) -> Iterator["Specification"]:
        """What is read into the result as constraints becomes this one's overrides."""
        overrides = Specification(self.root, problems=self.problems, budget=self.budget)
        yield overrides
        self.overrides += overrides.constraints
        self.links += overrides.links
        self.constraint_links += overrides.links

    @contextmanager
    def reporting_problems(self) -> Iterator[None]:
        """Raise the bad lines after the work on the rest, along with any error from that work."""
        try:
            yield
        except LockgenError as error:
            if isinstance(error, FetchError):
                named = (place for url, place in self.index_places.items() if url in error.url)
                error.place = next(named, None)
            raise combined([*self.problems, error]) from error
        if self.problems:
            raise combined(self.problems)


class OtherPython(BadInput):
    def __init__(self, versions: str, place: Place) -> None:
        message = f"the project needs Python {versions}, which the target does not have"
        super().__init__(message, "choose another target, or pass --python", place=place)
        self.versions = versions


def require_python(versions: str | None, interpreter: Interpreter, place: Place) -> None:
    if versions and not interpreter.supports(versions):
        raise OtherPython(versions, place)
