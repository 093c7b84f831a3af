"""The user's checkout, which the bot only ever reads."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lockgen.model.errors import BadInput, Inconclusive
from lockgen.system.git import git
from lockgen.system.scratch import scratch_folder

_LINK_ABOVE_BYTES = 20 * 2**20


def remote_url(root: Path) -> str:
    try:
        url = git("remote", "get-url", "origin", cwd=root)
    except Inconclusive as error:
        raise BadInput(
            "this folder is not a git checkout with an `origin`", "try --dry-run"
        ) from error
    return str((root / url).resolve()) if (root / url).exists() else url


def current_branch(root: Path) -> str:
    """The branch that is checked out, or the one that CI names for a detached HEAD."""
    in_ci = os.environ.get("CI_COMMIT_BRANCH") or os.environ.get("GITHUB_REF_NAME")
    if branch := git("branch", "--show-current", cwd=root) or in_ci:
        return branch
    raise BadInput("HEAD is on no branch", "name the pull requests' base with --base")


@contextmanager
def project_copy(project: Path, *, committed: bool) -> Iterator[Path]:
    """A copy with no `.git`, of HEAD or of the files as they are."""
    project = project.resolve()
    root = Path(git("rev-parse", "--show-toplevel", cwd=project)) if committed else project
    with scratch_folder() as scratch:
        mirror = scratch / "root"
        copy = mirror / root.relative_to(root.anchor)
        copy.mkdir(parents=True)
        if committed:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            git("read-tree", "HEAD", cwd=root, variables=index)
            git("checkout-index", "--all", f"--prefix={copy}/", cwd=root, variables=index)
        else:
            shutil.copytree(root, copy, True, _unwanted, _copy_or_link, dirs_exist_ok=True)
        # Inputs may lie outside the project, by relative paths.
        for original, stand_in in zip(root.parents, copy.parents, strict=False):
            for neighbour in original.glob("*"):
                if not (stand_in / neighbour.name).exists():
                    (stand_in / neighbour.name).symlink_to(neighbour)
        (copy / project.relative_to(root)).mkdir(parents=True, exist_ok=True)
        yield copy / project.relative_to(root)


def _unwanted(folder: str, names: list[str]) -> list[str]:
    def is_bulk(path: Path) -> bool:
        made_by_tools = (path / "pyvenv.cfg").exists() or (path / "CACHEDIR.TAG").exists()
        return (
            made_by_tools or path.name in (".git", ".tox") or path.name.startswith("lockgen-tmp-")
        )

    return [name for name in names if is_bulk(Path(folder, name))]


def _copy_or_link(source: str, destination: str) -> None:
    if os.path.isfile(source) and os.path.getsize(source) <= _LINK_ABOVE_BYTES:
        shutil.copy(source, destination)
    else:
        os.symlink(source, destination)
