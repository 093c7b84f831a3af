"""Where advisories come from, and which of them the project has chosen to ignore."""

from collections.abc import Collection, Mapping
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Protocol

from packaging.version import Version

from lockgen.advisories.records import Advisory, Record, merged
from lockgen.inputs.settings import project_settings
from lockgen.model.errors import BadInput, Inconclusive
from lockgen.model.secrets import without_credentials
from lockgen.system.context import Context
from lockgen.system.documents import Document
from lockgen.system.locations import expand_variables, local_path

PUBLIC_SERVICE = "https://api.osv.dev"
MAX_AGE_DAYS = 30
Pin = tuple[str, Version]


class Database(Protocol):
    day: date
    """Up to when it knows."""

    def lookup(self, pins: Collection[Pin]) -> dict[Pin, list[Record]]: ...


class AdvisorySource:
    def __init__(
        self, root: Path, location: str, ignores: Mapping[str, str], context: Context
    ) -> None:
        self.name = without_credentials(location)
        self.ignores = dict(ignores)
        self._root = root
        self._location = location
        self._offline = context.offline
        self._failure: Inconclusive | None = None

    @property
    def day(self) -> date:
        return self._database.day

    def age_warning(self, max_age: int = MAX_AGE_DAYS) -> str | None:
        if (date.today() - self.day).days <= max_age:
            return None
        return f"{self.name} ends on {self.day}, so later advisories are unknown"

    def lookup(self, pins: Collection[Pin]) -> dict[Pin, list[Advisory]]:
        """Ignored advisories too. A source that has failed once is not waited for again."""
        if self._failure:
            raise self._failure
        try:
            found = self._database.lookup(pins)
        except Inconclusive as error:
            self._failure = error
            raise
        return {pin: merged(found.get(pin, ())) for pin in pins}

    def unignored(self, pins: Collection[Pin]) -> dict[Pin, list[Advisory]]:
        return {
            pin: [each for each in advisories if not self.why_ignored(each)]
            for pin, advisories in self.lookup(pins).items()
        }

    def why_ignored(self, advisory: Advisory) -> str | None:
        return next((self.ignores[id] for id in sorted(advisory.ids & self.ignores.keys())), None)

    @cached_property
    def _database(self) -> Database:
        # Imported late, since a lock seldom needs either.
        from lockgen.advisories.dump import Dump
        from lockgen.advisories.service import Service, download

        try:
            location = expand_variables(self._location)
        except ValueError as error:
            raise BadInput(f"the address of the advisories: {error}") from error
        if path := local_path(location):
            return Dump.at(self._root / path)
        if self._offline:
            raise Inconclusive(
                f"{self.name} cannot be asked with --offline",
                "give --advisories a dump of its records",
            )
        if location.partition("?")[0].endswith(".zip"):
            return Dump.zipped(download(location), self.name)
        return Service(location)


def configured_source(root: Path, given: str | None, context: Context) -> AdvisorySource | None:
    """The flag's source, or else the project's. None if neither names one."""
    project = project_settings(root)
    for id, reason in project.ignore_advisories.items():
        if not reason.strip():
            raise Document(root / "pyproject.toml").error(id, f"{id} is ignored with no reason")
    location = given or project.advisories
    return AdvisorySource(root, location, project.ignore_advisories, context) if location else None
