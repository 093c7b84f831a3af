"""What an image's preinstalled packages require, read from the index's copies of them."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.model.declarations import Declaration, parse_dependency, split_by_extra
from lockgen.system.once import Once
from lockgen.system.workers import Workers
from lockgen.targets.target import Target


class ImageContents:
    def __init__(
        self, target: Target, read: Callable[[str, Version], Declaration | None], workers: Workers
    ) -> None:
        """`read` gives None for a release that the index lacks, or that does not say."""
        known = target.image_versions().items()
        self._versions = {n: version for n, version in known if version and n not in target.fixed}
        self._read = read
        self._workers = workers
        self._declarations: Once[str, Declaration | None] = Once()
        self.unread: list[str] = []
        """Those whose requirements turned out to be unknown."""

    @cached_property
    def requirements(self) -> dict[str, list[Requirement]]:
        for name in self._versions:
            self._workers.submit(partial(self._declaration, name))
        found: dict[str, list[Requirement]] = {}
        for name in self._versions:
            declaration = self._declaration(name)
            if declaration is None:
                self.unread.append(name)
                continue
            found[name] = []
            for text in split_by_extra(declaration.requires).get("", ()):
                with suppress(ValueError):
                    found[name].append(parse_dependency(text))
        return found

    def _declaration(self, name: str) -> Declaration | None:
        return self._declarations.get(name, lambda: self._read(name, self._versions[name]))
