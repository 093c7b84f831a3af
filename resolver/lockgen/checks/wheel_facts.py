"""The inspectors' findings about a release, read when first asked for and then cached.

Most inspectors are imported only when they must read, since a warm lock has every answer already.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeVar

from packaging.requirements import Requirement
from packaging.version import Version

from lockgen.index.metadata_reader import MetadataReader
from lockgen.index.transport import NOT_IN_THE_CACHE
from lockgen.index.zips import Malformed, TooExpansive
from lockgen.inspectors.archive import Archive
from lockgen.inspectors.libraries import Depth, inspect_library
from lockgen.model.errors import FetchError
from lockgen.model.generated_code import GeneratedFile, ImportedClash
from lockgen.model.releases import Release
from lockgen.model.wheel_facts import Contents, CudaBuild, Library, Stack
from lockgen.system.context import Context
from lockgen.system.once import Once
from lockgen.system.workers import Workers

T = TypeVar("T")
# Part of the cache's keys. Raise it when the same Python source would be read differently.
_READING = 2
_MOST_BYTES_IN_ONE_PIECE = 32 * 2**20
TOO_MUCH_CODE = "a wheel has more code than is read"


class Unreadable(Exception):
    """The wheel could not be inspected, which is a gap to state and no fault of the release."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class WheelFacts:
    def __init__(self, reader: MetadataReader, workers: Workers, context: Context) -> None:
        self._reader = reader
        self._workers = workers
        self._context = context
        self.cuda_builds: Once[Release, CudaBuild | None] = Once()
        self.extras: Once[Hashable, dict[str, dict[str, Requirement]]] = Once()

    def ahead(self, read: Callable[[], object]) -> None:
        """Reads in the background what will probably be asked for."""
        self._workers.submit(read)

    def contents(self, release: Release) -> Contents:
        def inspect(archive: Archive) -> Contents:
            from lockgen.inspectors.contents import inspect_contents

            return inspect_contents(archive)

        return self._read(release, "contents", Contents, inspect)

    def library(self, release: Release, path: str, depth: Depth) -> Library:
        inspect = partial(inspect_library, path=path, depth=depth)
        return self._read(release, f"{path} {depth}", Library, inspect)

    def numpy_abi(self, release: Release) -> str:
        def inspect(archive: Archive) -> str:
            from lockgen.inspectors.numpy_abi import inspect_numpy_abi

            return inspect_numpy_abi(archive)

        return self._read(release, "numpy", str, inspect)

    def stack(self, release: Release) -> Stack:
        def inspect(archive: Archive) -> Stack:
            from lockgen.inspectors.executable_stack import inspect_stack

            return inspect_stack(archive)

        return self._read(release, "stack", Stack, inspect)

    def import_names(self, release: Release) -> list[str]:
        def inspect(archive: Archive) -> list[str]:
            from lockgen.inspectors.optional_imports import inspect_import_names

            return inspect_import_names(archive)

        return self._read(release, f"import names {_READING}", list[str], inspect)

    def ever_imports(self, release: Release, modules: Sequence[str]) -> bool:
        def inspect(archive: Archive) -> bool:
            from lockgen.inspectors.optional_imports import inspect_optional_import

            return inspect_optional_import(archive, modules)

        what = f"ever imports {_READING} {' '.join(modules)}"
        is_small = 0 < (release.files[0].size or 0) <= _MOST_BYTES_IN_ONE_PIECE
        return self._read(release, what, bool, inspect, whole=is_small)

    def code_files(self, release: Release) -> dict[str, int]:
        def inspect(archive: Archive) -> dict[str, int]:
            from lockgen.inspectors.contents import inspect_code_files

            return inspect_code_files(archive)

        return self._read(release, "files", dict[str, int], inspect)

    def generated_samples(self, release: Release) -> list[list[GeneratedFile]]:
        def inspect(archive: Archive) -> list[list[GeneratedFile]]:
            from lockgen.inspectors.protobuf import inspect_generated_samples

            return inspect_generated_samples(archive)

        return self._read(release, "protobuf samples", list[list[GeneratedFile]], inspect)

    def imported_clash(self, release: Release, runtime: Version) -> ImportedClash:
        def inspect(archive: Archive) -> ImportedClash:
            from lockgen.inspectors.protobuf import inspect_imported_clash

            return inspect_imported_clash(archive, runtime)

        is_small = 0 < (release.files[0].size or 0) <= _MOST_BYTES_IN_ONE_PIECE
        return self._read(release, f"protobuf {runtime}", ImportedClash, inspect, whole=is_small)

    def _read(
        self,
        release: Release,
        what: str,
        shape: type[T],
        inspect: Callable[[Archive], T],
        *,
        whole: bool = False,
    ) -> T:
        self._context.progress.status(f"inspecting {release}")
        try:
            return self._reader.inspected(release.files[0], what, shape, inspect, whole=whole)
        except (Malformed, TooExpansive, RecursionError) as error:
            raise Unreadable(f"the wheel of {release} cannot be read ({error})") from error
        except FetchError as error:
            if self._context.offline:
                raise Unreadable(NOT_IN_THE_CACHE) from error
            raise


def has_native_wheel(release: Release) -> bool:
    return (
        bool(release.files)
        and release.files[0].is_wheel
        and not release.files[0].filename.endswith("-any.whl")
    )
