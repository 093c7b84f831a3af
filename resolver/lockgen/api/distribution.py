"""The modules of one wheel, source release or project, each read when it is first needed.

The readers are imported late, since a warm lock has every answer already.
"""

import hashlib
import re
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, Protocol, TypeVar

import msgspec
from packaging.version import Version

from lockgen.api.binaries import Presence, presence
from lockgen.api.dynamic_names import DynamicNames, read_dynamic_names, read_made_hook
from lockgen.api.new_syntax import NewSyntax, new_syntax
from lockgen.api.outline import Outline, outline, without_long_strings
from lockgen.api.summary import FORMAT, Body, Function, ImportTime, Summary
from lockgen.api.vocabulary import Vocabulary, read_vocabulary
from lockgen.smoke.imports import main_module
from lockgen.system.cache import Cache
from lockgen.system.documents import decode

T = TypeVar("T")
_FILE = re.compile(r"([^.]+?)(/__init__)?(\.pyi?|\.pyx|(?:\.[\w-]+)?\.so)")
_NOT_THE_PRODUCT = re.compile(r"(^|/)_?(tests?|testing)/|^(docs?|examples?|benchmarks?)/")
ENTRY_POINTS = ".dist-info/entry_points.txt"
_VENDORED = re.compile(
    r"(?:vendor|third_?party|bundled)\w*/(?:[\w-]+-\d[\w.]*/)?(\w+)(?:/|\.py$|\.[^/]*so$)"
)
_EXTENDS_THE_PATH = re.compile(r"sys\.(?:meta_)?path(?:\.(?:ins|app|ext)|\[.*\] = | \+?= )")
_ALL = re.compile(r"\n__all__ = [\[(]([\w\s\"',]*)[\])]\n")
_IS_LAZY = re.compile(r"__getattr__|Lazy|lazy")
_IS_SHARED = re.compile(r"(?s)^(?!.*import )|extend_path|declare_namespace")


class File(NamedTuple):
    size: int
    checksum: str
    """The same for the same contents."""


class Files(Hashable, Protocol):
    def listing(self) -> Mapping[str, File]:
        """Each source file, stub and compiled module, by its path from where imports start."""

    def read(self, path: str) -> bytes: ...

    def list_ahead(self) -> None:
        """A hint that the listing will be asked for."""

    def read_ahead(self, paths: Iterable[str]) -> None:
        """A hint that they will be read."""


class Module(msgspec.Struct, eq=False):
    """A folder with no `__init__.py` has none of the three files."""

    name: str
    distribution: "Distribution"
    source: str | None = None
    stub: str | None = None
    binary: str | None = None
    is_package: bool = True


class Readings:
    """What has been read from the files of one package, in whichever of its releases."""

    def __init__(self) -> None:
        self.decoded: dict[str, object] = {}
        self.encoded: dict[str, msgspec.Raw] = {}


