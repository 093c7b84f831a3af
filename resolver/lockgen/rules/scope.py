"""Which rules matter for one target and one body of code."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from fnmatch import filter as matching

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from lockgen.model.text import listed
from lockgen.rules.rule import Case, Rule, Versions
from lockgen.targets.gpus import find_gpu
from lockgen.targets.interpreter import Interpreter
from lockgen.targets.target import Target


@dataclass(frozen=True, eq=False)
class ActiveCase:
    """One case of a rule whose conditions hold."""

    rule: Rule
    case: Case
    binding: bool
    """False where it can only be pointed out: an advisory, or a use that nobody has shown."""
    is_soft: bool = False
    """It steers the search, but becomes an advisory where no answer could obey it."""
    is_wish: bool = False
    """It does not bind yet, and the search obeys it only where that costs nothing."""

    def concerns(self, locked: Versions, image: Versions) -> bool:
        """The image counts as installed, but a fault among its own packages is not the lock's."""
        names = self.case.names
        return (
            not locked.keys().isdisjoint(names)
            and all(name in locked or name in image for name in names)
            and self.case.occurs_in({**image, **locked})
        )

    def broken_by(self, locked: Versions, image: Versions) -> bool:
        return self.concerns(locked, image) and self.case.broken_by({**image, **locked})

    def advisory(self) -> str:
        rule = self.rule
        if rule.uses and not rule.assume_used and rule.effect != "advise":
            names = listed(rule.uses[:3], "or")
            return f"matters if your code uses {names} (pass --code to check): {rule.reason}"
        if rule.standing == "surveyed" and (seen := _release_seen(rule)):
            return f"{rule.reason} (seen with {self.case.names[0]} {seen}; --verify tries yours)"
        return f"{rule.reason} {rule.advice or ''}".rstrip()


class CodeNames(msgspec.Struct, frozen=True):
    """The names that the user's code and probe mention."""

    names: Set[str] = frozenset()
    is_whole: bool = False
    """The code itself was read, so a name that is missing is not used. A probe only adds names."""

    def uses(self, patterns: Iterable[str]) -> bool | None:
        """None where that is not known."""
        return _mentions(self.names, patterns) or (False if self.is_whole else None)


def active_cases(
    rules: Iterable[Rule], target: Target, code: CodeNames | None, requested: Set[str] = frozenset()
) -> list[ActiveCase]:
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
        if known is False:
            continue
        used = known or rule.assume_used
        binding = used and rule.effect != "advise"
        # A fault that one more package would cure is no reason to hold another back on a guess.
        is_wish = not used and rule.effect != "advise" and not rule.unless
        for case in rule.case:
            if case.python is not None and python not in SpecifierSet(case.python):
                continue
            if binding and rule.standing == "surveyed":
                cases += _surveyed_cases(rule, case, case.names[0] in unasked)
            else:
                cases.append(ActiveCase(rule, case, binding, is_wish=is_wish))
    return cases


def _surveyed_cases(rule: Rule, case: Case, is_only_the_images: bool) -> list[ActiveCase]:
    """A release that may have been mended, or a tool of the image, is not worth a refusal."""
    seen, (subject, *others) = _release_seen(rule), case.packages
    if is_only_the_images or not seen or rule.effect != "forbid" or subject.endswith(f"<={seen}"):
        return [ActiveCase(rule, case, True, is_soft=is_only_the_images)]
    comma = "," * (subject != case.names[0])
    run, guessed = (
        msgspec.structs.replace(case, packages=(f"{subject}{comma}{sign}{seen}", *others))
        for sign in ("<=", ">")
    )
    return [ActiveCase(rule, run, True), ActiveCase(rule, guessed, True, is_soft=True)]


def _release_seen(rule: Rule) -> str | None:
    """The newest release of the surveyed package that showed the fault."""
    name, bad = rule.case[0].names[0], rule.reproduce.bad if rule.reproduce else ()
    return next((pin.partition("==")[2] for pin in bad if pin.startswith(f"{name}==")), None)


def _mentions(names: Set[str], uses: Iterable[str]) -> bool:
    """A dotted use needs all its parts, since imports split them up. `*` is a wildcard."""
    return bool(names) and any(
        all(matching(names, part) if "*" in part else part in names for part in use.split("."))
        for use in uses
    )


def _fits_machine(rule: Rule, target: Target) -> bool:
    if rule.platforms and target.platform not in rule.platforms:
        return False
    below = rule.capability_below
    if below and not (target.gpu and find_gpu(target.gpu).capability < below):
        return False
    if isinstance(rule.gpu, tuple):
        return any(find_gpu(name).name == target.gpu for name in rule.gpu)
    return rule.gpu is None or rule.gpu == bool(target.gpu)
