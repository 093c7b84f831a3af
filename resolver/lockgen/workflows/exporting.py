"""Turning a lock directory into another tool's format."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import replace
from functools import partial

from packaging.version import Version

from lockgen.exports.dockerfile import dockerfile
from lockgen.exports.export import Choices, Export
from lockgen.exports.install_requires import install_requires
from lockgen.exports.kubernetes import kubernetes_job
from lockgen.exports.pylock import pylock
from lockgen.exports.sagemaker import sagemaker_job
from lockgen.exports.vertex import vertex_job
from lockgen.index.releases import located
from lockgen.lockfile.directory import edited_files, project_of, read_lock
from lockgen.lockfile.record import Lock, Pin
from lockgen.values.errors import BadInput, Refusal
from lockgen.values.releases import Artifact
from lockgen.values.text import listed
from lockgen.workflows.sources import Context, Sources

_FROM_THE_LOCK_ALONE: dict[str, Callable[[Lock, Choices], Export]] = {
    "install-requires": install_requires,
    "dockerfile": dockerfile,
    "vertex-job": vertex_job,
    "sagemaker-job": sagemaker_job,
    "k8s-job": kubernetes_job,
}
FORMATS = ("pylock", *_FROM_THE_LOCK_ALONE)
_LOOKUPS_AT_ONCE = 8


def export(format: str, choices: Choices, context: Context) -> Export:
    lock = read_lock(choices.lock_dir)
    if format == "pylock":
        with chdir(project_of(choices.lock_dir, lock)):
            files = _locate_all(lock, context)
        result = pylock(lock, choices, files)
    else:
        result = _FROM_THE_LOCK_ALONE[format](lock, choices)
    if edited := edited_files(choices.lock_dir, lock):
        note = f"lockgen.json, which exports follow, disagrees with {listed(edited)}: lock again"
        return replace(result, notes=(note, *result.notes))
    return result


def _locate_all(lock: Lock, context: Context) -> dict[str, list[Artifact]]:
    pins = {name: pin for name, pin in lock.pins.items() if pin.origin == "index"}
    locate = partial(_locate, Sources(lock.indexes, context))
    files = {}
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        for name, found in zip(pins, pool.map(locate, pins, pins.values()), strict=True):
            context.progress.status(f"looking up {name}")
            files[name] = found
    return files


def _locate(sources: Sources, name: str, pin: Pin) -> list[Artifact]:
    """A lock holds no addresses, so they are looked up, and held to its hashes."""
    if not (pin.files and pin.version):
        raise BadInput(f"{name} is locked with no hash, which pylock needs")
    pages = sources.finder.listing(name).versions.get(Version(pin.version), [])
    offered = [
        located(page.base_url, file)
        for page, spelling in pages
        for file in page.files(spelling)
        if file.filename in pin.files
    ]
    files = []
    for filename, digest in pin.files.items():
        namesakes = [file for file in offered if file.filename == filename]
        if not namesakes:
            raise Refusal(f"the index no longer offers {filename}", "lock again")
        same = next((file for file in namesakes if sources.reader.sha256(file) == digest), None)
        if same is None:
            raise Refusal(
                f"the index's {filename} no longer has the hash that was locked",
                "find out why it changed before you lock again",
            )
        files.append(same)
    return files
