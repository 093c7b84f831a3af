"""What a project's tests need, by its own lists and by their imports."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lockgen.api.own_imports import own_imports
from lockgen.api.project import Project
from lockgen.inputs.code_files import CodeFiles
from lockgen.inputs.discovery import expanded, lists_for_other_jobs
from lockgen.inputs.project_files import COPIES, listed_files
from lockgen.inputs.reading import read_inputs
from lockgen.inputs.settings import Settings
from lockgen.inputs.setup_script import literal_requirements
from lockgen.inputs.source_tree import folder_files, read_source_tree
from lockgen.inputs.specification import Specification
from lockgen.lockfile.record import Lock
from lockgen.model.errors import LockgenError
from lockgen.model.requirements import parse_requirement, without_marker
from lockgen.rules.modules import known_distribution
from lockgen.rules.standard_library import is_standard
from lockgen.system.context import Context
from lockgen.system.locations import relative
from lockgen.targets.interpreter import Interpreter

_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPERS = ("dev", "develop", "development", "ci")
_A_TEST = re.compile(r"(^|/)test[^/]*\.py$|_tests?\.py$")
_BESIDE_TESTS = re.compile(r"(^|/)(tests?/|conftest\.py$)")


def needs_of_tests(
    paths: Sequence[Path],
    wanted: Sequence[str],
    libraries: Mapping[str, str],
    root: Path,
    lock: Lock,
    context: Context,
) -> list[str]:
    """Requirements, for the tests under `paths`, or else for all.

    A list for tests is taken whole. A developer's list has linters and Sphinx too, so it gives only
    plugins, what the tests import, and its ranges for the `wanted` packages. `libraries` has the
    distribution behind each module that is made for tests.
    """
    lists = _Lists(root, lock, context)
    for_tests, others = lists.read(_FOR_TESTS), lists.read(_FOR_DEVELOPERS, every_extra=True)
    listed = {each.name for each in others}
    names = list(wanted)
    for module in _imports(paths, root, context):
        top = module.partition(".")[0]
        known = (name for key, name in libraries.items() if f"{module}.".startswith(f"{key}."))
        if name := next(known, None) or _unless_locked(known_distribution(module), lock):
            names.append(name)
        elif canonicalize_name(top) in listed:
            names.append(canonicalize_name(top))
    if "pytest" in wanted:
        names += sorted(name for name in listed if name.startswith("pytest-"))
    stated = [*for_tests, *(each for each in others if each.name in names)]
    # `tests_require` was seldom installed, so some list `unittest` there.
    stated = [each for each in stated if not is_standard(each.name)]
    return list(dict.fromkeys([*wanted, *map(without_marker, stated), *names]))


class _Lists:
    def __init__(self, root: Path, lock: Lock, context: Context) -> None:
        self._root, self._progress = root, context.progress
        self._interpreter = Interpreter(lock.target)
        self._inputs = lock.settings.inputs
        self._files = folder_files(root)
        self._declared = read_source_tree(self._files)
        self._locked = self._specification(Settings(inputs=self._inputs))

    def read(self, jobs: tuple[str, ...], *, every_extra: bool = False) -> list[Requirement]:
        """What the extras, groups and files with these names add to the lock's own inputs."""
        extras = [each for each in self._declared.extras if every_extra or each.lower() in jobs]
        files = lists_for_other_jobs(self._root, jobs)
        if "pyproject.toml" in {*self._files} - {*expanded(self._root, self._inputs)}:
            files.append("pyproject.toml")
        settings = Settings(inputs=(*self._inputs, *files), extras=tuple(extras), groups=jobs)
        spec = self._specification(settings)
        if _indexes(spec) != _indexes(self._locked):
            # On the lock's indexes, the same names could be a stranger's.
            self._progress.warn(
                f"the project's {jobs[0]} requirements name an index of their own, so they are not "
                "supplied; lock them with the rest"
            )
            return []
        found = [each.requirement for each in spec.requirements]
        if "setup.py" in self._files:
            argument = "extras_require" if every_extra else "tests_require"
            with suppress(SyntaxError, ValueError):
                texts = literal_requirements(self._files["setup.py"], argument)
                found += map(parse_requirement, texts)
        locked = {str(each.requirement) for each in self._locked.requirements}
        own = canonicalize_name(self._declared.name or "")
        return [
            each
            for each in found
            if self._interpreter.applies(each) and each.name != own and str(each) not in locked
        ]

    def _specification(self, settings: Settings) -> Specification:
        """A line that cannot be read is left out, since the tests may well do without it."""
        with suppress(LockgenError):
            return read_inputs(self._root, settings, self._interpreter)
        return Specification(self._root)


def _indexes(spec: Specification) -> set[str | None]:
    further = (*spec.priority_index_urls, *spec.extra_index_urls, *spec.find_links)
    return {spec.index_url, *further, *spec.package_indexes}


def _imports(paths: Sequence[Path], root: Path, context: Context) -> Iterator[str]:
    files = [each for each in listed_files(root, ["*.py"]) if not COPIES.search(each)]
    named = tuple(f"{relative(path, root)}/".removeprefix("./") for path in paths) or ("",)
    tests = [each for each in files if _A_TEST.search(each) and f"{each}/".startswith(named)]
    folders = {os.path.dirname(each) for each in tests}
    tests += [
        each
        for each in files
        if _BESIDE_TESTS.search(each) and not _A_TEST.search(each)
        if any(Path(folder).is_relative_to(os.path.dirname(each)) for folder in folders)
    ]
    code = Project(root, CodeFiles(tests, sorted({*files} - {*tests})), {}, context.cache)
    for each in own_imports(code, everywhere=True):
        if not is_standard(each.module):
            yield f"{each.module}.{each.name}"


def _unless_locked(name: str | None, lock: Lock) -> str | None:
    """Another edition may have the module, as tensorflow-cpu and opencv-python do."""
    family = (name or "").removeprefix("python-").partition("-")[0]
    is_a_family = family not in ("scikit", "torch")
    return None if is_a_family and any(e.startswith(f"{family}-") for e in lock.pins) else name
