"""`knowledge/packages.toml`."""

import fnmatch
from collections.abc import Collection, Iterable
from datetime import date
from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.model.requirements import requirement_name
from lockgen.model.schema import Strict
from lockgen.system.documents import Document, knowledge_path


class CudaTag(Strict, kw_only=True, frozen=True):
    """How some releases name their prebuilt wheel for some builds of torch."""

    releases: str
    cuda: str
    torch: str = ""
    tag: str


class Backend(Strict, kw_only=True, frozen=True):
    needs: str
    releases: str = ""
    """Those of the package that can run on it."""

    @property
    def name(self) -> str:
        return requirement_name(self.needs)


class GpuExtra(Strict, kw_only=True, frozen=True, rename="kebab"):
    """The extra without which a framework runs on the CPU."""

    name: str
    """It may hold `{major}`, for CUDA's."""
    since: str
    """The first release in which it brings CUDA 12."""
    installs: str
    """A pattern for a package that shows it to be there."""
    or_system_cuda: bool = False
    """The machine's own CUDA libraries serve as well."""


class KnownPackage(Strict, kw_only=True, frozen=True, rename="kebab"):
    source: str = ""
    framework: bool = False
    """Models are trained with it, so the summary leads with it."""
    earliest_day: date | None = None
    """A lock that prefers an earlier day takes this package's release of this one."""
    exact_cuda: str | None = None
    """The releases that load only a library for the very CUDA minor of their torch."""
    optional_kernels: bool = False
    """It works without its compiled parts, and skips those that do not fit."""
    gpu_extra: GpuExtra | None = None
    editions: tuple[str, ...] = ()
    """Patterns for other distributions that provide its module."""
    backends: tuple[Backend, ...] = ()
    """It declares none, and imports the first unless `backend_variable` names another."""
    backend_variable: str | None = None
    renamed_to: str | None = None
    """Its releases only fail to install, and name this package."""
    same_files_as: tuple[str, ...] = ()
    compiles_on_first_use: bool = False
    builds_with_torch: tuple[str, ...] | None = None
    """What its build needs besides torch and setuptools."""
    site: str | None = None
    wheel: str | None = None
    """A prebuilt wheel's address on the site."""
    page: str | None = None
    """The address of a list of prebuilt wheels on the site."""
    cuda_tags: tuple[CudaTag, ...] = ()

    def cuda_tag(self, version: Version, torch: Version, cuda: str) -> str:
        for each in self.cuda_tags:
            ranges = (each.releases, version), (each.cuda, cuda), (each.torch, torch)
            if all(SpecifierSet(text).contains(value, prereleases=True) for text, value in ranges):
                return each.tag
        return "cu" + cuda.replace(".", "")

    def lacks_gpu_packages(self, names: Iterable[str]) -> bool:
        return self.gpu_extra is not None and not fnmatch.filter(names, self.gpu_extra.installs)


def known_package(name: str) -> KnownPackage:
    """Its entry, or an empty one."""
    return _all().get(name, _UNKNOWN)


def has_an_edition(name: str, installed: Collection[str]) -> bool:
    """Whether another distribution stands in for it, as tensorflow-cpu does."""
    return any(fnmatch.filter(installed, pattern) for pattern in known_package(name).editions)


def frameworks() -> list[str]:
    return [name for name, known in _all().items() if known.framework]


def earliest_days() -> dict[str, date]:
    return {name: known.earliest_day for name, known in _all().items() if known.earliest_day}


def renamed_packages() -> dict[str, str]:
    """The present name for each old one."""
    return {name: known.renamed_to for name, known in _all().items() if known.renamed_to}


_UNKNOWN = KnownPackage()


@cache
def _all() -> dict[str, KnownPackage]:
    document = Document(knowledge_path("packages.toml"))
    return document.convert(document.data, dict[str, KnownPackage])
