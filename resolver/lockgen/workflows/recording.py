"""Turning a solution into the record of a lock."""

from collections import defaultdict
from collections.abc import Iterator

from lockgen.lockfile.directory import way_to_project
from lockgen.lockfile.record import FORMAT, AppliedRule, Evidence, Lock, Pin
from lockgen.rules.scope import Clause, mentions
from lockgen.solver.graph import Need
from lockgen.solver.solve import Solution
from lockgen.values.releases import Release
from lockgen.values.requirements import Demand, without_marker
from lockgen.workflows.job import DEFAULT_STACK, Job
from lockgen.workflows.plan import Plan, recordable

_RESUME_NAMES = ("resume_from_checkpoint", "get_last_checkpoint")
_TRAINER_NAMES = (
    "transformers.*Trainer",
    "*TrainingArguments",
    "trl",
    "SentenceTransformerTrainer",
)


def record(plan: Plan, job: Job, solution: Solution) -> Lock:
    """Evidence carries over from the previous lock when it is about the same pins and machine."""
    deeds = list(_deeds(solution))
    rules_of = defaultdict(set)
    for clause, name, _ in deeds:
        rules_of[name].add(clause.rule.id)
    request, previous = solution.problem.request, plan.previous
    lock = Lock(
        format=FORMAT,
        target=plan.target,
        project=way_to_project(plan.folder),
        settings=recordable(plan.settings),
        configured=plan.configured,
        requested=tuple(sorted({str(demand) for demand in job.request.requirements})),
        overrides=tuple(sorted({str(demand) for demand in request.overrides})),
        indexes=job.sources.recordable(),
        pins={
            name: _pin(job, solution, release, rules_of[name])
            for name, release in solution.graph.pins.items()
        },
        rules=tuple(_applied_rules(deeds)),
        uses_trainer=job.names is None or mentions(job.names, _TRAINER_NAMES),
        uses_resume=_tries_resuming(job, deeds),
        evidence=Evidence(level="resolved", digest=""),
        baselines=previous.baselines if previous else (),
    )
    if previous and (previous.digest, previous.target) == (lock.digest, lock.target):
        return lock.with_evidence(previous.evidence)
    return lock.resolved_only()


def _tries_resuming(job: Job, deeds: list[tuple[Clause, str, str]]) -> bool:
    if job.names is not None:
        return mentions(job.names, _RESUME_NAMES)
    return not any(_RESUME_NAMES[0] in c.rule.uses for c, _, _ in deeds if not c.binding)


def _pin(job: Job, solution: Solution, release: Release, rules: set[str]) -> Pin:
    needs = solution.graph.needs[release.name]
    metadata, direct = job.catalog.metadata(release), job.direct.get(release.name)
    known_extras = solution.graph.extras[release.name] if metadata.assumed else metadata.extras
    return Pin(
        version=None if release.unlocked else str(release.version),
        origin=release.origin,
        url=release.url,
        asked=direct.asked if direct and direct.asked != release.url else None,
        editable=bool(direct and direct.link.editable and direct.asked.startswith(".")),
        name_is_guess=bool(direct and direct.name_is_guess),
        unlocked=bool(direct and metadata.assumed),
        extras=tuple(sorted(solution.graph.extras[release.name] & known_extras)),
        requested=any(isinstance(need.by, Demand) for need in needs),
        via=tuple(sorted({label for need in needs if (label := _via(need))} - {release.name})),
        rules=tuple(sorted(rules)),
        files=_hashes(job, release),
        built_from_source=release.needs_build,
        assumed=metadata.assumed,
    )


def _via(need: Need) -> str | None:
    if isinstance(need.by, Demand):
        return DEFAULT_STACK if need.by.source == DEFAULT_STACK else f"-r {need.by.source}"
    return need.by.name if isinstance(need.by, Release) else None


def _hashes(job: Job, release: Release) -> dict[str, str]:
    """Where an index gives no hash the file is fetched, unless it is a spare or a torch wheel."""
    hashes = {}
    for file in sorted(release.files, key=lambda file: file.filename):
        spare = not file.is_wheel and file is not release.files[0]
        too_large = release.name == "torch" and not file.url.startswith("file:")
        if file.sha256 or not (spare or too_large):
            hashes[file.filename] = job.sources.reader.sha256(file)
    return hashes if not release.files or release.files[0].filename in hashes else {}


def _deeds(solution: Solution) -> Iterator[tuple[Clause, str, str]]:
    """What each rule did, and to which package."""
    graph, request = solution.graph, solution.problem.request
    for name, pin in graph.pins.items():
        needs = graph.needs[name]
        only_rules = all(isinstance(need.by, Clause) for need in needs)
        for need in needs:
            if not isinstance(need.by, Clause):
                continue
            if not only_rules:
                did = f"requires {without_marker(need.requirement)}, met by {pin.version}"
            elif request.image.get(name) not in (None, pin.version):
                did = f"replaced the image's {name} with {pin.version}"
            else:
                did = f"added {pin}"
            yield need.by, name, did
        if holdback := solution.holdbacks.get(name):
            for clause in holdback.clauses:
                yield clause, name, f"holds {name} at {pin.version}"
    locked = graph.versions
    for clause in request.clauses:
        if not clause.binding and clause.broken_by(locked, request.image):
            doubtful = {m.name for m in clause.case.members} & set(request.target.unconfirmed)
            doubt = "".join(f" ({name} is unconfirmed in this image)" for name in sorted(doubtful))
            yield clause, "", clause.advisory() + doubt


def _applied_rules(deeds: list[tuple[Clause, str, str]]) -> Iterator[AppliedRule]:
    for rule_id in sorted({clause.rule.id for clause, _, _ in deeds}):
        own = [(clause, did) for clause, _, did in deeds if clause.rule.id == rule_id]
        clause = own[0][0]
        yield AppliedRule(
            id=rule_id,
            effect=clause.rule.effect if clause.binding else "advise",
            did="; ".join(dict.fromkeys(did for _, did in own)),
            reason=clause.rule.reason,
            source=clause.rule.source,
            security=clause.rule.security if clause.binding else None,
        )
