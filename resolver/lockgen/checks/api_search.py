"""Which other release of a package has what its pin lacks.

A missing use counts only if there is one. Any other comes from something that cannot be read.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain

from msgspec.structs import replace
from packaging.version import Version

from lockgen.api.distribution import Module
from lockgen.api.doubts import is_only_for_type_checkers, text_of
from lockgen.api.environment import NotRead
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.own_code import frames
from lockgen.api.report import Cure, Fault, Lack
from lockgen.api.roots import own_uses
from lockgen.api.summary import CALL, Use
from lockgen.api.values import SOMETHING, UNKNOWN, FunctionValue, Method, Missing
from lockgen.api.verdicts import verdict
from lockgen.checks.pinned import Pinned
from lockgen.index.releases import located
from lockgen.model.edges import Edge, find_edge, series
from lockgen.model.releases import Obstacle, Release

_MOST_SERIES = 16


class Search:
    def __init__(self, pinned: Pinned, pin: Release, faults: Sequence[Fault]) -> None:
        self._pinned = pinned
        self._pin = pin
        self._faults = faults
        self._lookups: dict[Release, Lookup] = {}

    def cures(self) -> list[Cure]:
        found: dict[tuple[Use, str], Cure | None] = {}
        for number, fault in enumerate(self._faults):
            key = fault.use, fault.site.package
            if key not in found:
                found[key] = self._cure(fault)
            if cure := found[key]:
                cure.faults.append(number)
        cures = list(filter(None, found.values()))
        self._weigh([each for each in cures if not self._faults[each.faults[0]].site.package])
        return cures

    def end_of(self, fault: Fault, *, backwards: bool = False) -> Edge:
        """Where the pin's later or earlier releases stop making a use of its own."""
        pin, usable = self._pin, [each for each in self._releases if not each.obstacle]
        earlier = [each for each in usable if each.version < pin.version]
        later = [each for each in usable[::-1] if each.version > pin.version]
        return find_edge(pin, earlier if backwards else later, lambda e: not self._needs(fault, e))

    def _cure(self, fault: Fault) -> Cure | None:
        user, pin = self._pinned.pins.get(fault.site.package), self._pin
        paths = self._paths(fault, user)
        edges = (self._edge(fault, path) for path in paths)
        for last, first in chain(edges, self._edge_of_kwargs(fault)):
            is_newer = first is not None and first.version > pin.version
            if first is None or (user and is_newer and self._is_only_declared(fault, first)):
                continue
            if is_newer and self._is_left_to_a_hook(fault, first):
                continue
            cure = Cure([], str(last.version), str(first.version), first.obstacle is None)
            there = verdict(self._lookup(last), fault.use, fault.site.package, is_thorough=False)
            cure.is_edge_sure = there is not UNKNOWN
            if is_newer and (before := self._edge(fault, next(paths, []))).first_free:
                cure.lacking_from = str(before.last_faulty.version)
            # Where the pin cannot move, an older release of the package may do without.
            if user and (is_newer or pin.name in self._pinned.request.exact_pins):
                cure.users = self._pinned.span(user, partial(self._needs, fault)).requirement
            elif user and not cure.is_installable and self._pinned.may_move(user):
                end = Search(self._pinned, user, [fault]).end_of(fault)
                cure.users = f"{user.name}<={end.last_faulty.version.public}"
            return cure
        return None

    def _paths(self, fault: Fault, user: Release | None) -> Iterator[list[Release]]:
        """Each leads away from the pin, through releases that the use's own package allows."""
        needs = self._pinned.dependencies(user) if user else []
        ranges = [each.specifier for each in needs if each.name == self._pin.name]
        allowed = [r for r in self._releases if all(s.contains(r.version, True) for s in ranges)]
        older = [each for each in allowed if each.version < self._pin.version]
        newer = [each for each in allowed[::-1] if each.version > self._pin.version]
        # A package's branch that needs a later release is nearly always for a later feature.
        is_for_a_feature = fault.doubt > (fault.lack.kind == "keyword")
        # A member that only later releases define is nearly always one that a binary had before.
        paths = [older] if is_for_a_feature or fault.use.kind == "stray" else [newer, older]
        yield from ([each for each in path if not each.obstacle] for path in paths)
        # Where the target can install none that has it, a certain failure is still worth naming.
        # A bare method name is too weak for that: some ancient release has nearly any.
        is_weak = fault.use.kind == "stray" and not fault.lack.detail
        is_plain = not (user or is_weak) or fault.lack.kind in ("module", "name", "keyword")
        if _is_certain(fault) and is_plain:
            yield from (path for path in paths if any(each.obstacle for each in path))

    def _edge(self, fault: Fault, path: list[Release]) -> Edge:
        has_it, none = partial(self._has, fault), Edge(self._pin, None)
        if fault.use.kind == "stray":
            # All of a release is read for one, so only two are tried before giving up.
            samples = [*path[len(path) // 2 :][:1], *path[-1:]]
            if not any(map(has_it, samples)) or not self._is_defined_nowhere(fault):
                return none
        edge = find_edge(self._pin, path, has_it)
        if edge.first_free or not _is_certain(fault) or any(each.obstacle for each in path):
            return edge
        # The strides can step over what only a few series had.
        one_of_each = list({series(each): each for each in path}.values())
        samples = one_of_each[:: len(one_of_each) // _MOST_SERIES + 1]
        for each in samples:
            self._pinned.resources.apis.distribution(each).files.list_ahead()
        if found := next(filter(has_it, samples), None):
            return find_edge(self._pin, path[: path.index(found) + 1], has_it, ends_free=True)
        return none

    def _edge_of_kwargs(self, fault: Fault) -> Iterator[Edge]:
        """Where no release names the project's keyword, an older one may have taken any."""
        if fault.lack.kind == "keyword" and not fault.site.package:
            older = [each for each in self._releases if each.version < self._pin.version]
            yield find_edge(self._pin, older, partial(self._has, fault, by_kwargs=True))

    def _weigh(self, cures: list[Cure]) -> None:
        """Of the releases that restore some of the project's uses, the one that lacks fewest."""
        faults = {self._faults[each.faults[0]].lack: self._faults[each.faults[0]] for each in cures}
        restoring = {each.first_with for each in cures if each.is_installable}
        candidates = [each for each in self._releases if str(each.version) in restoring]

        def lacking(release: Release) -> int:
            lost = {verdict(self._lookup(release), use, "") for use in self._uses_that_work}
            kept = sum(self._has(fault, release, by_kwargs=True) for fault in faults.values())
            return sum(isinstance(each, Lack) for each in lost) + len(faults) - kept

        counts = {release.version: lacking(release) for release in candidates}
        best = min(counts, key=counts.__getitem__, default=None)
        is_better = best is not None and counts[best] < len(faults)
        low, high = sorted([self._pin.version, best if best and is_better else self._pin.version])
        for each in cures:
            each.is_worthwhile = low <= Version(each.first_with) <= high

    @cached_property
    def _uses_that_work(self) -> list[Use]:
        lookup = self._lookup(self._pin)
        modules = getattr(lookup.environment.distribution(self._pin.name), "modules", {})
        tops = ("~", *{name for name in modules if "." not in name})
        uses = (use for use in own_uses(lookup) if use.path.startswith(tops))
        return [use for use in uses if verdict(lookup, use, "") is SOMETHING]

    @cached_property
    def _releases(self) -> list[Release]:
        """Newest first, each with a file to read. Those for other machines have an obstacle."""
        pinned, pin = self._pinned, self._pin
        if pin.origin == "url":
            return []
        versions = (v for v in pinned.provider.versions(pin.name) if not v.is_prerelease)
        return list(self._readable(map(partial(pinned.provider.release, pin.name), versions)))

    def _readable(self, releases: Iterable[Release]) -> Iterator[Release]:
        listing = self._pinned.resources.finder.listing(self._pin.name)
        for release in releases:
            if release.yanked is not None or (release.obstacle and release.obstacle.kind == "date"):
                continue
            if release.files and not (release.needs_build and (release.native or self._pin.native)):
                yield release
                continue
            wheels = (
                located(base, file)
                for base, file in listing.files(release.version)
                if file.is_wheel and ("linux" in file.filename or "-any." in file.filename)
            )
            if wheel := max(wheels, key=lambda each: each.filename, default=None):
                obstacle = release.obstacle or Obstacle("files", "has no wheel for the target")
                yield replace(release, files=(wheel,), obstacle=obstacle)

    def _is_only_declared(self, fault: Fault, newer: Release) -> bool:
        """A later stub often lists what the pin's binary had, or its code made, all along."""
        lookup = self._lookup(newer)
        value = lookup.resolve(fault.use.path)
        if isinstance(value, Module) and value.stub and not (value.source or value.binary):
            return True
        file = getattr(value.function if isinstance(value, Method) else value, "file", "")
        before = self._lookup(self._pin).resolve(fault.use.path)
        is_compiled = isinstance(before, Missing) and any(each.binary for each in before.searched)
        is_written = isinstance(value, Module) or file.endswith(".py")
        return file.endswith(".pyi") or (is_compiled and not is_written)

    def _is_left_to_a_hook(self, fault: Fault, newer: Release) -> bool:
        """A later release often spells out, for type checkers, what the pin's hook serves too."""
        before = self._lookup(self._pin).resolve(fault.use.path)
        if not isinstance(before, Missing):
            return False
        hooked = (each.name for each in before.searched if "__getattr__" in text_of(each))
        later = filter(None, map(self._lookup(newer).environment.module, hooked))
        return any(is_only_for_type_checkers(each, before.name) for each in later)

    def _has(self, fault: Fault, release: Release, *, by_kwargs: bool = False) -> bool:
        lookup, user = self._lookup(release), fault.site.package
        for use in chain([fault.use], self._stand_ins(fault)):
            found = verdict(lookup, use, user, is_thorough=False)
            if use is fault.use and isinstance(found, Lack):
                return False
            is_open = found is UNKNOWN and by_kwargs and fault.lack.kind == "keyword"
            if found is SOMETHING or (is_open and _takes_any(lookup, use, fault.lack.detail)):
                return True
        return False

    def _stand_ins(self, fault: Fault) -> Iterator[Use]:
        """Simpler uses, each of which will do for a release in which the use cannot be judged."""
        use, lack, is_own = fault.use, fault.lack, not fault.site.package
        if lack.kind == "member" or (is_own and use.call and f".{CALL}." in use.path):
            # That release may not say what a call returns, where the pin does.
            module, *rest = lack.subject.rsplit(".", 2)
            path = f"{module}:.{f'.{CALL}.'.join(rest)}"
            yield Use(path, use.kind, 0, None if lack.kind == "member" else use.call)
        if is_own and lack.kind == "member":
            # Its classes may be others too. Then any will do, if none of the pin's has the member.
            stray = Use(f"{self._pin.name}?.{lack.subject.rpartition('.')[2]}", "stray")
            if isinstance(verdict(self._lookup(self._pin), stray, ""), Lack):
                yield stray
        elif is_own and lack.kind in ("module", "name"):
            # It is enough that the name is there, as `tf.contrib` is behind a lazy loader.
            yield Use(":.".join(lack.subject.split(".", 1)), "load")

    def _lookup(self, release: Release) -> Lookup:
        if release not in self._lookups:
            apis, files = self._pinned.resources.apis, self._pinned.readable
            apis.announce(str(release))
            changed = {**files, release.name: release} if release.files else files
            python = self._pinned.request.interpreter.version
            self._lookups[release] = Lookup(apis.environment(changed, python))
        return self._lookups[release]

    def _is_defined_nowhere(self, fault: Fault) -> bool:
        environment = self._lookup(self._pin).environment
        name, keyword = fault.lack.subject, fault.lack.detail
        try:
            own = environment.distribution(self._pin.name)
            if not keyword and own and own.uses(name, is_called=bool(fault.use.call)):
                return False
            # A package is only likely to be handed the objects of those that it imports.
            names = () if fault.site.package else environment.packages
            others = (e.vocabulary for e in filter(None, map(environment.distribution, names)))
            return not any(
                e.may_take(name, keyword) if keyword else e.has_member(name) for e in others
            )
        except NotRead:
            return False

    def _needs(self, fault: Fault, other: Release) -> bool:
        """Whether another release of the package that has the fault has it in the same place."""
        lookup, site = self._lookup(other), fault.site
        if fault.use.kind == "override":
            return isinstance(verdict(lookup, fault.use, site.package), Lack)
        module = lookup.environment.module(site.module)
        try:
            if fault.use.kind == "syntax":
                return bool(module and lookup.environment.new_syntax(module))
            summary = module and lookup.summary_of(module)
            if not (module and summary):
                return False
            last = fault.written.rpartition(".")[2]
            for frame, uses in frames(lookup, module, summary, site.function):
                for use in (each for each in uses if each.path.rpartition(".")[2] == last):
                    exact = lookup.exact(use, in_context(use.path, frame.receiver)) or use
                    if (
                        use.doubt <= fault.doubt
                        and verdict(lookup, exact, site.package) == fault.lack
                    ):
                        return True
        except NotRead:
            return True
        return False


def _is_certain(fault: Fault) -> bool:
    """It is in the project's own code, or in what importing a package runs."""
    return not (fault.site.package and (fault.doubt or fault.site.function))


def _takes_any(lookup: Lookup, use: Use, keyword: str) -> bool:
    """As matplotlib's `gca(**kwargs)` did, which passed them on behind a branch."""
    callee = lookup.resolve(use.path)
    function = callee.function if isinstance(callee, Method) else callee
    if not (isinstance(function, FunctionValue) and function.body):
        return False
    # One that names the keyword there may only do so to say that it is gone.
    return function.body.signature.takes_keywords and keyword not in function.text
