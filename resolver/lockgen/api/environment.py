"""A set of distributions beside the project's own code, and which of them has which module."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache

from packaging.utils import canonicalize_name
from packaging.version import Version

from lockgen.api.distribution import Distribution, Module
from lockgen.api.new_syntax import HAS_ALL_SYNTAX, NewSyntax
from lockgen.api.project import Project
from lockgen.api.summary import OWN, ImportTime, Summary
from lockgen.rules.modules import known_distribution
from lockgen.rules.standard_library import dropped_by

MOST_BYTES = 256 * 2**20
"""How much of their files is read for one set of pins."""
OVER_BUDGET = "there is more code than is read for one lock"


class NotRead(Exception):
    """Some files could not be had, so whatever depends on them is unknown."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class Environment:
    def __init__(
        self, packages: Mapping[str, Distribution | None], project: Project, python: Version
    ) -> None:
        """A package is opened only when one of its modules may be wanted. None has no files."""
        self.packages = packages
        self.project = project
        self.python = python
        self.dropped = dropped_by(python)
        self.unread: dict[str, str] = {}
        """The packages that were needed and not wholly read, each with the cause."""
        self.has_unopened = False
        """Some package could not even be listed, so it may have any module."""
        self._opened: dict[str, Distribution | None] = {}
        self._providers: dict[str, list[Distribution]] = {}
        self._tops: dict[str, list[Distribution]] = {}
        self._modules: dict[str, Module | None] = {}
        self._paid_for: set[tuple[str, str]] = set()
        self._bytes_left = MOST_BYTES

    def distribution(self, name: str) -> Distribution | None:
        if name not in self._opened:
            self._opened[name] = None
            try:
                if (opened := self.packages[name]) and opened.modules:
                    self._opened[name] = opened
            except NotRead as error:
                self.unread[name] = error.cause
                self.has_unopened = True
        return self._opened[name]

    def namesake(self, module: str) -> str | None:
        """The package that is known or named for the module, whether or not it has it."""
        return next((name for name in _likely_names(module) if name in self.packages), None)

    def has_version(self, module: str, sign: str, other: str) -> bool | None:
        """None where the version of that module, or of `python`, is not known."""
        package = self.packages.get(self.namesake(module) or "")
        version = self.python if module == "python" else package.version if package else None
        if version is None:
            return None
        return (Version(version.base_version) < Version(other)) == (sign == "<")

    def module(self, name: str) -> Module | None:
        if name not in self._modules:
            self._modules[name] = self._find(name)
        return self._modules[name]

    def providers(self, name: str) -> list[Distribution]:
        """Those that have this package. Only a namespace such as `google` has several."""
        if name not in self._providers:
            likely = [each for each in _likely_names(name) if each in self.packages]
            found = self._having(name, likely)
            if not any(_has_code(each.modules[name]) for each in found):
                parent = name.rpartition(".")[0]
                if parent and not self._is_shared(parent):
                    others = self.providers(parent)
                else:
                    others = self._all_with(name.partition(".")[0])
                found = [each for each in others if name in each.modules]
            self._providers[name] = found
        return self._providers[name]

    def summary(self, module: Module, path: str) -> Summary | None:
        """None where it cannot be read."""
        if not self.affords(module.distribution, path):
            return None
        summary = module.distribution.summary(module, path)
        if summary.error and module.distribution.name:
            self.unread.setdefault(module.distribution.name, f"{path} does not parse")
        return None if summary.error else summary

    def import_time(self, module: Module) -> ImportTime | Summary | None:
        """None where it has no source, or that cannot be read."""
        distribution, path = module.distribution, module.source
        if not (path and self.affords(distribution, path)):
            return None
        if not distribution.name:
            return self.summary(module, path)
        if (found := distribution.import_time(module, path)) is None:
            self.unread.setdefault(distribution.name, f"{path} does not parse")
        return found

    def new_syntax(self, module: Module) -> list[NewSyntax]:
        """What its source has that this Python lacks."""
        distribution, path, minor = module.distribution, module.source, self.python.minor
        if minor >= HAS_ALL_SYNTAX or not (path and self.affords(distribution, path)):
            return []
        return distribution.new_syntax(path, minor)

    def affords(self, distribution: Distribution, path: str) -> bool:
        """It counts what the cache has too, so that the answer is the same everywhere."""
        if distribution.name and (distribution.name, path) not in self._paid_for:
            size = distribution.files.listing()[path].size
            if size > self._bytes_left:
                self.unread[distribution.name] = OVER_BUDGET
                return False
            self._paid_for.add((distribution.name, path))
            self._bytes_left -= size
        return True

    def _find(self, name: str) -> Module | None:
        top, dot, rest = name.partition(".")
        own = self.project.distribution.modules
        if top == OWN:
            return own.get(name)
        if place := self.project.importable(top, lambda: bool(self.providers(top))):
            return own.get(f"{place}{dot}{rest}")
        parent = self.module(name.rpartition(".")[0]) if dot else None
        if dot and parent is None:
            return None
        found = parent and parent.distribution.modules.get(name)
        if found and _has_code(found):
            return found
        if parent and not parent.is_package:
            return None
        modules = [each.modules[name] for each in self.providers(name)]
        return next(filter(_has_code, modules), modules[0] if modules else None)

    def _is_shared(self, package: str) -> bool:
        """Whether other distributions may put modules into it."""
        module = self.module(package)
        with suppress(NotRead):
            return not (module and module.source) or module.distribution.is_shared(module.source)
        return True

    def _all_with(self, top: str) -> list[Distribution]:
        if top not in self._tops:
            self._tops[top] = self._having(top, self.packages)
        return self._tops[top]

    def _having(self, module: str, names: Collection[str]) -> list[Distribution]:
        for name in names:
            if name not in self._opened and (package := self.packages[name]):
                package.files.list_ahead()
        opened = filter(None, map(self.distribution, names))
        return [each for each in opened if module in each.modules]


def _has_code(module: Module) -> bool:
    return bool(module.source or module.binary)


@lru_cache(maxsize=2**14)
def _likely_names(module: str) -> tuple[str, ...]:
    """They only spare opening every wheel, since the wheel itself must have the module."""
    name = canonicalize_name(module)
    return tuple(dict.fromkeys([name, known_distribution(module) or name, f"py{name}"]))
