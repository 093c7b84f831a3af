"""An import that nothing locked provides, most often because the module once came anyway.

A module's name could belong to anybody on an index. So a package is added for it only on the word
of `knowledge/modules.toml`, of the project's setup.py, or of a release that once depended on it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from lockgen.api.environment import NotRead
from lockgen.api.report import Site, Unprovided
from lockgen.checks.check import only, wheel_finding
from lockgen.checks.packages import has_an_edition
from lockgen.checks.pinned import Pinned
from lockgen.model.errors import FetchError
from lockgen.model.releases import Release
from lockgen.model.text import listed, some_of
from lockgen.rules.findings import Finding, Gap, Outcome, Strength, note
from lockgen.rules.modules import known_distribution, once_came_anyway
from lockgen.rules.rule import DERIVED, Case


def unprovided_findings(pinned: Pinned, imports: Sequence[Unprovided]) -> Iterator[Outcome]:
    has_image = pinned.target.may_hold_more
    installed = {*pinned.pins, *pinned.request.image}
    by_user: defaultdict[str, dict[str, Unprovided]] = defaultdict(dict)
    for each in sorted(imports, key=lambda each: (each.doubt, not each.is_on_import)):
        is_there = known_distribution(each.module) in installed
        is_there = is_there or has_image or has_an_edition(each.module, installed)
        if not is_there and (not each.doubt or _is_needed_anyway(each)):
            by_user[each.site.package].setdefault(each.module, each)
    for user, wanted in sorted(by_user.items()):
        unknown = sorted(module for module in wanted if not known_distribution(module))
        providers = {module: known_distribution(module) for module in wanted}
        former, unread = _former_dependencies(pinned, user, unknown) if unknown else ({}, {})
        providers |= former
        for name, cause in unread.items():
            yield Gap("imports", (name,), "the former dependencies of {}", cause)
        if user:
            yield from _of_a_package(pinned, wanted, providers)
        else:
            yield from _of_the_project(pinned, wanted, providers)


def _is_needed_anyway(each: Unprovided) -> bool:
    """Nobody makes optional what every environment used to have."""
    return once_came_anyway(each.module) and (each.doubt <= 1 or not each.site.package)


def import_strength(pinned: Pinned, site: Site) -> Strength:
    """An import that the program is sure to make must not fail. Anything else may never run."""
    is_asked_for = not (site.root or pinned.resources.apis.project.code.roots)
    return "refuse" if (is_asked_for or ":" in site.root) and not site.function else "steer"


def _of_a_package(
    pinned: Pinned, wanted: dict[str, Unprovided], providers: dict[str, str | None]
) -> Iterator[Finding]:
    if known := {module: name for module, name in sorted(providers.items()) if name}:
        first = min(map(wanted.__getitem__, known), key=lambda each: each.doubt)
        release = pinned.pins[first.site.package]
        strength = "steer" if first.doubt else import_strength(pinned, first.site)
        case = Case(only(release).packages, tuple(sorted({*known.values()})))
        reason = f"{release} imports {listed(known)}, which it does not declare."
        symptom = "\n".join(map(_error, known))
        yield wheel_finding("imports", release, case, reason, strength=strength, symptom=symptom)
    left = [each for module, each in sorted(wanted.items()) if module not in known]
    sure = [each for each in left if not (each.doubt or each.site.function)]
    # A source release may import what its build compiles.
    if sure and not (release := pinned.pins[sure[0].site.package]).needs_build:
        modules = some_of([each.module for each in sure])
        text = f"{release} imports {modules}, which no locked package provides"
        yield note("imports", text, release.name)


def _of_the_project(
    pinned: Pinned, wanted: dict[str, Unprovided], providers: dict[str, str | None]
) -> Iterator[Finding]:
    # A case is about some package, so this one takes any that is sure to be locked.
    requested = sorted(pinned.requested & pinned.pins.keys())[:1]
    left, optional = [], defaultdict[str, list[str]](list)
    for module, each in sorted(wanted.items()):
        place = pinned.resources.apis.project.place(each.site.module, each.site.line)
        name = providers[module]
        flag = pinned.resources.optional.get(name or "")
        if flag and not (each.is_on_import or once_came_anyway(module)):
            optional[flag].append(f"{module} ({place})")
        elif name and requested:
            verb = f"calls {each.through}, and so needs" if each.through else "imports"
            yield Finding(
                "imports",
                f"{place} {verb} {module}, which your requirements leave out.",
                Case(tuple(requested), (name,)),
                "steer",
                id=f"{DERIVED}imports-code-{name}",
                source=f"read from {place}",
                symptom=_error(module),
            )
        else:
            left.append(f"{module} ({place})")
    for flag, modules in optional.items():
        yield note("imports", f"your code imports {some_of(modules)}, which `{flag}` would lock")
    if left:
        yield note(
            "imports", f"your code imports {some_of(left)}, which no locked package provides"
        )


def _error(module: str) -> str:
    return f"ModuleNotFoundError: No module named '{module}'"


def _former_dependencies(
    pinned: Pinned, user: str, modules: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The package that has each module, among those that older releases of the pins needed."""
    roots = [user] if user else sorted(pinned.requested & pinned.pins.keys())
    named = [] if user else sorted(pinned.resources.conditional - pinned.pins.keys())
    question = "former on any Python", roots, named, modules, pinned.resources.settings.as_of
    search = partial(_search, pinned, roots, named, modules)
    return pinned.resources.apis.remembered(question, pinned.readable, dict[str, str], search)


def _search(
    pinned: Pinned, roots: list[str], named: list[str], modules: list[str]
) -> dict[str, str]:
    apis, provider = pinned.resources.apis, pinned.provider
    needed = (each.name for name in roots for each in pinned.dependencies(pinned.pins[name]))
    parents = [
        pinned.pins[name] for name in dict.fromkeys([*roots, *needed]) if name in pinned.pins
    ]
    samples = [release for pin in parents for release in _earlier_releases(pinned, pin)]
    for release in samples:
        pinned.facts.ahead(partial(provider.any_python.requirements, release))
    found: dict[str, str] = {}
    try:
        declared = (each for one in samples for each in provider.any_python.requirements(one))
        names = {each.name: 0 for each in declared if pinned.request.interpreter.applies(each)}
        former = [*named, *(name for name in names if name not in pinned.pins)]
        for name in former:
            pinned.facts.ahead(partial(provider.versions, name))
        newest = (next(pinned.wheels(name, provider.versions(name)), None) for name in former)
        offered = [apis.distribution(each) for each in newest if each]
        for distribution in offered:
            distribution.files.list_ahead()
        for distribution in offered:
            for module in modules:
                if (own := distribution.modules.get(module)) and (own.source or own.binary):
                    found.setdefault(module, distribution.name)
    except (FetchError, NotRead):
        if not apis.give_up_offline(roots):
            raise
    return found


def _earlier_releases(pinned: Pinned, pin: Release) -> list[Release]:
    """Those that are 1, 2, 4, 8 and so on series before the pin, and the oldest."""
    if pin.origin != "index":
        return []
    older = [
        v for v in pinned.provider.versions(pin.name) if v < pin.version and not v.is_prerelease
    ]
    series = list({version.release[:2]: version for version in reversed(older)}.values())[::-1]
    usable = list(pinned.provider.any_python.wheels(pin.name, series))
    steps = (2**power - 1 for power in range(len(usable).bit_length()))
    return list(dict.fromkeys([*(usable[step] for step in steps), *usable[-1:]]))
