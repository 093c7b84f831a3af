"""Trying one release with today's dependencies, and repairing it if it fails."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from lockgen.index.zips import Malformed, TooExpansive
from lockgen.inputs.settings import Settings
from lockgen.inspectors.python_modules import source_of
from lockgen.lockfile.record import Lock
from lockgen.lockfile.smoke_script import PACKAGES_OF
from lockgen.model.errors import Place, Refusal
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.model.text import counted
from lockgen.project.plan import Plan, make_plan
from lockgen.project.upgrades import open_session
from lockgen.repair.budget import Budget, GaveUp, Spending
from lockgen.repair.faults import Fault, SourceLine
from lockgen.repair.leads import read_symptom
from lockgen.repair.learned_rules import LearnedRule
from lockgen.repair.search import Campaign, Repair, Repaired
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, TrialRunner
from lockgen.rules.exercises import Exercise
from lockgen.rules.findings import Finding
from lockgen.session.session import Session
from lockgen.survey.describing import described
from lockgen.survey.merging import surveyed_rule
from lockgen.survey.results import Result
from lockgen.system.context import Context
from lockgen.targets.pythons import NEWEST_KNOWN
from lockgen.verify.locked_python import Failure, Step
from lockgen.verify.setup import RunSetup
from lockgen.verify.verifier import Verifier, open_verifier

# Each with the day from which most releases supported it. The last two are only fallen back on.
_PYTHONS = {"3.12": date(2024, 3, 1), "3.11": date(2023, 3, 1), "3.10": date.min}
_PYTHONS |= dict.fromkeys(("3.9", f"3.{NEWEST_KNOWN}"), date.max)
# Older Pythons no longer get the newest pandas or matplotlib, and so would hide their faults.
_OLDEST_CURRENT_PYTHON = "3.11"


@dataclass(frozen=True)
class Site:
    """Where releases are tried on one Python."""

    plan: Plan
    session: Session
    verifier: Verifier
    hopeless: set[str] = field(default_factory=set)
    """The gists of the errors that repair could not cure here."""


class ReleaseTrier(ExitStack):
    def __init__(
        self,
        exercise: Exercise,
        settings: Settings,
        limits: tuple[RunSetup, Budget],
        known: Sequence[Fault],
        context: Context,
        since: date | None = None,
    ) -> None:
        """`known` are faults that other releases showed, whose fixes are tried first.

        With `since`, a lock is run only if it holds a release from that day or later.
        """
        super().__init__()
        self._since = since
        self._exercise = exercise
        self._settings = settings
        self._setup, self._budget = limits
        self._known = list(known)
        self._context = context
        self._sites: dict[str, Site] = {}
        trains = any(exercise.name in names for names in PACKAGES_OF.values())
        self._steps: list[Step] = ["exercise", "smoke train"] if trains else ["exercise"]

    def releases(self) -> list[Release]:
        """Every release of the surveyed package, newest first."""
        name, provider = self._exercise.name, self._site(self._pythons(None)[0]).session.provider
        return [provider.release(name, version) for version in provider.versions(name)]

    def has_line(self, release: Release, line: SourceLine) -> bool | None:
        """Whether the release's source holds it. None where no Python has a wheel to read."""
        for python in self._pythons(release.uploaded):
            session = self._site(python).session
            files = session.provider.release(release.name, release.version).files
            if files and files[0].is_wheel:
                with suppress(Malformed, TooExpansive):
                    source = source_of(session.sources.reader.archive(files[0]), line.file)
                    return line.text in map(str.strip, (source or "").splitlines())
        return None

    def attempt(self, release: Release) -> Result:
        """On a current Python, or else on the Python of its day, which it may need."""
        pythons, current = self._pythons(release.uploaded), _OLDEST_CURRENT_PYTHON
        is_older = not self._settings.python and _PYTHONS[pythons[0]] < _PYTHONS[current]
        if is_older:
            result = self._attempt_on([current], release)
            if result.verdict not in ("unrepaired", "unlockable"):
                return result
        return self._attempt_on(pythons, release)

    def _attempt_on(self, pythons: Sequence[str], release: Release) -> Result:
        """On the first of these Pythons for which it can be locked."""
        for python in pythons:
            if self._lock(self._site(python), release, (), []):
                return self._attempt_with_and_without_partners(python, release)
        return Result(verdict="unlockable")

    def _attempt_with_and_without_partners(self, python: str, release: Release) -> Result:
        """Its partners reach more of it, but may also bring what it forgets to declare."""
        site = self._site(python)
        faults: list[Fault] = []
        good: tuple[str, ...] = ()
        passed: list[dict[str, str]] = []
        error = None
        for partners in dict.fromkeys([(), self._exercise.in_full]):
            state = self._lock(site, release, partners, faults)
            if state is None:
                error = "it cannot be locked with its partners"
                continue
            if not self._holds_news(state):
                continue
            if symptom := self._run(site, state):
                outcome = self._repair(site, release, partners, faults, state, symptom)
                if isinstance(outcome, Symptom):
                    error = outcome.headline
                    if passed:
                        continue
                    return Result(verdict="unrepaired", python=python, error=error)
                state = outcome.candidate
                faults += map(self._as_surveyed, outcome.learned_rules)
                good = _decisive_pins(state.lock, faults)
            passed.append({name: str(version) for name, version in state.versions.items()})
        if not passed:
            return Result(verdict="unchanged", python=python)
        return Result(
            verdict="repaired" if faults else "works",
            python=python,
            faults=_tightest(faults),
            good=good,
            error=error,
            passed_with=tuple(passed),
        )

    def _holds_news(self, state: CandidateLock) -> bool:
        days = (pin.uploaded or date.max for pin in state.solution.graph.pins.values())
        return self._since is None or max(days) >= self._since

    def _repair(
        self,
        site: Site,
        release: Release,
        partners: Sequence[str],
        faults: Sequence[Fault],
        state: CandidateLock,
        symptom: Symptom,
    ) -> Repaired | Symptom:
        """The repair, or else the symptom that nothing cured. `state` already avoids `faults`."""

        def lock_afresh(learned_rules: Sequence[LearnedRule]) -> CandidateLock | None:
            found = [learned.fault for learned in learned_rules]
            return self._lock(site, release, partners, [*faults, *found])

        self._context.progress.say(f"Repairing {release}: {symptom.headline}")
        campaign = Campaign(self._known, site.hopeless, lock_afresh)
        repair = Repair(self._runner(site), campaign=campaign)
        try:
            repaired = repair.run(state, symptom)
        except (Refusal, GaveUp):
            assert repair.furthest
            found, uncured = repair.furthest.learned_rules, repair.furthest.symptom
            self._context.progress.say(f"  gave up after {counted(len(found), 'fault')}")
            site.hopeless.add(uncured.gist)
            self._known += [learned.fault for learned in found]
            return uncured
        self._known += [learned.fault for learned in repaired.learned_rules]
        return repaired

    def _lock(
        self, site: Site, release: Release, partners: Sequence[str], faults: Sequence[Fault]
    ) -> CandidateLock | None:
        """What someone who asks for the release gets today, given the rules for these faults."""
        request = site.session.request
        pin = f"{release.name}=={release.version}"
        rules = [surveyed_rule(release.name, fault, [fault.case(pin)]) for fault in faults]
        request = replace(
            request,
            requirements=[
                UserRequirement(parse_requirement(text), Place("the survey"))
                for text in (pin, *self._exercise.needs, *partners)
            ],
            cases=[*request.cases, *(Finding.of_rule(rule, rule.case[0]) for rule in rules)],
        )
        runner = self._runner(site)
        runner.compiling.allowed = ()
        return runner.candidate(request, {})

    def _run(self, site: Site, state: CandidateLock) -> Symptom | None:
        site.verifier.python.deadline = math.inf
        try:
            site.verifier.verify(state.lock, self._steps, self._exercise.name)
        except Failure as failure:
            return read_symptom(failure, site.verifier.installed)
        return None

    def _runner(self, site: Site) -> TrialRunner:
        spending, name = Spending(self._budget), self._exercise.name
        return TrialRunner(site.plan, site.session, site.verifier, spending, self._steps, name)

    def _as_surveyed(self, learned: LearnedRule) -> Fault:
        fault = described(learned.fault, learned.symptom, self._exercise)
        return msgspec.structs.replace(fault, bad=_decisive_pins(learned.locks[0], [fault]))

    def _pythons(self, day: date | None) -> list[str]:
        if self._settings.python:
            return [self._settings.python]
        return sorted(_PYTHONS, key=lambda python: _PYTHONS[python] > (day or date.today()))

    def _site(self, python: str) -> Site:
        if python not in self._sites:
            folder = Path(self.enter_context(TemporaryDirectory(prefix="lockgen-survey-")))
            wanted = [self._exercise.name, *self._exercise.needs]
            (folder / "requirements.in").write_text("\n".join(wanted), encoding="utf-8")
            settings = Settings(target="linux", python=python, inputs=("requirements.in",))
            plan = make_plan(folder, settings.over(self._settings))
            session = self.enter_context(open_session(plan, self._context))
            session.prefetch(session.request)
            verifier = open_verifier(
                plan.target, session.sources.access, self._setup, self._context
            )
            self._sites[python] = Site(plan, session, self.enter_context(verifier))
        return self._sites[python]


def _tightest(faults: Sequence[Fault]) -> tuple[Fault, ...]:
    """A package that had to go back twice is held by the later fault alone."""
    last = {(f.kind, f.package, f.avoids_newer_releases): f for f in faults}
    return tuple(last.values())


def _decisive_pins(lock: Lock, faults: Sequence[Fault]) -> tuple[str, ...]:
    """With no rules, these and the day lead to the same lock."""
    named = {fault.package for fault in faults}
    return tuple(
        f"{name}=={pin.version}"
        for name, pin in lock.pins.items()
        if pin.requested or pin.rules or name in named
    )
