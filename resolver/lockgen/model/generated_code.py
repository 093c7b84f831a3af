"""Which protobuf runtimes can load a generated `_pb2.py` file, as its own text shows."""

import re

import msgspec
from packaging.version import Version

# Only statements at the margin count: a file with several generations indents each of them.
_USES_THE_RUNTIME = re.compile(r"^from google\.protobuf import ", re.M)
_BUILDS_DESCRIPTORS = re.compile(r"^\w+ = _?descriptor\.(?:Enum|Field|Service)?Descriptor\($", re.M)
_IMPORTS_BUILDER = re.compile(r"^from google\.protobuf\.internal import builder\b", re.M)
_VALIDATES = re.compile(
    r"^_runtime_version\.ValidateProtobufRuntimeVersion\("
    r"\s*[\w.]+,\s*(\d{1,4}),\s*(\d{1,4}),\s*(\d{1,4}),",
    re.M,
)
_FIRST_WITH_BUILDER = "3.20.0"
_FIRST_THAT_REFUSES_DESCRIPTORS = "4"
_FIRST_THAT_VALIDATES = "5.27.0"


class RuntimeNeed(msgspec.Struct, frozen=True):
    """The protobuf releases that load one generated file. It has one of the two bounds."""

    at_least: str | None = None
    below: str | None = None

    def admits(self, runtime: Version) -> bool:
        release = Version(runtime.base_version)
        return not (
            (self.at_least and release < Version(self.at_least))
            or (self.below and release >= Version(self.below))
        )

    @property
    def refused(self) -> str:
        """The range of the releases that do not load it."""
        return f">={self.below}" if self.below else f"<{self.at_least}"

    @property
    def text(self) -> str:
        """It follows "generated code" in a sentence."""
        if self.below:
            return f"of a style that protobuf {self.below} and later refuse to load"
        return f"that needs protobuf {self.at_least} or later"


def runtime_need(source: str) -> RuntimeNeed | None:
    """None where the text shows no limit, or imports a runtime of its own."""
    source = source.replace("\r\n", "\n")
    if not _USES_THE_RUNTIME.search(source):
        return None
    if found := _VALIDATES.search(source):
        # No upper bound: the runtimes that had one were never two majors past such code.
        return RuntimeNeed(max(".".join(found.groups()), _FIRST_THAT_VALIDATES, key=Version))
    if _IMPORTS_BUILDER.search(source):
        return RuntimeNeed(_FIRST_WITH_BUILDER)
    if _BUILDS_DESCRIPTORS.search(source):
        return RuntimeNeed(below=_FIRST_THAT_REFUSES_DESCRIPTORS)
    return None


class GeneratedFile(msgspec.Struct, frozen=True):
    path: str
    need: RuntimeNeed | None


class Clash(msgspec.Struct, frozen=True):
    """A generated file that does not load."""

    path: str
    need: RuntimeNeed
    only_major: int | None = None
    """The major of protobuf that its package chooses it for, where it ships one for each."""

    @property
    def runtimes(self) -> str:
        """The requirement that covers the releases with which it fails."""
        if self.only_major is None:
            return f"protobuf{self.need.refused}"
        return f"protobuf=={self.only_major}.*,{self.need.refused}"


class ImportedClash(msgspec.Struct, frozen=True):
    clash: Clash | None
    is_whole: bool = True
    """False where the wheel has more modules than are read."""


def clash_among(namesakes: list[GeneratedFile], runtime: Version) -> Clash | None:
    """Files of one name are generations, of which their package chooses one at run time.

    It takes the one in a folder such as `v5` for protobuf 5, and otherwise any that loads.
    """
    chosen = [each for each in namesakes if f"/v{runtime.major}/" in each.path]
    major = runtime.major if chosen and len(namesakes) > 1 else None
    files = chosen or namesakes
    clashes = [Clash(f.path, f.need, major) for f in files if f.need and not f.need.admits(runtime)]
    return clashes[0] if clashes and len(clashes) == len(files) else None
