"""Extensions that need a library or a torch symbol which the environment lacks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lockgen.lockfile.record import Lock
from lockgen.model.text import listed
from lockgen.rules.findings import Finding
from lockgen.targets.gpus import is_cuda_library
from lockgen.verify.elf import InvalidElf
from lockgen.verify.libraries import Libraries
from lockgen.verify.library_names import (
    is_core_cuda,
    is_cuda_variant,
    is_main_extension,
    is_part_of_torch,
    is_torch_variant,
    loaded_variants,
)
from lockgen.verify.link_fault import link_fault
from lockgen.verify.site_packages import SitePackages

# torchao skips its extensions beside another torch than theirs, and works without them.
_WORKS_WITHOUT_EXTENSIONS = {"torchao"}


class ExtensionCheck:
    def __init__(self, lock: Lock, installed: SitePackages, *, here: bool) -> None:
        self._lock = lock
        self._installed = installed
        self._here = here
        self._libraries = Libraries(installed)

    def faults(self) -> Iterator[Finding]:
        """For each locked package, the extensions that could not load beside this torch."""
        for name in self._lock.pins:
            # NVIDIA's wheels hold plugins for clusters, and load their parts by themselves.
            if name not in self._installed.versions or is_cuda_library(name):
                continue
            files = self._libraries.files(name)
            variants = list(filter(is_cuda_variant, files))
            loaded = loaded_variants(variants, self._cuda) if variants and self._cuda else []
            if variants and self._cuda and not loaded:
                summary = f"{self._release(name)} has no library for torch's CUDA {self._cuda}"
                yield link_fault(summary, (), "it may not be able to use the GPU")
            paths = {
                file: self._installed.locate(name, file)
                for file in files
                if file in loaded or file not in variants
            }
            yield from self._torch_faults(name, paths)
            yield from self._cuda_faults(name, paths)

    @cached_property
    def _cuda(self) -> str | None:
        build = self._installed.torch_build()
        return build.cuda if build else None

    def _torch_faults(self, name: str, paths: Mapping[str, Path]) -> Iterator[Finding]:
        # Without torch's own libraries there is nothing to compare with.
        if name == "torch" or not any(is_part_of_torch(p.name) for p in self._libraries.of_torch):
            return
        extensions = self._torch_extensions(paths)
        errors = {
            file: error
            for file in extensions
            if (error := self._torch_error(paths[file], paths.values()))
        }
        if any(is_torch_variant(file) and file not in errors for file in extensions):
            errors = {file: error for file, error in errors.items() if not is_torch_variant(file)}
        if errors:
            yield link_fault(
                f"{self._release(name)} is not built for {self._release('torch')}",
                tuple(f"{file}: {errors[file]}" for file in _main_first(name, errors)),
                self._doubt(name, errors, paths),
            )

    def _torch_error(self, path: Path, siblings: Collection[Path]) -> str | None:
        for soname in filter(is_part_of_torch, self._libraries.dynamic(path).needed):
            if not self._libraries.find(soname):
                elsewhere = self._libraries.on_this_machine(soname, path)
                return None if elsewhere else _cannot_open(soname)
        with suppress(InvalidElf):
            if missing := self._libraries.undefined_torch_symbols(path, siblings):
                return f"undefined symbol: {missing[0]}"
        return None

    def _cuda_faults(self, name: str, paths: Mapping[str, Path]) -> Iterator[Finding]:
        missing = {file: self._missing_cuda(path) for file, path in paths.items()}
        if not any(missing.values()):
            return
        mismatched = [
            file for file in paths if self._is_for_another_cuda(file, paths[file], missing[file])
        ]
        target = self._lock.target
        sonames = sorted({soname for each in missing.values() for soname in each})
        if self._here or target.image or target.fixed or not mismatched or not self._cuda:
            summary = f"{self._release(name)} needs {listed(sonames)}, which no package supplies"
            yield link_fault(summary, (), "the image or the system has to")
            return
        yield link_fault(
            f"{self._release(name)} is built for another CUDA than {self._release('torch')}",
            tuple(
                f"{file}: {_cannot_open(soname)}"
                for file in _main_first(name, mismatched)
                for soname in missing[file]
            ),
            self._doubt(name, mismatched, paths),
        )

    def _missing_cuda(self, path: Path) -> list[str]:
        libraries = self._libraries
        needed = filter(is_core_cuda, libraries.dynamic(path).needed)
        missing = [soname for soname in needed if not libraries.find(soname)]
        if self._here:
            return [soname for soname in missing if not libraries.on_this_machine(soname, path)]
        return missing

    def _is_for_another_cuda(self, file: str, path: Path, missing: Sequence[str]) -> bool:
        """Whether it runs inside torch, whose CUDA the lock supplies in another version."""
        if not (is_cuda_variant(file) or self._links_torch(path)):
            return False
        replaced = filter(self._libraries.has_another_version, missing)
        return any(not self._libraries.on_this_machine(soname, path) for soname in replaced)

    def _doubt(self, name: str, broken: Collection[str], paths: Mapping[str, Path]) -> str | None:
        pins = self._lock.pins
        if not self._here:
            if any(each in pins and pins[each].origin == "image" for each in (name, "torch")):
                return "the image's own builds may differ from those that stand in for them"
            if pins[name].built_from_source:
                return "it is built from source, which may turn out otherwise on the target"
        extensions = self._torch_extensions(paths)
        needs_torch = "torch" in pins and name in pins["torch"].via
        none_loads = bool(extensions) and all(file in broken for file in extensions)
        # A package with a build for each of several torch releases expects to meet others.
        for_any_torch = not any(map(is_torch_variant, extensions))
        essential = any(is_main_extension(name, file) for file in broken) or (
            needs_torch and none_loads and for_any_torch
        )
        if essential and name not in _WORKS_WITHOUT_EXTENSIONS:
            return None
        return "it may work without that extension"

    def _torch_extensions(self, paths: Mapping[str, Path]) -> Sequence[str]:
        return [file for file, path in paths.items() if self._links_torch(path)]

    def _links_torch(self, path: Path) -> bool:
        return any(map(is_part_of_torch, self._libraries.dynamic(path).needed))

    def _release(self, name: str) -> str:
        return f"{name} {self._installed.versions[name]}"


def _main_first(name: str, files: Collection[str]) -> list[str]:
    return sorted(files, key=lambda file: (not is_main_extension(name, file), file))


def _cannot_open(soname: str) -> str:
    return f"{soname}: cannot open shared object file"
