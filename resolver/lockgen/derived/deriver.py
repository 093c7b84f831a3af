"""Running every inspection that could matter for a set of pins."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from lockgen.derived.backends import backend_rules
from lockgen.derived.code_names import code_rules, names_by_package
from lockgen.derived.cuda_builds import (
    CudaBuild,
    cuda_build,
    declared_major,
    looks_like_a_gpu_package,
    major_in_name,
    pinned_by_torch,
    the_torch,
    without_cuda_tag,
)
from lockgen.derived.facts import Unreadable, WheelFacts, has_native_wheel
from lockgen.derived.function_names import function_rules
from lockgen.derived.machine import has_been_checked, machine_rules
from lockgen.derived.missing_names import (
    could_miss_a_name,
    imported_by,
    name_rules,
    names_by_dependency,
)
from lockgen.derived.numpy_abi import could_be_built_for_numpy_1, numpy_rules
from lockgen.derived.optional_ranges import optional_range_rules
from lockgen.derived.overlaps import overlap_rules, possible_overlaps
from lockgen.derived.packages import known_package
from lockgen.derived.pinned import Pinned, derived_rule
from lockgen.derived.removed_modules import could_import_a_removed_module, import_rules
from lockgen.derived.source_builds import build_rules
from lockgen.derived.torch_pairs import torch_rules
from lockgen.inputs.code import CodeImport
from lockgen.model.releases import Release
from lockgen.model.text import listed
from lockgen.model.versions import newer_than
from lockgen.rules.rule import DERIVED, Case
from lockgen.rules.scope import ActiveCase, CodeNames
from lockgen.solver.policy import Policy
from lockgen.solver.request import Provider, Request
from lockgen.system.once import Once
from lockgen.system.workers import Workers
from lockgen.targets.gpus import constrains_torch, cuda_shortfall, is_cuda_library


class Deriver:
    def __init__(
        self,
        provider: Provider,
        facts: WheelFacts,
        workers: Workers,
        ignored: Collection[str],
        code: Sequence[CodeImport],
        names: CodeNames,
    ) -> None:
        self._names = names
        self._code = code
        self._provider = provider
        self._facts = facts
        self._workers = workers
        self._ignored = ignored
        self._builds: Once[Release, CudaBuild | None] = Once()

    def pinned(self, request: Request, pins: Mapping[str, Release], *, explores: bool) -> Pinned:
        return Pinned(request, pins, self._provider, self._facts, explores)

    def derive(self, request: Request, pins: Mapping[str, Release]) -> list[ActiveCase]:
        """For a search. The first kind of fault ends it, since its remedy changes the pins."""
        advisories = []
        for found in self._inspections(self.pinned(request, pins, explores=True)):
            if any(each.binding and not _is_waived(each, request) for each in found):
                return found
            advisories += found
        return advisories

    def every_fault(self, request: Request, pins: Mapping[str, Release]) -> list[ActiveCase]:
        inspections = self._inspections(self.pinned(request, pins, explores=False))
        return [each for found in inspections for each in found]

    def unchecked(self, pinned: Pinned) -> list[str]:
        """The GPU packages whose kernels could not be compared with the GPU."""
        names = []
        for release in self._gpu_candidates(pinned) if pinned.target.gpu else ():
            try:
                build = self._build(pinned, release)
                is_gpu_code = (
                    build and has_native_wheel(release) and not is_cuda_library(release.name)
                )
                if build and is_gpu_code and not has_been_checked(pinned, release, build):
                    names.append(release.name)
            except Unreadable:
                names.append(release.name)
        return names

    def _inspections(self, pinned: Pinned) -> Iterator[list[ActiveCase]]:
        candidates = self._gpu_candidates(pinned)
        old_binaries = [
            p for p in pinned.installed_over_the_image if could_be_built_for_numpy_1(pinned, p)
        ]
        has_image = pinned.target.image or pinned.target.fixed
        requested = (p for p in pinned.installed_over_the_image if p.name in pinned.requested)
        drifted = [p for p in requested if could_miss_a_name(pinned, p)]
        old_code = [
            p
            for p in pinned.installed_over_the_image
            if could_import_a_removed_module(pinned, p) or (p in drifted and not has_image)
        ]
        pairs = possible_overlaps(pinned)

        def on_the_machine(release: Release) -> Iterable[ActiveCase]:
            build = self._build(pinned, release) if constrains_torch(pinned.target) else None
            return machine_rules(pinned, release, build) if build else ()

        def beside_torch(release: Release) -> Iterable[ActiveCase]:
            return torch_rules(pinned, release, self._build(pinned, release))

        # A name or a dependency costs nothing to judge, and what moves takes its libraries along.
        by_name = [each for each in candidates if _has_too_new_a_name(pinned, each)]
        topmost = [
            each for each in by_name if not any(p in by_name for p in pinned.parents(each.name))
        ]
        topmost = [each for each in topmost if not is_cuda_library(each.name)] or topmost
        yield self._found(_too_new_by_name(pinned, each) for each in topmost or by_name)
        if by_name:
            candidates = [c for c in candidates if not (c in by_name or is_cuda_library(c.name))]
        yield self._found([lost_extra_rules(pinned)])
        yield self._found(backend_rules(pinned, each, self._names) for each in pinned.pins.values())
        for release in candidates:
            self._workers.submit(partial(self._build, pinned, release))
        for release in old_binaries:
            self._workers.submit(partial(self._facts.numpy_abi, release))
        for release in old_code:
            self._workers.submit(partial(pinned.imports, release))
        for release in drifted:
            self._workers.submit(partial(self._read_names_ahead, pinned, release))
        from_code = names_by_package(pinned, self._code).items()
        for release, names in from_code:
            self._workers.submit(partial(self._facts.missing_names, release, names))
        yield self._found(_lazily(on_the_machine, each) for each in candidates)
        yield self._found(overlap_rules(pinned, *pair) for pair in pairs)
        yield self._found(_lazily(beside_torch, each) for each in candidates)
        yield self._found(numpy_rules(pinned, each) for each in old_binaries)
        yield self._found(code_rules(pinned, *each) for each in from_code)
        yield from self._missing_names(pinned, drifted)
        yield self._found(import_rules(pinned, each) for each in old_code)
        yield self._found(build_rules(pinned, each) for each in pinned.pins.values())
        yield self._found(function_rules(pinned, each) for each in drifted)
        yield self._found(optional_range_rules(pinned, each) for each in pinned.pins.values())

    def _missing_names(self, pinned: Pinned, releases: list[Release]) -> Iterator[list[ActiveCase]]:
        """What the user asked for is certain to be imported, and so is whatever that imports."""
        seen: set[Release] = set()
        while releases:
            seen.update(releases)
            yield self._found(name_rules(pinned, each) for each in releases)
            imported: dict[Release, None] = {}
            for release in releases:
                with suppress(Unreadable):
                    imported |= dict.fromkeys(imported_by(pinned, release))
            releases = [r for r in imported if r not in seen and could_miss_a_name(pinned, r)]
            for release in releases:
                self._workers.submit(partial(self._read_names_ahead, pinned, release))

    def _read_names_ahead(self, pinned: Pinned, release: Release) -> None:
        for dependency, names in names_by_dependency(pinned, release).items():
            self._workers.submit(partial(self._facts.missing_names, dependency, names))

    def _found(self, inspections: Iterable[Iterable[ActiveCase]]) -> list[ActiveCase]:
        found: list[ActiveCase] = []
        for inspection in inspections:
            # `unchecked` names the GPU packages that could not be read.
            with suppress(Unreadable):
                found += inspection
        return [each for each in found if each.rule.id not in self._ignored]

    def _gpu_candidates(self, pinned: Pinned) -> list[Release]:
        has_gpu, settled = constrains_torch(pinned.target), pinned_by_torch(pinned)
        if not (has_gpu or the_torch(pinned)):
            return []
        return [
            release
            for release in pinned.installed_over_the_image
            if release.name not in settled
            and not known_package(release.name).lacks_gpu_packages(pinned.pins)
            and not _is_a_spare_build(pinned, release)
            and (
                has_gpu
                or (looks_like_a_gpu_package(pinned, release) and not is_cuda_library(release.name))
            )
        ]

    def _build(self, pinned: Pinned, release: Release) -> CudaBuild | None:
        return self._builds.get(release, lambda: cuda_build(pinned, release))


def lost_extra_rules(pinned: Pinned) -> Iterator[ActiveCase]:
    """Going back to before a CUDA extra existed would drop the GPU, and not fit it."""
    if not any(each.rule.id.startswith(DERIVED) for each in pinned.request.binding):
        return
    policy, metadata = Policy(pinned.request, pinned.provider), pinned.provider.metadata
    for stated in (each for each in pinned.request.requirements if each.requirement.extras):
        pin = pinned.pins[stated.name]
        newest = policy.best(pin.name, newer_than(pinned.provider.versions(pin.name), pin.version))
        had = stated.requirement.extras & metadata(newest).extras if newest else set()
        if lost := sorted(had - metadata(pin).extras):
            case = Case((f"{pin.name}<={pin.version.public}",))
            yield derived_rule("extra", pin, case, f"{pin} has no extra called {listed(lost)} yet.")


def _lazily(
    inspect: Callable[[Release], Iterable[ActiveCase]], release: Release
) -> Iterator[ActiveCase]:
    yield from inspect(release)


def _is_waived(active: ActiveCase, request: Request) -> bool:
    """A soft rule that the search has already found it cannot obey."""
    return any(not each.binding and each.rule.id == active.rule.id for each in request.cases)


def _has_too_new_a_name(pinned: Pinned, release: Release) -> bool:
    major = declared_major(pinned, release)
    return bool(major and cuda_shortfall(major, pinned.target))


def _too_new_by_name(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    return machine_rules(pinned, release, CudaBuild(declared_major(pinned, release), (), {}))


def _is_a_spare_build(pinned: Pinned, release: Release) -> bool:
    """Some packages install one build for each CUDA major, and load the one that fits."""
    if major_in_name(release.name) is None:
        return False
    family = without_cuda_tag(release.name)
    return any(
        each.name != release.name and without_cuda_tag(each.name) == family
        for parent in pinned.parents(release.name)
        for each in pinned.dependencies(parent)
    )
