"""Everything that the input files ask for, gathered in one place."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from lockgen.inputs.links import Link
from lockgen.model.errors import FetchError, LockgenError, Place, combined
from lockgen.model.requirements import UserRequirement


@dataclass
class Specification:
    root: Path
    """The project folder, which relative locations count from."""
    requirements: list[UserRequirement] = field(default_factory=list)
    constraints: list[UserRequirement] = field(default_factory=list)
    overrides: list[UserRequirement] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    constraint_links: list[Link] = field(default_factory=list)
    """Those of `links` that only say where a package comes from, should it be needed."""
    index_url: str | None = None
    extra_index_urls: list[str] = field(default_factory=list)
    find_links: list[str] = field(default_factory=list)
    index_places: dict[str, Place] = field(default_factory=dict)
    """The file and line that named each index."""
    no_index: bool = False
    pre: bool = False
    only_binary: set[str] = field(default_factory=set)
    no_binary: set[str] = field(default_factory=set)
    problems: list[LockgenError] = field(default_factory=list)
    """Reading goes on past a bad line, so that one run reports them all."""
    notes: list[str] = field(default_factory=list)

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
