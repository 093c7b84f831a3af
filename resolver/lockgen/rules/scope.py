"""Which rules matter for one target and one body of code."""

import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from fnmatch import fnmatchcase

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from lockgen.model.requirements import parse_requirement, pinned_version
from lockgen.rules.findings import Finding, Strength
from lockgen.rules.rule import Case, Rule
from lockgen.targets.gpus import gpu_of, is_called
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target


class CallSite(msgspec.Struct, frozen=True):
    text: str
    is_in_an_example: bool


class CodeNames(msgspec.Struct, frozen=True):
    """The names that the user's code and probe mention."""

    names: Set[str] = frozenset()
    is_whole: bool = False
    """The code itself was read, so a name that is missing is not used. A probe only adds names."""
    find_call: Callable[[Sequence[str]], CallSite | None] = lambda _: None
    """Says where the code makes a call that fits one of the patterns."""

    def uses(self, patterns: Iterable[str]) -> bool | None:
        """None where that is not known."""
        return _mentions(self.names, patterns) or (False if self.is_whole else None)


def active_cases(
    rules: Iterable[Rule], target: Target, code: CodeNames | None, requested: Set[str] = frozenset()
) -> list[Finding]:
    """A finding for each case of each rule whose conditions hold, whatever comes to be pinned."""
    python = Interpreter(target).version
    present = {*requested, *target.fixed, *target.preinstalled}
    unasked = target.preinstalled.keys() - requested
    cases = []
    for rule in rules:
        if not _fits_machine(rule, target) or present & set(map(canonicalize_name, rule.unless)):
            continue
        known = (code or CodeNames()).uses(rule.uses) if rule.uses else True
        if not requested.isdisjoint(map(canonicalize_name, rule.uses)):
            known = True
        # The survey saw one way to its fault, and the code may take another.
        if known is False and not (rule.standing == "surveyed" and rule.assume_used):
            continue
        call = code and code.find_call(rule.calls)
        if rule.calls and code and not call:
            continue
        strength = _strength(rule, is_used=rule.assume_used if known is None else known)
        for case in rule.case:
            if case.python is not None and python not in SpecifierSet(case.python):
                continue
            if call:
                cases.append(_for_a_call(Finding.of_rule(rule, case, strength), rule, call))
            elif strength == "refuse" and rule.standing == "surveyed":
                cases += _surveyed_cases(rule, case, case.names[0] in unasked)
            else:
                cases.append(Finding.of_rule(rule, case, strength))
    return cases


def _strength(rule: Rule, *, is_used: bool) -> Strength:
    if rule.effect == "advise":
        return "advise"
    if is_used:
        return "refuse"
    # A fault that one more package would cure is no reason to hold another back on a guess.
    return "waived" if rule.unless else "prefer"


def _for_a_call(finding: Finding, rule: Rule, call: CallSite) -> Finding:
    """It holds a package back as a missing API does, however far, and never refuses a lock."""
    name = rule.gives_way or finding.case.names[0]
    good = (parse_requirement(each) for each in (rule.reproduce.good if rule.reproduce else ()))
    # Editions such as tensorflow-cpu have cases of their own, and share their versions.
    editions = {rule.gives_way or case.names[0] for case in rule.case}
    version = next((pinned_version(e.specifier) for e in good if e.name in editions), None)
    return replace(
        finding,
        reason=f"{call.text}. {rule.reason}",
        strength="steer" if finding.binds else finding.strength,
        gives_way=name,
        is_shown_to_work=True,
        # An example is not worth another Python.
        cured_by=(name, version) if version and not call.is_in_an_example else None,
    )


def _surveyed_cases(rule: Rule, case: Case, is_only_the_images: bool) -> list[Finding]:
    """A release that may have been mended, or a tool of the image, is not worth a refusal."""
    seen, (subject, *others) = rule.release_surveyed, case.packages
    if is_only_the_images or not seen or rule.effect != "forbid" or subject.endswith(f"<={seen}"):
        return [Finding.of_rule(rule, case, "steer" if is_only_the_images else "refuse")]
    name, specifier = case.names[0], case.members[0].specifier
    if seen not in specifier:
        return [Finding.of_rule(rule, case)]
    bounds = sorted(map(str, specifier))
    run = [*(each for each in bounds if each[0] != "<"), f"<={seen}"]
    guessed = [f">{seen}", *(each for each in bounds if each[0] != ">")]
    run_case, guessed_case = (
        msgspec.structs.replace(case, packages=(name + ",".join(each), *others))
        for each in (run, guessed)
    )
    return [Finding.of_rule(rule, run_case), Finding.of_rule(rule, guessed_case, "steer")]


def _mentions(names: Set[str], uses: Iterable[str]) -> bool:
    """A dotted use needs all its parts, since imports split them up. `*` is a wildcard."""
    return bool(names) and any(
        all(_has(names, part) for part in sorted(use.split("."), key=lambda part: "*" in part))
        for use in uses
    )


def _has(names: Set[str], pattern: str) -> bool:
    if "*" not in pattern:
        return pattern in names
    # A large project has a hundred thousand names, of which few need the slower test.
    longest = max(re.split(r"\[.*\]|[*?]", pattern), key=len)
    return any(fnmatchcase(name, pattern) for name in names if longest in name)


def _fits_machine(rule: Rule, target: Target) -> bool:
    if rule.platforms and target.platform not in rule.platforms:
        return False
    below = rule.capability_below
    if below and not (target.gpu and gpu_of(target).capability < below):
        return False
    if isinstance(rule.gpu, tuple):
        return any(is_called(target, name) for name in rule.gpu)
    return rule.gpu is None or rule.gpu == bool(target.gpu)
