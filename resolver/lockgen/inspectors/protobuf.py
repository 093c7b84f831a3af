"""The generated protobuf code in a wheel, and whether the wheel imports it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from packaging.version import Version

from lockgen.inspectors.archive import Archive, Member
from lockgen.model.generated_code import GeneratedFile, ImportedClash, clash_among, runtime_need

_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(tests?|testing|test_?data|docs?|examples?|benchmarks?)/"
    r"|(^|/)(test_\w+|\w+_test|conftest)\.py$"
)
_GENERATED = re.compile(r"_pb2(_grpc)?\.py$")
# At the margin, so neither guarded nor inside a function.
_IMPORT = re.compile(r"^(?:from|import) (?:\\\r?\n|[^\n(#])*(?:\([^)]*\))?", re.M)
_FOLDERS_SAMPLED = 3
_NAMESAKES_SAMPLED = 6
_MOST_MODULES = 500
_MOST_PACKED_BYTES = 2**16


def inspect_generated_samples(archive: Archive) -> list[list[GeneratedFile]]:
    """One file from each of the largest folders of generated code, with its namesakes."""
    by_name = _generated(archive)
    folders = defaultdict(list)
    for name, members in by_name.items():
        for member in members:
            folders[member.path.rpartition("/")[0]].append((member.size, name))
    largest = sorted(folders.values(), key=len, reverse=True)[:_FOLDERS_SAMPLED]
    # The smallest file of a folder is often a shim that shows nothing.
    names = dict.fromkeys(sorted(files)[len(files) // 2][1] for files in largest)
    return [_judged(archive, by_name[name][:_NAMESAKES_SAMPLED]) for name in names]


def inspect_imported_clash(archive: Archive, runtime: Version) -> ImportedClash:
    """A generated file that the runtime cannot load, and that is there to be imported."""
    by_name = _generated(archive)
    written = [m for m in _modules(archive) if not _GENERATED.search(m.path)]
    # A wheel that is mostly generated code leaves the importing to its users.
    is_for_others = len(by_name) >= sum(not m.path.endswith("__init__.py") for m in written)
    written.sort(key=lambda member: (member.path.count("/"), member.path))
    for name in list(by_name) if is_for_others else _imported(archive, written[:_MOST_MODULES]):
        if clash := clash_among(_judged(archive, by_name.pop(name, [])), runtime):
            return ImportedClash(clash)
    return ImportedClash(None, is_for_others or not by_name or len(written) <= _MOST_MODULES)


def _modules(archive: Archive) -> list[Member]:
    return [
        member
        for path, member in archive.members().items()
        if path.endswith(".py") and member.size and not _NOT_THE_PRODUCT.search(path)
    ]


def _generated(archive: Archive) -> dict[str, list[Member]]:
    """By the module's own name. Empty for a wheel that brings its own runtime."""
    by_name: dict[str, list[Member]] = {}
    if not any(path.endswith("google/protobuf/descriptor.py") for path in archive.members()):
        for member in sorted(m for m in _modules(archive) if m.path.endswith("_pb2.py")):
            name = member.path.rpartition("/")[2].removesuffix(".py")
            by_name.setdefault(name, []).append(member)
    return by_name


def _imported(archive: Archive, modules: Iterable[Member]) -> Iterator[str]:
    for module in modules:
        for statement in _IMPORT.findall(_start(archive, module)):
            yield from re.findall(r"\b\w+_pb2(?=(?:_grpc)?\b)", statement)


def _judged(archive: Archive, members: Iterable[Member]) -> list[GeneratedFile]:
    return [GeneratedFile(each.path, runtime_need(_start(archive, each))) for each in members]


def _start(archive: Archive, member: Member) -> str:
    return b"".join(archive.stream(member.path, _MOST_PACKED_BYTES)).decode(errors="replace")
