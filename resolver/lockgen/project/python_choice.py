"""Choosing the Python for a target that does not come with one."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from typing import NamedTuple

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lockgen.api.own_imports import own_imports
from lockgen.inputs.specification import OtherPython
from lockgen.inputs.stated_python import PYTHON_VERSION
from lockgen.model.errors import Inconclusive
from lockgen.model.releases import Artifact
from lockgen.model.requirements import exact_version
from lockgen.model.text import some_of
from lockgen.project.plan import Plan
from lockgen.rules.standard_library import lack_in_python
from lockgen.session.session import Session
from lockgen.solver.policy import Policy
from lockgen.solver.request import Request
from lockgen.solver.solve import Conflict, Solution, solve
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.pythons import OLDEST, outside, pythons_for, released

Prepare = Callable[[Plan], tuple[Session, Request]]
_log = logging.getLogger(__name__)


class _Lacks(NamedTuple):
    """What speaks against one Python."""

    has_no_answer: bool = False
    needed: frozenset[str] = frozenset()
    """What the project cannot do without."""
    preferred: frozenset[str] = frozenset()
    """Releases for which another would have to stand in."""

    @property
    def cost(self) -> tuple[bool, int, int]:
        return self.has_no_answer, len(self.needed), len(self.preferred)


def with_each_python(plan: Plan, prepare: Prepare) -> Iterator[Plan]:
    """The plan on its best Python, and then on those to try should that be refused."""
    if not plan.python_is_free:
        yield plan
        return
    choice = _Choice(plan, prepare)
    first = choice.first_allowed()
    if first is None:
        # Reading the plan then says what the project needs.
        yield from () if plan.avoided_pythons else [plan]
    elif plan.python_is_kept and first == plan.target.python:
        yield plan
    elif plan.found and plan.found.python and _binds(plan):
        yield choice.plan_for(first)
    elif plan.found is None:
        # Whoever names the inputs expects the running Python, for as long as that works.
        yield choice.plan_for(first)
        if (best := choice.best()) != first:
            yield choice.plan_for(best)
    else:
        yield choice.plan_for(best := choice.best())
        yield from choice.later_than(best) if plan.settings.prefer_date else ()


def with_the_wheels_it_lacks(plan: Plan, solution: Solution, prepare: Prepare) -> Plan | None:
    """The plan on the nearest Python with the APIs that it goes without, and what it compiles."""
    wanted = {each.cured_by for each in solution.unheeded() if each.cured_by}
    if wanted:
        # A hold is given up where the held release needs another that has no wheel here.
        cases, pins = solution.problem.request.cases, solution.graph.pins
        wanted |= {each.cured_by for each in cases if each.cured_by and each.cured_by[0] in pins}
        wanted |= {release for each in cases if not each.binds for release in each.lacks_wheels}
    built = (pin for pin in solution.graph.pins.values() if pin.needs_compiler)
    wanted |= {(pin.name, pin.version) for pin in built if pin.origin == "index"}
    return _Choice(plan, prepare).nearest_with(wanted) if wanted else None


def may_change_python(plan: Plan) -> bool:
    """Whether a later run would stay on another Python, once the lock has it."""
    return plan.python_is_free and not _binds(plan)


def is_choosing_python(plan: Plan) -> bool:
    return may_change_python(plan) and not plan.python_is_kept


def _binds(plan: Plan) -> bool:
    """A Dockerfile only says what was once used, but `.python-version` what is to be used."""
    return bool(
        plan.found and plan.found.python and plan.found.python.source.endswith(PYTHON_VERSION)
    )


class _Choice:
    def __init__(self, plan: Plan, prepare: Prepare) -> None:
        self._plan = plan
        self._prepare = prepare
        day = plan.settings.prefer_date or plan.settings.as_of
        usual = pythons_for(day or date.today())
        self._start, self._why = _start(plan, day)
        self._pythons = list(dict.fromkeys([*filter(None, [self._start]), *usual]))
        if avoided := plan.avoided_pythons:
            self._pythons = outside(avoided, self._pythons)
            self._why = f"since {[*avoided.values()][-1].rstrip('.')}"
        self._first = self._pythons[0] if self._pythons else plan.target.python
        self._lacks: dict[str, _Lacks] = {}
        self._solved: set[str] = set()
        self._interpreter = cache(lambda python: Interpreter(self._on(python).target))

    def first_allowed(self) -> str | None:
        while self._pythons and not self._is_allowed(self._pythons[0]):
            pass
        if self._pythons and self._pythons[0] != self._first:
            self._first, self._why = self._pythons[0], "the nearest that the project allows"
        return self._first if self._pythons else None

    def best(self) -> str:
        """The lists alone give each Python a least cost, and only the cheapest are solved."""
        while self._pythons:
            python = self._pythons[0]
            if any(self._lacks_of(python).cost):
                python = min(self._pythons, key=lambda each: self._lacks_of(each).cost)
            if python in self._solved or (self._is_allowed(python) and not self._solve(python)):
                return python
        return self._first

    def later_than(self, best: str) -> Iterator[Plan]:
        """A GPU or a rule may need releases that the day's Python never got."""
        most = self._lacks_of(best).cost[:2]
        for python in sorted(self._pythons, key=Version) if best in self._solved else ():
            is_no_worse = self._lacks_of(python).cost[:2] <= most
            if Version(python) > Version(best) and is_no_worse and self._is_allowed(python):
                yield self._on(python, f"since no lock for {best} suits this machine and code")

    def nearest_with(self, releases: set[tuple[str, Version]]) -> Plan | None:
        session, _ = self._prepare(self._plan)
        present = self._plan.target.python_minor

        def lacking(python: str) -> set[str]:
            return {f"{n} {v}" for n, v in releases if not self._has(session, n, v, python)}

        def distance(python: str) -> int:
            return abs(Version(python).minor - Version(present).minor)

        def is_no_worse(python: str) -> bool:
            there, here = ({*self._missing_imports(session, each)} for each in (python, present))
            return there <= here and self._is_allowed(python)

        for python in sorted(self._pythons, key=lambda each: (len(lacking(each)), distance(each))):
            if lacking(python) < lacking(present) and is_no_worse(python):
                what = some_of(sorted(lacking(present) - lacking(python)), 3)
                return self._on(python, f"since {what} cannot be had on {present}")
        return None

    def plan_for(self, python: str) -> Plan:
        if python == self._first:
            return self._on(python, self._why)
        there, here = self._lacks_of(self._first), self._lacks_of(python)
        lacking = sorted(there.needed - here.needed or there.preferred - here.preferred)
        why = f"{some_of(lacking, 3)} cannot be had" if lacking else "no set of versions works"
        return self._on(python, f"since {why} on {self._first}")

    def _on(self, python: str, why: str = "") -> Plan:
        target = msgspec.structs.replace(self._plan.target, python=python)
        return msgspec.structs.replace(self._plan, target=target, why_this_python=why)

    def _is_allowed(self, python: str) -> bool:
        """Drops every Python that the project's lists rule out along with this one."""
        session, _ = self._prepare(self._on(python))
        limits = [each.versions for each in session.spec.problems if isinstance(each, OtherPython)]
        self._pythons = [
            each for each in self._pythons if all(map(self._interpreter(each).supports, limits))
        ]
        return python in self._pythons

    def _lacks_of(self, python: str) -> _Lacks:
        if python not in self._lacks:
            session, request = self._prepare(self._on(self._first))
            needed, preferred = set(self._missing_imports(session, python)), set[str]()
            for name, version, is_needed in self._wanted(session, request, python):
                if not self._has(session, name, version, python):
                    (needed if is_needed else preferred).add(f"{name} {version}")
            keeps_start = python == self._start
            self._lacks[python] = _Lacks(
                False, frozenset(needed), frozenset(() if keeps_start else preferred)
            )
            _log.debug(
                "Python %s lacks %s", python, some_of(sorted(needed | preferred)) or "nothing"
            )
        return self._lacks[python]

    def _missing_imports(self, session: Session, python: str) -> Iterator[str]:
        version = self._interpreter(python).version
        for each in own_imports(session.code, everywhere=False):
            if change := lack_in_python(f"{each.module}.{each.name}", version):
                yield f"{change.name} ({each.place})"

    def _wanted(
        self, session: Session, request: Request, python: str
    ) -> Iterator[tuple[str, Version, bool]]:
        """The release that each requirement would get on any Python, and if no other would do."""
        provider, policy = session.provider, Policy(request, session.provider)
        for name in sorted(request.requested - session.direct.keys()):
            lines = (e.requirement for e in (*request.requirements, *request.constraints))
            own = [each for each in lines if each.name == name]
            if not all(map(self._interpreter(python).applies, own)):
                continue
            ranges = (request.overridden(each).specifier for each in own)
            # A build such as `+cu101` is for the same Pythons as the index's own.
            allowed = SpecifierSet(",".join(str(c).partition("+")[0] for e in ranges for c in e))
            versions = [
                version
                for version in allowed.filter(provider.versions(name))
                if exact_version(allowed) or not _is_withheld(session, name, version)
            ]
            if request.kept.get(name) in versions:
                yield name, request.kept[name], True
            elif version := next(policy.in_order(name, versions), None):
                newest = next((v for v in provider.versions(name) if not v.is_prerelease), version)
                is_capped = version == versions[0] and version < newest
                is_too_new = Version(python) > Version(self._last_with(session, name, version))
                yield name, version, bool(exact_version(allowed)) or (is_capped and is_too_new)

    def _solve(self, python: str) -> bool:
        """Adds what the dependencies lack. False if no other Python could do better."""
        session, request = self._prepare(self._on(python))
        lacks = self._lacks_of(python)
        session.prefetch(request)
        try:
            solution = solve(replace(request, derive=None, grants_wishes=False), session.provider)
        except Conflict as conflict:
            if not conflict.for_other_pythons():
                return False
            for each in self._with_the_same(conflict, session, python):
                self._lacks[each] = self._lacks_of(each)._replace(has_no_answer=True)
                self._solved.add(each)
        except Inconclusive:
            return False
        else:
            built = (pin for pin in solution.graph.pins.values() if pin.needs_build)
            lacking = {
                str(pin)
                for pin in built
                if pin.origin == "index" and not self._has(session, pin.name, pin.version, python)
            }
            self._lacks[python] = lacks._replace(needed=lacks.needed | lacking)
        self._solved.add(python)
        return True

    def _with_the_same(self, conflict: Conflict, session: Session, python: str) -> list[str]:
        """The Pythons that have none of the releases which this one was refused for lacking."""
        lacking = conflict.for_other_pythons()
        return [
            each
            for each in self._pythons
            if each == python
            or not any(self._has(session, r.name, r.version, each) for r in lacking)
        ]

    def _has(self, session: Session, name: str, version: Version, python: str) -> bool:
        """A release with no wheel for any Python is as good on each that it supports."""
        files = [file for _, file in session.sources.finder.listing(name).files(version)]
        if self._has_a_wheel(files, python):
            return True
        is_supported = any(self._interpreter(python).supports(f.requires_python) for f in files)
        return is_supported and not any(self._has_a_wheel(files, each) for each in self._pythons)

    def _last_with(self, session: Session, name: str, version: Version) -> str:
        having = (each for each in self._pythons if self._has(session, name, version, each))
        return max(having, key=Version, default=self._first)

    def _has_a_wheel(self, files: Sequence[Artifact], python: str) -> bool:
        interpreter = self._interpreter(python)
        return any(
            interpreter.wheel_rank(file.filename) is not None
            and interpreter.supports(file.requires_python)
            for file in files
            if file.is_wheel
        )


def _start(plan: Plan, day: date | None) -> tuple[str | None, str]:
    """The Python to stay on unless something that is needed lacks it, and why it is the first."""
    stated = plan.found and plan.found.python
    if stated and (_binds(plan) or not plan.python_is_kept):
        return stated.minor, f"as {stated.source} says"
    if plan.python_is_kept or plan.starts_from_its_python:
        return plan.target.python, ""
    if day and day < released(OLDEST):
        return None, "the oldest that lockgen supports"
    return None, f"the newest in use on {day}" if day else "the newest that lockgen knows"


def _is_withheld(session: Session, name: str, version: Version) -> bool:
    release = session.provider.release(name, version)
    return release.yanked is not None or bool(release.obstacle and release.obstacle.kind == "date")
