"""Fetching from a git repository: only its build files, or a whole checkout."""

import re
from collections.abc import Callable
from pathlib import Path

from lockgen.index.zips import MAX_MEMBER_BYTES
from lockgen.inputs.source_tree import is_build_file, referenced_files
from lockgen.model.errors import BadInput, Inconclusive
from lockgen.model.secrets import redacted, without_credentials
from lockgen.system.documents import read_text
from lockgen.system.git import git
from lockgen.system.scratch import scratch_folder

_GIT_SECONDS = 300


def split_reference(url: str) -> tuple[str, str | None]:
    """The `@` in the path names a branch or commit. One before the host names a user."""
    found = re.fullmatch(r"(.*?://[^/]*/.*)@([^@]+)", url)
    return (found[1], found[2]) if found else (url, None)


def fetch_build_files(
    repository: str, reference: str, subdirectory: str
) -> tuple[str, dict[str, str]]:
    with scratch_folder() as folder:
        run = _runner(folder, repository, reference)
        commit = _fetch(run, reference, "--depth=1", "--no-tags")
        tree = f"{commit}:{subdirectory.strip('/')}"

        def read(wanted: Callable[[str], bool], *paths: str) -> dict[str, str]:
            listing = run("ls-tree", "--long", tree, "--", *paths).splitlines()
            return {
                name: run("cat-file", "blob", blob)
                for _, kind, blob, size, name in (entry.split(maxsplit=4) for entry in listing)
                if kind == "blob" and wanted(name) and int(size) <= MAX_MEMBER_BYTES
            }

        files = read(is_build_file)
        if referenced := referenced_files(files):
            files |= read(referenced.__contains__, *referenced)
    return commit, files


def check_out(repository: str, commit: str, folder: Path) -> None:
    """With submodules, and with the tags that a build may take its version from."""
    folder.mkdir(parents=True)
    run = _runner(folder, repository, commit)
    run("checkout", "--quiet", _fetch(run, commit, "--tags"))
    if (folder / ".gitmodules").exists():
        run("submodule", "update", "--quiet", "--init", "--recursive")
    # These hold addresses, where a token may be, and a stranger's build will see this folder.
    for notes in ("FETCH_HEAD", "config", "HEAD"):
        for path in (folder / ".git").rglob(notes):
            if path.is_file():
                path.write_text(redacted(read_text(path)), encoding="utf-8")


def _runner(folder: Path, repository: str, reference: str) -> Callable[..., str]:
    """Runs git in a new repository, whose origin is `repository`."""
    if reference.startswith("-") or not re.match(r"(https?|ssh|git|file)://", repository):
        raise BadInput(f"{without_credentials(repository)}@{reference} is not a git address")
    # By environment, since the address can hold a password. A hook's GIT_DIR is the user's own.
    settings = {"GIT_DIR": str(folder / ".git"), "GIT_INDEX_FILE": str(folder / ".git/index")}
    settings |= {"GIT_WORK_TREE": str(folder), "GIT_CONFIG_COUNT": "1"}
    settings |= {"GIT_CONFIG_KEY_0": "remote.origin.url", "GIT_CONFIG_VALUE_0": repository}

    def run(*arguments: str) -> str:
        return git(*arguments, cwd=folder, variables=settings, seconds=_GIT_SECONDS)

    run("init", "--quiet", "--template=")
    return run


def _fetch(run: Callable[..., str], reference: str, *options: str) -> str:
    try:
        run("fetch", "--quiet", *options, "origin", reference)
        return run("rev-parse", "FETCH_HEAD^{commit}")
    except Inconclusive:
        if not re.fullmatch(r"[0-9a-f]{7,40}", reference):
            raise
    # An abbreviated commit can be found only in the whole history.
    run("fetch", "--quiet", "--tags", "origin", "+refs/heads/*:refs/remotes/origin/*")
    return run("rev-parse", f"{reference}^{{commit}}")
