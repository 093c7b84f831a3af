"""Which files are the project's own code."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lockgen.inputs.probe import probe_scripts
from lockgen.inputs.settings import Settings
from lockgen.model.errors import BadInput, Inconclusive, Place
from lockgen.system.git import git
from lockgen.system.locations import relative

_CODE = (".py", ".ipynb")
# A folder that holds one of these is an environment, a lock, a rule or a cache.
_NOT_THE_PROJECTS = ("pyvenv.cfg", "conda-meta", "lockgen.json", "rule.toml", "CACHEDIR.TAG")
_NEVER_IMPORTED = re.compile(r"\..*|node_modules|(site|dist)-packages|__pypackages__|__pycache__")
_COPIES = re.compile(
    r"(?i)(^|/)(_?vendor(ed)?|third[-_]?party|3rd[-_]?party|_?extern(als?)?|build/lib[^/]*)/"
)
# Tools run these in environments of their own.
_FOR_TOOLS = re.compile(r"(^|/)(setup|noxfile|versioneer|ez_setup|(docs?|source)/conf)\.py$")
_LISTS = ("pyproject.toml", "setup.py", "requirements.txt", "requirements.in", "environment.yml")


class CodeFiles(NamedTuple):
    """Paths from the project's folder."""

    roots: Sequence[str] = ()
    """All of their code counts."""
    others: Sequence[str] = ()
    """These count only as far as the roots import and call them."""
    probes: Sequence[str] = ()
    """Roots too, though they do not show all that the project does."""


def find_code(root: Path, settings: Settings) -> CodeFiles:
    named = probe_scripts(settings.probe, root) if settings.probe else ()
    probes = [relative(root / each, root) for each in named if each.endswith(_CODE)]
    if settings.no_code:
        return CodeFiles(probes=probes)
    listed = _listed(root)
    scripts = [each for each in settings.inputs if each.endswith(_CODE) and "setup.py" not in each]
    if settings.code:
        roots = [file for path in settings.code for file in _named(root, path)]
    elif scripts and len(scripts) == len(settings.inputs):
        roots = [relative(root / each, root) for each in scripts]
    else:
        elsewhere = _other_projects(root, listed, settings.inputs)
        roots = [
            path
            for path in listed
            if not (path.startswith(elsewhere) or _COPIES.search(path) or _FOR_TOOLS.search(path))
        ]
    if not settings.code and {*roots} <= {*probes}:
        roots = []
    return CodeFiles(sorted({*roots}), sorted({*listed} - {*roots, *probes}), probes)


def files_under(path: Path) -> list[Path]:
    """The file itself, or the code in a folder."""
    return [path / each for each in _listed(path)] if path.is_dir() else [path]


def _named(root: Path, path: str) -> list[str]:
    if not (root / path).exists():
        raise BadInput("No such file or directory", place=Place(path))
    # Whoever names an ignored folder wants it read.
    files = files_under(root / path) or [root / path / each for each in _walked(root / path)]
    if not files:
        raise BadInput("holds no .py or .ipynb file", place=Place(path))
    return [relative(file, root) for file in files]


def _listed(folder: Path) -> list[str]:
    """As git would list them, whether or not they have been added."""
    paths: list[str] | None = None
    if any((each / ".git").exists() for each in (folder.absolute(), *folder.absolute().parents)):
        with suppress(Inconclusive):
            chosen = ("--cached", "--others", "--exclude-standard", "--", "*.py", "*.ipynb")
            # A repository's own settings could name a program for git to run.
            listing = git("-c", "core.fsmonitor=", "ls-files", "-z", *chosen, cwd=folder)
            paths = list(filter(None, listing.split("\0")))
    # A project may lie in a folder that an unrelated repository around it ignores.
    if paths is None or not (paths or (folder / ".git").exists()):
        return sorted(_walked(folder))
    parents = {
        str(parent) for each in _folders(paths) for parent in PurePosixPath(each, "_").parents
    }
    foreign = tuple(f"{each}/" for each in parents - {"."} if _is_foreign(folder / each))
    kept = (path for path in set(paths) if not path.startswith(foreign))
    return sorted(path for path in kept if os.path.isfile(os.path.join(folder, path)))


def _walked(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not _is_foreign(Path(parent, name))]
        start = relative(Path(parent), folder)
        for name in files:
            if name.endswith(_CODE) and os.path.isfile(os.path.join(parent, name)):
                yield f"{start}/{name}".removeprefix("./")


def _is_foreign(folder: Path) -> bool:
    marks = (os.path.join(folder, name) for name in _NOT_THE_PROJECTS)
    return bool(_NEVER_IMPORTED.fullmatch(folder.name)) or any(map(os.path.exists, marks))


def _folders(paths: Sequence[str]) -> set[str]:
    return {path.rpartition("/")[0] for path in paths}


def _other_projects(root: Path, paths: Sequence[str], inputs: Sequence[str]) -> tuple[str, ...]:
    """The folders that list dependencies of their own, and so are not written for this lock."""
    own = [relative(root / each, root) for each in inputs]
    folders = {str(p) for each in _folders(paths) for p in PurePosixPath(each, "_").parents} - {"."}
    return tuple(
        f"{each}/"
        for each in folders
        if not re.search(r"(^|/)(tests?|src)$", each)
        and not any(f"{path}/".startswith(f"{each}/") for path in own)
        and any(os.path.isfile(os.path.join(root, each, name)) for name in _LISTS)
        and not os.path.isfile(os.path.join(root, each, "__init__.py"))
    )
