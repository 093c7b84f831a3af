"""Files that two packages install with different contents."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from lockgen.lockfile.record import Lock
from lockgen.rules.findings import Finding
from lockgen.verify.library_names import file_name, is_core_cuda, is_shared_library
from lockgen.verify.link_fault import link_fault
from lockgen.verify.site_packages import SitePackages

# Namespace packages, scripts, and what wheels leave at the top level by mistake.
_HARMLESS = re.compile(
    r"(.*/)?__init__\.py|(setup|conftest|build\w*)\.py|(\.\.|benchmarks?|docs?|examples?|scripts|tests?)/.*"
)
_OPENCV = re.compile(r"opencv(-contrib)?-python(-headless)?")


def overwrites(lock: Lock, installed: SitePackages, *, here: bool) -> Iterator[Finding]:
    """One finding for each pair. `here` means that the environment is the job's own."""
    versions = installed.versions
    for pair, files in _contested_code(installed).items():
        first, second = sorted(pair, key=lambda name: (name not in lock.pins, name))
        one_release = versions[first] == versions[second]
        if first not in lock.pins or (one_release and all(map(_OPENCV.fullmatch, pair))):
            continue
        files.sort(key=lambda file: (not is_shared_library(file), file))
        of_cuda = any(is_core_cuda(file_name(file)) for file in files)
        pinned = all(name in lock.pins and lock.pins[name].origin != "image" for name in pair)
        if not pinned and not here:
            doubt = "the image's own builds may differ from those that stand in for them"
        elif of_cuda or (pinned and not one_release and is_shared_library(files[0])):
            doubt = None
        else:
            doubt = "the one that is installed last wins"
        yield link_fault(
            f"{first} {versions[first]} and {second} {versions[second]} overwrite each other",
            tuple(f"{file} differs between them" for file in files),
            doubt,
        )


def _contested_code(installed: SitePackages) -> dict[tuple[str, str], list[str]]:
    owners: dict[tuple[Path, str], dict[str, str]] = defaultdict(dict)
    for name in sorted(installed.versions):
        # A package in another folder of sys.path hides a file, and overwrites nothing.
        folder = installed.locate(name, "")
        for file, digest in installed.hashes(name).items():
            if digest and (file.endswith(".py") or is_shared_library(file)):
                owners[folder, file][name] = digest
    contested = defaultdict(list)
    for (_, file), digests in owners.items():
        for first, second in combinations(digests, 2):
            if digests[first] != digests[second] and not _HARMLESS.fullmatch(file):
                contested[first, second].append(file)
    return contested
