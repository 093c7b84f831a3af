"""Which names a wheel's modules are certain not to have."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lockgen.inspectors.archive import Archive
from lockgen.inspectors.python_modules import (
    imported_from,
    is_too_large,
    module_files,
    outline,
    source_of,
    with_parents,
)
from lockgen.model.wheel_facts import MissingNames

_MOST_MODULES = 60
_MAKES_NAMES = re.compile(
    r"^\s{0,4}(def )?__getattr__\b(?!\(self)|\b(globals|locals|vars)\(\)|\bexec\(|\.__class__ ="
    r"|\bsetattr\(\s*\w*mod(ule)?\b|import_module\(__name__\)|sys\.(modules|meta_path)|__path__",
    re.MULTILINE,
)
# A package can reach itself under any name, since it imports its own parts.
_SETS_NAMES = re.compile(r"\bsetattr\((?!self|cls)")
_GLOBALS = re.compile(r"^\s*global ([\w ,]+)", re.MULTILINE)
# JAX's modules serve only the names in a table of deprecations, where None marks a removed one.
_SERVES_A_TABLE = re.compile(r"__getattr__ = \w*deprecation_getattr\(__name__, \w+\)")
_TYPE_CHECKING = re.compile(r"^if \S*TYPE_CHECKING.*\n((?: .*\n|\n)*)", re.MULTILINE)
# A shorter stub is there for something else than to list the module's names.
_SHORTEST_LIST = 2000


class _Module(NamedTuple):
    defined: set[str]
    removed: set[str]
    starred: list[str]
    """The modules whose names it takes with `import *`."""
    text: str
    makes_names: bool
    lists_names: bool
    """It tells type checkers which names it makes."""


def inspect_names(
    archive: Archive, names: Sequence[str], *, or_unknown: bool = False
) -> MissingNames:
    """Which of these dotted names the wheel lacks. `or_unknown` adds those that it may lack."""
    modules = _Modules(archive, when_unknown=not or_unknown)
    missing = sorted(set(filter(None, map(modules.missing_part, names))))
    return MissingNames(missing, modules.is_whole)


class _Modules:
    def __init__(self, archive: Archive, *, when_unknown: bool) -> None:
        self.is_whole = True
        self._when_unknown = when_unknown
        self._archive = archive
        self._files = module_files(archive)
        self._paths = {parent for module in self._files for parent in with_parents(module)}
        self._read: dict[str, _Module | None] = {}

    def missing_part(self, name: str) -> str | None:
        part = next((each for each in with_parents(name) if each not in self._paths), "")
        module, _, last = part.rpartition(".")
        return part if part and not self._has(module, last, set()) else None

    def _has(self, name: str, wanted: str, seen: set[str]) -> bool:
        seen.add(name)
        if name not in self._paths:
            return self._when_unknown and name.partition(".")[0] not in self._paths
        is_special = wanted.startswith("__") and wanted != "__version__"
        if is_special or (module := self._module(name)) is None:
            return self._when_unknown
        if wanted in module.removed:
            return False
        is_mentioned = re.search(rf"\b{wanted}\b", module.text)
        if wanted in module.defined or (is_mentioned and (module.makes_names or module.starred)):
            return True
        if module.makes_names and not module.lists_names:
            return self._when_unknown
        return any(each not in seen and self._has(each, wanted, seen) for each in module.starred)

    def _module(self, name: str) -> _Module | None:
        """None for one that is compiled, or past the limit on reading."""
        if name not in self._read and name in self._files:
            if len(self._read) >= _MOST_MODULES or is_too_large(self._archive, self._files[name]):
                self.is_whole = False
                return None
            self._read[name] = self._parse(self._files[name])
        return self._read.get(name)

    def _parse(self, path: str) -> _Module | None:
        source = source_of(self._archive, path)
        if source is None or (tree := outline(source)) is None:
            return None
        source, has_table = _SERVES_A_TABLE.subn("", source)
        removed = set(_removed(tree)) if has_table else set()
        makes_names = bool(
            _MAKES_NAMES.search(source)
            or (path.endswith("/__init__.py") and _SETS_NAMES.search(source))
        )
        stub = (source_of(self._archive, f"{path}i") or "") if makes_names else ""
        listed = len(stub) + sum(map(len, _TYPE_CHECKING.findall(source)))
        starred = [
            imported_from(node, path)
            for each in filter(None, [tree, outline(stub)])
            for node in ast.walk(each)
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
        ]
        is_listed = listed >= _SHORTEST_LIST and "\ndef __getattr__" not in stub
        defined = {*_defined(tree), *re.findall(r"\w+", " ".join(_GLOBALS.findall(source)))}
        return _Module(defined, removed, starred, source + stub, makes_names, is_listed)


def _defined(node: ast.AST) -> Iterator[str]:
    """Under any condition."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value  # as in `__all__`
    else:
        for child in ast.iter_child_nodes(node):
            yield from _defined(child)


def _removed(tree: ast.Module) -> Iterator[str]:
    for table in (node for node in ast.walk(tree) if isinstance(node, ast.Dict)):
        for entry in zip(table.keys, table.values, strict=True):
            match entry:
                case ast.Constant(str(name)), ast.Tuple([_, ast.Constant(None)]):
                    yield name
