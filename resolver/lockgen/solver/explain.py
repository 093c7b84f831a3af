"""A conflict in a few lines: who wants what."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.model.requirements import exact_version, range_text, with_extras, without_marker
from lockgen.model.text import counted, listed
from lockgen.rules.findings import Finding
from lockgen.solver.nogoods import Asked, Depends, Unusable
from lockgen.solver.problem import Problem
from lockgen.solver.solve import Conflict

_MAX_DEPENDENCY_LINES = 6
_MAX_CASES_OF_A_RULE = 3


def explain(conflict: Conflict) -> list[str]:
    """The lines that together show why no pins exist."""
    problem, causes = conflict.problem, conflict.causes
    asked = sorted(
        (cause for cause in causes if isinstance(cause, Asked)),
        key=lambda cause: cause.stated.place.order,
    )
    depends = [cause for cause in causes if isinstance(cause, Depends)]
    cases = [cause for cause in causes if isinstance(cause, Finding)]
    unusable: defaultdict[str, int] = defaultdict(int)
    for cause in causes:
        if isinstance(cause, Unusable):
            unusable[cause.name] |= cause.states
    wanted = [problem.request.overridden(cause.stated.requirement) for cause in asked]
    wanted += [cause.requirement for cause in depends]
    wanted += [dependency for finding in cases for dependency in finding.case.required]
    named = [*wanted, *(member for finding in cases for member in finding.case.members)]
    lines = [
        *(_asked_line(cause) for cause in asked),
        *_dependency_lines(depends, {cause.stated.name for cause in asked}),
        *_override_lines(problem, named),
        *_image_lines(problem, named, cases),
        *_case_lines(cases),
        *_unmatched_lines(problem, wanted),
        *(line for name in sorted(unusable) for line in _unusable(problem, name, unusable[name])),
    ]
    return list(dict.fromkeys(lines))


def rule_lines(finding: Finding) -> Iterator[str]:
    verb = "forbids" if finding.effect == "forbid" else "says that"
    yield f"rule {finding.id} {verb} {finding.case}"
    yield f"  {finding.reason} {finding.remedy or ''}".rstrip()
    yield f"  source: {finding.source}"


def span(versions: Sequence[Version]) -> str:
    ordered = sorted(set(versions))
    if len(ordered) <= 2:
        return listed(map(str, ordered))
    return f"{ordered[0]} to {ordered[-1]}"


def _asked_line(cause: Asked) -> str:
    verb = "allows only" if cause.constraint else "asks for"
    return f"{cause.stated.place} {verb} {cause.stated}"


def _dependency_lines(causes: Sequence[Depends], asked: set[str]) -> list[str]:
    groups: defaultdict[tuple[str, str, str], list[Depends]] = defaultdict(list)
    for cause in causes:
        groups[cause.release.name, cause.extra, cause.requirement.name].append(cause)
    lines = []
    for key in sorted(groups, key=lambda key: (key[0] not in asked, -len(groups[key]), key)):
        name, extra, dependency = key
        who = with_extras(name, [extra] if extra else [])
        newest = max(groups[key], key=lambda cause: cause.release.version)
        versions = [cause.release.version for cause in groups[key]]
        wanted = without_marker(newest.requirement)
        if len(set(versions)) == 1:
            lines.append(f"{who} {versions[0]} needs {wanted}")
        elif len({without_marker(cause.requirement) for cause in groups[key]}) == 1:
            lines.append(f"{who} {span(versions)} need {wanted}")
        else:
            latest = f"{newest.release.version} needs {wanted}"
            lines.append(f"{who} {span(versions)} each limit {dependency}; {latest}")
    hidden = len(lines) - _MAX_DEPENDENCY_LINES
    if hidden > 1:
        return [*lines[:_MAX_DEPENDENCY_LINES], f"and {counted(hidden, 'more link')} like these"]
    return lines


def _case_lines(cases: Sequence[Finding]) -> Iterator[str]:
    """A check makes one case for each release that it read, which can be dozens."""
    by_rule: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
    for finding in cases:
        by_rule[finding.id or finding.reason].append(tuple(rule_lines(finding)))
    for rule, each in by_rule.items():
        first, *others = dict.fromkeys(each)
        yield from first
        if len(others) < _MAX_CASES_OF_A_RULE:
            yield from chain(*others)
        else:
            yield f"  and {counted(len(others), 'more case')} of rule {rule}"


def _override_lines(problem: Problem, named: Sequence[Requirement]) -> Iterator[str]:
    for override in problem.request.overrides:
        if any(requirement.name == override.name for requirement in named):
            yield f"{override.place} overrides every requirement with {override}"


def _image_lines(
    problem: Problem, named: Sequence[Requirement], cases: Sequence[Finding]
) -> Iterator[str]:
    target = problem.request.target
    for name in sorted({requirement.name for requirement in named} & target.fixed.keys()):
        yield f"the {target.name} image fixes {name} at {target.fixed[name]}"
    members = {member.name for finding in cases for member in finding.case.members}
    for name in sorted(members & target.preinstalled.keys()):
        yield f"the {target.name} image holds {name} {problem.request.image[name] or ''}".rstrip()


def _unmatched_lines(problem: Problem, wanted: Sequence[Requirement]) -> Iterator[str]:
    unmatched = {each.name: each for each in wanted if not problem.matching(each)}
    for name, requirement in unmatched.items():
        versions = problem.provider.versions(name)
        if name in problem.request.target.fixed:
            continue
        if "://" in (url := exact_version(requirement.specifier) or ""):
            yield f"{name} must come from a URL: add `{name} @ {url}` to your requirements"
            continue
        if not versions:
            yield f"no index has a package called {name}"
            continue
        if (only := problem.provider.release(name, versions[0])).url:
            yield f"{only.url} holds {only}"
            continue
        yield f"no release of {name} is {range_text(requirement.specifier)}; found {span(versions)}"
        if "+" in (exact_version(requirement.specifier) or ""):
            yield "  a +local build comes from its maker's index: name that with --extra-index-url"


def _unusable(problem: Problem, name: str, states: int) -> Iterator[str]:
    by_kind: defaultdict[str, list[tuple[Version, str]]] = defaultdict(list)
    for version in problem.versions_in(name, states):
        if obstacle := problem.obstacle(problem.provider.release(name, version)):
            # The same words about other numbers are the same reason.
            words = re.sub(r"[^a-zA-Z]|sm_", "", obstacle.text) if obstacle.kind == "gpu" else ""
            by_kind[obstacle.kind + words].append((version, obstacle.text))
    for found in by_kind.values():
        version, text = found[0]
        others = [other for other, _ in found[1:]]
        alike = "likewise" if all(other == text for _, other in found) else "much the same goes for"
        yield f"{name} {version} {text}" + (f" ({alike} {span(others)})" if others else "")
