"""Locking the project afresh for another day or Python, ready for trials."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import NamedTuple

import msgspec
from packaging.version import Version

from lockgen.model.errors import FetchError, LockgenError
from lockgen.project.found import Found
from lockgen.project.lock_builder import make_lock
from lockgen.project.plan import Plan
from lockgen.project.python_choice import may_change_python, with_each_python
from lockgen.project.upgrades import Upgrades, open_session, request_for
from lockgen.repair.trials import CandidateLock, TrialRunner, compiled
from lockgen.session.session import Session
from lockgen.solver.request import Request
from lockgen.verify.setup import RunSetup
from lockgen.verify.verifier import Verifier, open_verifier

_log = logging.getLogger(__name__)


class Relocked(NamedTuple):
    runner: TrialRunner
    candidate: CandidateLock


class Relocker:
    """The sessions and environments that it opens last as long as `stack`."""

    def __init__(
        self, first: TrialRunner, upgrades: Upgrades, setup: RunSetup, stack: ExitStack
    ) -> None:
        self.plan = first.plan
        self.upgrades = upgrades
        self._first = first
        self._setup = setup
        self._stack = stack
        self._sessions = {_identity(first.plan): first.session}
        self._verifiers = {first.plan.target.python: first.verifier}

    def on_day(self, day: date | None) -> Relocked | None:
        """With that day's releases, and its Python where that is free. None stands for today."""
        settings = msgspec.structs.replace(self.plan.settings, prefer_date=day)
        plan = msgspec.structs.replace(self.plan, settings=settings, has_found_the_day=False)
        for python in self._pythons_of_its_day(plan):
            if relocked := self.on_python(plan, python, {}, may_compile=True):
                return relocked
        return None

    def on_python(
        self, plan: Plan, python: str, kept: Mapping[str, Version], *, may_compile: bool = False
    ) -> Relocked | None:
        """It keeps those pins that have a wheel there. None if there is no lock or no Python."""
        first = self.plan.target.python
        why = self.plan.why_this_python if python == first else f"since it failed on {first}"
        target = msgspec.structs.replace(plan.target, python=python)
        plan = msgspec.structs.replace(plan, target=target, why_this_python=why)
        try:
            session, request = self._prepare(plan)
            kept = {n: v for n, v in kept.items() if not _needs_a_compiler(session, n, v)}
            locked = make_lock(plan, session, replace(request, kept=kept))
            if may_compile:
                # Many packages had no wheels then, and were compiled by everyone.
                self._first.compiling.allow(compiled(locked.solution))
            if not self._first.may_build(locked.solution):
                return None
            runner = self._first.beside(plan, session, self._verifier(plan, session))
        except FetchError:
            raise
        except LockgenError as error:
            _log.debug("no trial on Python %s: %s", python, error.message)
            return None
        solution = locked.solution
        return Relocked(runner, CandidateLock(solution.problem.request, solution, locked.lock))

    def _pythons_of_its_day(self, plan: Plan) -> Iterator[str]:
        """Those that a first lock would try if the project stated none, and then the first one."""
        if may_change_python(plan):
            unstated = msgspec.structs.replace(
                plan, found=Found(), python_is_kept=False, starts_from_its_python=False
            )
            for each in islice(with_each_python(unstated, self._prepare), 2):
                yield each.target.python
                if each.target.python == plan.target.python:
                    return
        yield plan.target.python

    def _prepare(self, plan: Plan) -> tuple[Session, Request]:
        if _identity(plan) not in self._sessions:
            opened = open_session(plan, self._first.session.context, self.upgrades)
            self._sessions[_identity(plan)] = self._stack.enter_context(opened)
        session = self._sessions[_identity(plan)]
        return session, replace(request_for(plan, session, self.upgrades), kept={})

    def _verifier(self, plan: Plan, session: Session) -> Verifier:
        if plan.target.python not in self._verifiers:
            access, context = session.sources.access, session.context
            opened = open_verifier(plan.target, access, self._setup, context)
            self._verifiers[plan.target.python] = self._stack.enter_context(opened)
        return self._verifiers[plan.target.python]


def _identity(plan: Plan) -> tuple[str, date | None]:
    return plan.target.python, plan.settings.prefer_date


def _needs_a_compiler(session: Session, name: str, version: Version) -> bool:
    provider = session.provider
    return version in provider.versions(name) and provider.release(name, version).needs_compiler
