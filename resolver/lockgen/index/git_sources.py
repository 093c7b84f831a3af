"""Reading the build files of a git repository without checking it out."""

import re
from collections.abc import Callable
from tempfile import TemporaryDirectory

from lockgen.index.zips import MAX_MEMBER_BYTES
from lockgen.inputs.source_tree import is_build_file, referenced_files
from lockgen.model.errors import BadInput, Inconclusive
from lockgen.model.secrets import without_credentials
from lockgen.system.git import git

_GIT_SECONDS = 300


def split_reference(url: str) -> tuple[str, str | None]:
    """The `@` in the path names a branch or commit. One before the host names a user."""
    found = re.fullmatch(r"(.*?://[^/]*/.*)@([^@]+)", url)
    return (found[1], found[2]) if found else (url, None)


def fetch_build_files(
    repository: str, reference: str, subdirectory: str
) -> tuple[str, dict[str, str]]:
    if reference.startswith("-") or not re.match(r"(https?|ssh|git|file)://", repository):
        raise BadInput(f"{without_credentials(repository)}@{reference} is not a git address")
    with TemporaryDirectory(prefix="lockgen-git-") as folder:
        # By environment, since the address can hold a password.
        settings = {
            "GIT_DIR": folder,
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "remote.origin.url",
        }
        settings["GIT_CONFIG_VALUE_0"] = repository

        def run(*arguments: str) -> str:
            return git(*arguments, variables=settings, seconds=_GIT_SECONDS)

        run("init", "--quiet", "--bare", "--template=")
        try:
            run("fetch", "--quiet", "--depth=1", "--no-tags", "origin", reference)
            commit = run("rev-parse", "FETCH_HEAD^{commit}")
        except Inconclusive:
            if not re.fullmatch(r"[0-9a-f]{7,40}", reference):
                raise
            # An abbreviated commit can be found only in the whole history.
            run(
                "fetch",
                "--quiet",
                "origin",
                "+refs/heads/*:refs/heads/*",
                "+refs/tags/*:refs/tags/*",
            )
            commit = run("rev-parse", f"{reference}^{{commit}}")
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
