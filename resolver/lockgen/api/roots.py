"""Starting from the project's code, or else from each package's import and exercise."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from lockgen.api.environment import Environment, NotRead
from lockgen.api.lookup import Lookup, in_context
from lockgen.api.new_syntax import HAS_ALL_SYNTAX
from lockgen.api.old_pins import judge_every_function, stray_calls
from lockgen.api.own_code import OwnCode, frames
from lockgen.api.project import Project, is_beside_the_program
from lockgen.api.reach import Walk
from lockgen.api.report import Fault, Report, Site, Unprovided
from lockgen.api.strays import own_strays
from lockgen.api.summary import (
    CALL,
    EXERCISES,
    OWN,
    Use,
    module_path,
)

# An `__init__.py` does not make a library of these.
_OF_SCRIPTS = ("", OWN, f"{OWN}.src", f"{OWN}.scripts")


def examine(
    environment: Environment,
    requested: Sequence[str],
    exercised: Sequence[str],
    held: Sequence[str],
    announce: Callable[[str], None],
) -> Report:
    """Of the requested packages, `exercised` have an exercise, and the user keeps `held` old."""
    walk = Walk(environment, announce)
    code = OwnCode(walk, announce)
    for name in environment.project.roots:
        code.read(name)
    code.follow_methods()
    walk.run()
    # What another package does with an old pin often cannot be followed, so its exercise counts.
    direct = {package for each in code.imports.values() for package in each}
    imported = {each.name for each in walk.entered}.difference(held) | direct
    # Before the exercises, since a plain import is surer to be made than theirs.
    for distribution in filter(None, map(environment.distribution, requested)):
        if distribution.main:
            walk.enter_module(distribution.main, 0, "")
    walk.run()
    for name in (each for each in requested if each not in imported):
        if name in exercised:
            exercise = OwnCode(walk, announce, root=name)
            exercise.read(EXERCISES + name)
            exercise.follow_methods()
        # What the code does not import may be there to be run as a command.
        with suppress(NotRead):
            own = environment.distribution(name)
            if own and (command := own.modules.get(own.commands.get(name, ""))):
                walk.enter_module(command, 0, name)
    walk.run()
    for name in held:
        is_unknown = name in exercised and name not in imported
        functions = judge_every_function(walk, name) if is_unknown else walk.functions_of(name)
        walk.faults += stray_calls(walk.lookup, functions)

    def is_reported(site: Site) -> bool:
        return not site.module.startswith(EXERCISES)

    patched = walk.patched | code.patches
    faults = [each for each in walk.faults if is_reported(each.site)]
    faults = [each for each in faults if not _is_patched(each, patched, code.read_names)]
    unprovided = _weighed(
        [each for each in walk.unprovided if is_reported(each.site)], code, environment.project
    )
    too_old = [e for e in _in_other_packages(walk) if not _is_patched(e, walk.patched, set())]
    faults = list(dict.fromkeys([*faults, *too_old, *own_strays(walk.lookup, code)]))
    return Report(faults, list(dict.fromkeys(unprovided)), environment.unread, code.unparsed)


def _in_other_packages(walk: Walk) -> list[Fault]:
    """What an old Python lacks for importing those that were not seen to be imported.

    A registry or a plug-in often leads to them, and one that cannot be imported serves nobody.
    """
    environment, known = walk.lookup.environment, len(walk.faults)
    if environment.python.minor >= HAS_ALL_SYNTAX:
        return []
    for each in filter(None, environment.packages.values()):
        each.files.list_ahead()
    for each in filter(None, map(environment.distribution, environment.packages)):
        if each.main:
            walk.enter_module(each.main, 0, each.name)
    walk.run()
    return [each for each in walk.faults[known:] if each.lack.needs_a_later_python]


def own_faults(environment: Environment, announce: Callable[[str], None]) -> list[Fault]:
    """Those in the project's code itself, which takes no following of calls."""
    walk = Walk(environment, announce, follows=False)
    code = OwnCode(walk, announce)
    for name in environment.project.roots:
        code.read(name)
    faults = [each for each in walk.faults if not _is_patched(each, code.patches, code.read_names)]
    return list(dict.fromkeys([*faults, *own_strays(walk.lookup, code)]))


def own_uses(lookup: Lookup) -> Iterator[Use]:
    """The distinct uses in the project's code, without following any."""
    found: dict[Use, None] = {}
    for name in lookup.environment.project.roots:
        module = lookup.environment.module(name)
        if module and (summary := lookup.summary_of(module)):
            for frame, uses in frames(lookup, module, summary):
                paths = (in_context(use.path, frame.receiver) for use in uses)
                pairs = zip(paths, uses, strict=True)
                found |= dict.fromkeys(Use(path, use.kind, 0, use.call) for path, use in pairs)
    return iter(found)


def _weighed(imports: list[Unprovided], code: OwnCode, project: Project) -> Iterator[Unprovided]:
    """Puts in doubt those of the project's own that it may well do without.

    A package's users import more of it than it does itself, and its tests and examples show what.
    """
    modules = project.distribution.modules
    parents = {name: name.rpartition(".")[0] for name in project.roots}
    outermost = {n for n, p in parents.items() if p in _OF_SCRIPTS or not modules[p].source}
    program = {name for name in outermost if not is_beside_the_program(name)}
    scripts = {name for name in program if not modules[name].is_package}
    on_import = code.imported_from(program - scripts)
    users = (n for n in parents if n.endswith(".__main__") or is_beside_the_program(n))
    used = code.imported_from([*program, *users, *code.runnable])
    for each in imports:
        name = each.site.module
        is_needed = name in used and (name in scripts or not each.site.function)
        if is_beside_the_program(name):
            is_needed = is_needed and name in on_import
        if each.site.package:
            yield each
        else:
            is_on_import = name in on_import and not each.through
            yield replace(each, doubt=each.doubt or int(not is_needed), is_on_import=is_on_import)


def _is_patched(fault: Fault, patched: set[str], read: set[str]) -> bool:
    """Code often puts back what a release has dropped, as in `np.float = float`."""
    if fault.lack.kind == "setting":
        return fault.lack.subject.rpartition(".")[2] in read  # the project's own attribute
    if fault.lack.kind in ("stray", "override", "syntax"):
        return False
    if module_path(fault.lack.subject) in patched:
        return True
    owner, _, name = fault.lack.subject.rpartition(".")
    ends = (
        f"{owner.rpartition('.')[2]}{mark}.{last}" for mark in (":", "") for last in (name, "*")
    )
    written = fault.written.partition(f".{name}")[0].removesuffix(f".{CALL}")
    suffixes = (*ends, f"{fault.written.partition(f'.{name}')[0]}.{name}", f"{written}.{name}")
    return any(each.endswith(suffixes) for each in patched)