class Distribution:
    def __init__(
        self, name: str, files: Files, key: str | None, cache: Cache, readings: Readings
    ) -> None:
        """`key` names it in the cache. The project's own code has no `name`."""
        self.name = name
        self.files = files
        self.version: Version | None = None
        self.is_built = True
        """False for a source release, whose build may add modules."""
        self._key = key and f"{FORMAT} {key}"
        self._cache = cache
        self._readings = readings
        self._used: set[str] = set()

    @cached_property
    def modules(self) -> dict[str, Module]:
        modules: dict[str, Module] = {}
        for found in filter(None, map(_FILE.fullmatch, self.files.listing())):
            name = found[1].replace("/", ".")
            module = modules.setdefault(name, Module(name, self, is_package=False))
            module.is_package |= bool(found[2])
            kind = {".py": "source", ".pyi": "stub"}.get(found[3], "binary")
            # Python takes a package before a module, and a binary is the better witness.
            if not getattr(module, kind) or found[2] or found[3].endswith(".so"):
                setattr(module, kind, found[0])
            while (name := name.rpartition(".")[0]) and name not in modules:
                modules[name] = Module(name, self)
        return modules

    @cached_property
    def vendored(self) -> set[str]:
        """The top-level modules that it has copies of, if an outer module adds to the path."""
        copies = {name for path in self.files.listing() for name in _VENDORED.findall(path)}
        texts = (self.text(path) for path in self.product if path.count("/") <= 2)
        return copies if copies and any(map(_EXTENDS_THE_PATH.search, texts)) else set()

    @cached_property
    def main(self) -> Module | None:
        """The module that stands for it."""
        if (named := self.modules.get(self.name.replace("-", "_"))) and named.source:
            return named
        record = "\n".join(f"{path},," for path in self.files.listing())
        return self.modules.get(main_module(self.name, record, "") or "")

    @cached_property
    def commands(self) -> dict[str, str]:
        """The module behind each of its console scripts."""
        paths = (path for path in self.files.listing() if path.endswith(ENTRY_POINTS))
        section = (
            "".join(map(self.text, paths)).partition("[console_scripts]")[2].partition("\n[")[0]
        )
        return dict(re.findall(r"(?m)^([\w.-]+) *= *([\w.]+)", section))

    def text(self, path: str) -> str:
        return _text(self.files, path)

    def outline(self, path: str) -> Outline:
        return _outline(self.files, path)

    def summary(self, module: Module, path: str) -> Summary:
        key = self._key_of(path)
        if (found := self._stored(key, Summary)) is None:
            from lockgen.api.reader import read_module, read_outline

            name, is_package = module.name, module.is_package
            if self.name:
                found = read_outline(self.outline(path), name, is_package=is_package)
            if found is None:
                text = self.text(path)
                found = read_module(text, name, is_package=is_package, is_own=not self.name)
            self._store(key, found)
        return found

    def import_time(self, module: Module, path: str) -> ImportTime | None:
        """None where it does not parse."""
        key = self._key_of(path, f"import {self._layout}")
        if (found := self._stored(key, ImportTime)) is None:
            from lockgen.api.import_time import read_import_time

            text = partial(self.text, path)
            if found := read_import_time(self.outline(path), text, module.name, self._packages.get):
                self._store(key, found)
        return found

    def new_syntax(self, path: str, minor: int) -> list[NewSyntax]:
        key = self._key_of(path, f"syntax {minor}")
        if (found := self._stored(key, list[NewSyntax])) is None:
            self._store(key, found := new_syntax(self.text(path), minor))
        return found

    def is_lazy(self, path: str) -> bool:
        """Whether the package may import a module only when one of its names is asked for."""
        return self._matches(path, "is lazy", _IS_LAZY)

    def is_shared(self, path: str) -> bool:
        """Whether other distributions may put modules into the package."""
        return self._matches(path, "shared", _IS_SHARED)

    def body(self, module: Module, path: str, function: Function) -> Body | None:
        if function.text is None:
            return function.body
        key = self._key_of(path, function.text)
        if (found := self._stored(key, Body)) is None:
            from lockgen.api.reader import read_function

            text, summary = self.function_text(path, function), self.summary(module, path)
            found = read_function(
                text, function, summary, module.name, is_package=module.is_package
            )
            if found:
                self._store(key, found)
        return found

    def function_text(self, path: str, function: Function) -> str:
        """The whole module's, for a function that was not cut out of it."""
        if function.text is None:
            return self.text(path)
        return self.outline(path).functions[function.text]

    def dynamic_names(self, path: str, factory: str = "") -> DynamicNames:
        """The module's own, or those of the `__getattr__` that its function `factory` makes."""
        key = self._key_of(path, f"dynamic {factory}")
        if (found := self._stored(key, DynamicNames)) is None:
            text = self.text(path)
            found = read_made_hook(text, factory) if factory else read_dynamic_names(text)
            self._store(key, found)
        return found

    def may_define(self, path: str, name: str) -> bool:
        """A quick test of the text, which spares reading most of the modules behind a `*`."""
        words = self._stored(key := self._key_of(path, "words"), str)
        if words is None:
            text = self.text(path)
            is_open = "import *" in text or "globals()" in text or "\ndef __getattr__" in text
            exported = [] if is_open else _ALL.findall(text)
            is_listed = len(exported) == 1 == text.count("__all__")
            self._store(key, words := exported[0] if is_listed else "*")
        return words == "*" or name in words

    def in_binary(self, path: str, name: str) -> Presence:
        if (found := self._stored(key := self._key_of(path, name), str)) is None:
            self._store(key, found := presence(_content(self.files, path), name))
        return found  # type: ignore[return-value]

    @cached_property
    def product(self) -> list[str]:
        """Its sources and stubs, without its tests."""
        paths = (path for path in self.files.listing() if path.endswith((".py", ".pyi", ".pyx")))
        return [path for path in paths if not (self.name and _NOT_THE_PRODUCT.search(path))]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if self._key and (found := self._cache.get("vocabularies", self._key, Vocabulary)):
            return found
        self.files.read_ahead(self.product)
        texts = (decode(self.files.read(path)) for path in self.product)
        found = read_vocabulary(texts, is_own=not self.name)
        if self._key:
            self._cache.put("vocabularies", self._key, found)
        return found

    def uses(self, member: str, *, is_called: bool) -> bool:
        """Whether its own code does, which shows a member that it makes at run time."""
        written = re.compile(rf"\.{member}\(" if is_called else rf"[.\"']{member}\b")
        texts = filter(written.search, map(self.text, self.product))
        return any(written.search(without_long_strings(text)) for text in texts)

    def save(self) -> None:
        """Keeps in the cache what was read of it, as one entry."""
        if self._key and self._used and not self._used <= self._cached.keys():
            encoded, files = self._readings.encoded, self.files.listing()
            current = {self._key_of(path) for path in files}
            kept = (key for key in self._cached if key.partition("\n")[0] in current)
            self._cached = {key: encoded[key] for key in (*kept, *self._used)}
            self._cache.put("summaries", self._key, self._cached)

    @cached_property
    def _packages(self) -> dict[str, bool]:
        return {name: module.is_package for name, module in self.modules.items()}

    @cached_property
    def _layout(self) -> str:
        """The same for releases with the same modules."""
        return hashlib.sha256(repr(self._packages).encode()).hexdigest()[:8]

    @cached_property
    def _cached(self) -> dict[str, msgspec.Raw]:
        found = self._key and self._cache.get("summaries", self._key, dict[str, msgspec.Raw])
        self._readings.encoded.update(found or {})
        return found or {}

    def _matches(self, path: str, question: str, pattern: re.Pattern[str]) -> bool:
        if (found := self._stored(key := self._key_of(path, question), bool)) is None:
            self._store(key, found := bool(pattern.search(self.text(path))))
        return found

    def _key_of(self, path: str, part: object = None) -> str:
        key = f"{path} {self.files.listing()[path].checksum}"
        return key if part is None else f"{key}\n{part}"

    def _stored(self, key: str, shape: type[T]) -> T | None:
        decoded, encoded = self._readings.decoded, self._readings.encoded
        if key not in self._cached and key not in encoded:
            return None
        if key not in decoded:
            decoded[key] = msgspec.msgpack.decode(encoded[key], type=shape)
        self._used.add(key)
        return decoded[key]  # type: ignore[return-value]

    def _store(self, key: str, value: object) -> None:
        self._readings.decoded[key] = value
        self._readings.encoded[key] = msgspec.Raw(msgspec.msgpack.encode(value))
        self._used.add(key)


@lru_cache(maxsize=1)
def _content(files: Files, path: str) -> bytes:
    return files.read(path)


@lru_cache(maxsize=128)
def _text(files: Files, path: str) -> str:
    text = decode(files.read(path))
    return re.sub("\r\n?", "\n", text) if "\r" in text else text


@lru_cache(maxsize=2048)
def _outline(files: Files, path: str) -> Outline:
    return outline(_text(files, path))
