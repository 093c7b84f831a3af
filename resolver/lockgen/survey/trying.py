"""Trying one release with today's dependencies, and repairing it if it fails."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from lockgen.inputs.settings import Settings
from lockgen.lockfile.record import Lock
from lockgen.lockfile.smoke_script import PACKAGES_OF
from lockgen.model.errors import Place, Refusal
from lockgen.model.releases import Release
from lockgen.model.requirements import UserRequirement, parse_requirement
from lockgen.model.text import counted
from lockgen.project.plan import Plan, make_plan
from lockgen.project.upgrades import open_session
from lockgen.repair.budget import Budget
from lockgen.repair.leads import read_symptom
from lockgen.repair.learned_rules import LearnedRule
from lockgen.repair.search import Repair
from lockgen.repair.symptoms import Symptom
from lockgen.repair.trials import CandidateLock, Flaky, GaveUp, TrialRunner
from lockgen.rules.exercises import Exercise
from lockgen.rules.findings import Finding
from lockgen.session.session import Session
from lockgen.solver.policy import Policy
from lockgen.survey.merging import provisional_rule
from lockgen.survey.results import Fault, FaultKind, Result, Verdict
from lockgen.system.context import Context
from lockgen.verify.locked_python import Failure, Step
from lockgen.verify.options import VerifyOptions
from lockgen.verify.setup import RunSetup
from lockgen.verify.verifier import Verifier, open_verifier

# Each with the day from which most releases supported it.
_PYTHONS = {"3.12": date(2024, 3, 1), "3.11": date(2023, 3, 1), "3.10": date.min, "3.9": date.max}
# Older Pythons no longer get the newest pandas or matplotlib, and so would hide their faults.
_OLDEST_CURRENT_PYTHON = "3.11"
_MOST_FAULTS = 8


@dataclass(frozen=True)
class Site:
    """Where releases are tried on one Python."""

    plan: Plan
    session: Session
    verifier: Verifier


class ReleaseTrier(ExitStack):
    def __init__(
        self,
        root: Path,
        exercise: Exercise,
        settings: Settings,
        limits: tuple[VerifyOptions, Budget],
        known: Sequence[Fault],
        context: Context,
    ) -> None:
        """`known` are faults that other releases showed, whose fixes are tried first."""
        super().__init__()
        self._exercise = exercise
        self._settings = settings
        self._setup, self._budget = RunSetup(root, None, None, limits[0]), limits[1]
        self._known = list(known)
        self._context = context
        self._sites: dict[str, Site] = {}
        self._partners: Sequence[str] = ()
        self._hopeless: set[tuple[str, str]] = set()
        trains = any(exercise.name in names for names in PACKAGES_OF.values())
        self._steps: list[Step] = ["exercise", "smoke train"] if trains else ["exercise"]

    def releases(self) -> list[Release]:
        name, provider = self._exercise.name, self._site(self._pythons(None)[0]).session.provider
        return [provider.release(name, version) for version in provider.versions(name)]

    def began(self, fault: Fault) -> date | None:
        """When the first release that it avoids came out, if it avoids all later ones too."""
        if fault.kind != "avoid" or ">=" not in fault.ranges[0]:
            return None
        provider, name = self._site(self._pythons(None)[0]).session.provider, fault.package
        versions = parse_requirement(fault.ranges[0]).specifier.filter(provider.versions(name))
        days = (provider.release(name, version).uploaded for version in versions)
        return min(filter(None, days), default=None)

    def attempt(self, release: Release) -> Result:
        """On a current Python, or else on the Python of its day, which it may need."""
        pythons, current = self._pythons(release.uploaded), _OLDEST_CURRENT_PYTHON
        is_older = not self._settings.python and _PYTHONS[pythons[0]] < _PYTHONS[current]
        if is_older and (result := self._attempt_on([current], release)).is_known:
            return result
        return self._attempt_on(pythons, release)

    def _attempt_on(self, pythons: Sequence[str], release: Release) -> Result:
        """Its partners reach more of it, but may also bring what it forgets to declare."""
        for python in pythons:
            site, self._partners = self._site(python), ()
            if self._lock(site, release, []) is None:
                continue
            faults: list[Fault] = []
            good: tuple[str, ...] = ()
            passed = []
            for partners in dict.fromkeys([(), self._exercise.in_full]):
                self._partners = partners
                outcome = self._make_it_work(site, release, faults)
                if isinstance(outcome, Symptom) and not self._partners:
                    return Result(verdict="unrepaired", python=python, error=outcome.headline)
                if isinstance(outcome, tuple):
                    passed.append({n: str(v) for n, v in outcome[1].versions.items()})
                    if outcome[0] != faults:
                        faults, good = outcome[0], _decisive_pins(outcome[1].lock, outcome[0])
            verdict: Verdict = "repaired" if faults else "works"
            return Result(
                verdict=verdict,
                python=python,
                faults=_tightest(faults),
                good=good,
                passed_with=tuple(passed),
            )
        return Result(verdict="unlockable")

    def _make_it_work(
        self, site: Site, release: Release, faults: list[Fault]
    ) -> tuple[list[Fault], CandidateLock] | Symptom | None:
        """All its faults and the lock that avoids them, or else what nothing cured."""
        state = self._lock(site, release, faults)
        if state is None:
            return None
        symptom, python = self._run(site, state), site.plan.target.python
        while symptom:
            found = self._known_fix(site, release, faults, state, symptom)
            if found is None and (python, symptom.gist) not in self._hopeless:
                found = self._repair(site, release, faults, state, symptom)
            if found is None or len(faults) > _MOST_FAULTS:
                self._hopeless.add((python, symptom.gist))
                return symptom
            faults, state, symptom = found
        return faults, state

    def _known_fix(
        self,
        site: Site,
        release: Release,
        faults: list[Fault],
        state: CandidateLock,
        symptom: Symptom,
    ) -> tuple[list[Fault], CandidateLock, Symptom | None] | None:
        alike = {each.key: each for each in self._known if each.gist == symptom.gist}
        for fault in list(alike.values())[:-3:-1] if symptom.signature else ():
            wider = [*faults, self._seen_again(fault, state.lock, symptom)]
            fixed = self._lock(site, release, wider)
            if fixed and fixed.lock.pins != state.lock.pins:
                after = self._run(site, fixed)
                if after is None or not (after.is_like(symptom) or after.failure.step == "install"):
                    return wider, fixed, after
        return None

    def _repair(
        self,
        site: Site,
        release: Release,
        faults: list[Fault],
        state: CandidateLock,
        symptom: Symptom,
    ) -> tuple[list[Fault], CandidateLock, Symptom | None] | None:
        self._context.progress.say(f"Repairing {release}: {symptom.headline}")
        repair, passed = Repair(self._runner(site), compiles=False), None
        try:
            passed = repair.run(state, symptom).candidate.lock.digest
        except Flaky:
            return None
        except (Refusal, GaveUp):
            self._context.progress.say(
                f"  gave up after {counted(len(repair.learned_rules), 'fault')}"
            )
        found = [self._fault(learned) for learned in repair.learned_rules]
        self._known += found
        wider = [*faults, *found]
        # Users lock afresh, which can give other pins than repair's smallest change.
        fresh = self._lock(site, release, wider)
        if fresh is None or fresh.lock.pins == state.lock.pins:
            return None
        return wider, fresh, None if fresh.lock.digest == passed else self._run(site, fresh)

    def _lock(self, site: Site, release: Release, faults: list[Fault]) -> CandidateLock | None:
        request, pin = site.session.request, f"{release.name}=={release.version}"
        rules = [provisional_rule(release.name, pin, each) for each in faults]
        runner = self._runner(site)
        runner.compiles = ()
        # Most users of the newest release do not pin it, and need a rule where a pin would not.
        provider = site.session.provider
        newest = Policy(request, provider).best(release.name, provider.versions(release.name))
        return runner.candidate(
            replace(
                request,
                requirements=[
                    UserRequirement(parse_requirement(text), Place("the survey"))
                    for text in (pin, *self._exercise.needs, *self._partners)
                ],
                cases=[*request.cases, *(Finding.of_rule(r, r.case[0]) for r in rules)],
                as_if_unpinned={release.name} if newest == release else set(),
            ),
            {},
        )

    def _run(self, site: Site, state: CandidateLock) -> Symptom | None:
        site.verifier.python.deadline = math.inf
        try:
            site.verifier.verify(state.lock, self._steps, self._exercise.name)
        except Failure as failure:
            return read_symptom(failure, site.verifier.installed)
        return None

    def _runner(self, site: Site) -> TrialRunner:
        return TrialRunner(
            site.plan, site.session, site.verifier, self._budget, self._steps, self._exercise.name
        )

    def _fault(self, learned: LearnedRule) -> Fault:
        (bad, good), name, rule = learned.locks, learned.package, learned.rule
        ranges = rule.case[0].require
        if learned.edge:
            went_forward = good.versions().get(name, learned.edge) > learned.edge
            ranges = (f"{name}{'<=' if went_forward else '>='}{learned.edge.public}",)
        kind: FaultKind = "avoid" if learned.edge else "build" if rule.for_build else "add"
        fault = Fault(kind=kind, package=name, ranges=ranges, error="", gist="", edges=rule.edges)
        return self._seen_again(fault, bad, learned.symptom)

    def _seen_again(self, fault: Fault, lock: Lock, symptom: Symptom) -> Fault:
        """The folder in the signature tells this package's error from the same one in another."""
        frames = [frame for frame in symptom.frames if frame.owner]
        own = [frame for frame in frames if frame.owner == self._exercise.name] or frames
        folders = [f.file.partition("/")[0] for f in own[-1:] if "/" in f.file]
        places = [rf"[/\\]{each}[/\\]" for each in folders if symptom.signature]
        return msgspec.structs.replace(
            fault,
            error=symptom.headline,
            gist=symptom.gist,
            signature=(*symptom.signature, *places),
            bad=_decisive_pins(lock, [fault]),
        )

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
    last = {(f.kind, f.package, "<=" in f.ranges[0]): f for f in faults}
    return tuple(last.values())


def _decisive_pins(lock: Lock, faults: Sequence[Fault]) -> tuple[str, ...]:
    """With no rules, these and the day lead to the same lock."""
    named = {fault.package for fault in faults}
    return tuple(
        f"{name}=={pin.version}"
        for name, pin in lock.pins.items()
        if pin.requested or pin.rules or name in named
    )
