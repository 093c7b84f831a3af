"""What a wheel takes from other packages when it is imported, or its functions are called."""

import ast
from collections.abc import Iterator

from lockgen.inspectors.archive import Archive
from lockgen.inspectors.certain_code import certain_to_run, until_it_may_end
from lockgen.inspectors.python_modules import (
    imported_from,
    is_too_large,
    module_files,
    outline,
    parsed,
    source_of,
    with_parents,
)
from lockgen.model.wheel_facts import Imports

_MOST_MODULES = 600
_EMPTY = ast.Module([], [])


def inspect_imports(archive: Archive, main: str, usual_use: str, *, functions: bool) -> Imports:
    """`usual_use` is a script, whose own imports show which other parts of the wheel matter."""
    walk = _Walk(archive, functions=functions)
    certain = walk.follow([main], lazily=False)
    used = _names_taken(outline(usual_use) or _EMPTY, "", {})
    names = walk.follow([main, *filter(walk.is_own, used)], lazily=True)
    modules = sorted({name.partition(".")[0] for name in certain})
    later = set(walk.foreign(walk.in_functions)) - set(names)
    return Imports(tuple(modules), tuple(names), tuple(sorted(later)), walk.is_whole)


class _Walk:
    def __init__(self, archive: Archive, *, functions: bool) -> None:
        self.in_functions: set[str] = set()
        self.is_whole = True
        self._reads_functions = functions
        self._archive = archive
        self._files = module_files(archive)
        self._own = {module.partition(".")[0] for module in self._files}
        self._taken: dict[str, list[str]] = {}
        self._lazy: dict[str, str] = {}
        self._patched: set[str] = set()

    def is_own(self, name: str) -> bool:
        return name.partition(".")[0] in self._own

    def follow(self, pending: list[str], *, lazily: bool) -> list[str]:
        """The other packages' names that these lead to."""
        reached: set[str] = set()
        while pending:
            for part in with_parents(pending.pop()):
                if part not in reached:
                    reached.add(part)
                    pending += self._taken_by(part)
                    pending += [self._lazy[part]] if lazily and part in self._lazy else []
        return self.foreign(reached)

    def foreign(self, names: set[str]) -> list[str]:
        foreign = (name for name in names if not self.is_own(name))
        return sorted(name for name in foreign if self._patched.isdisjoint(with_parents(name)))

    def _taken_by(self, module: str) -> list[str]:
        path = self._files.get(module)
        if path and module not in self._taken:
            if len(self._taken) >= _MOST_MODULES or is_too_large(self._archive, path):
                self.is_whole = False
                return []
            source = source_of(self._archive, path) or ""
            tree = outline(source) or _EMPTY
            aliases: dict[str, str] = {}
            self._taken[module] = list(_names_taken(tree, path, aliases))
            self._patched.update(_names_set(tree, aliases))
            if self._reads_functions:
                self.in_functions.update(_names_in_functions(source, path, aliases))
            self._lazy |= {f"{module}.{name}": origin for name, origin in _lazy_names(tree, path)}
        return self._taken.get(module, [])


def _lazy_names(tree: ast.Module, path: str) -> Iterator[tuple[str, str]]:
    """A package that imports a name on first use tells type checkers where it comes from."""
    for block in tree.body if path.endswith("/__init__.py") else ():
        if isinstance(block, ast.If) and "TYPE_CHECKING" in ast.unparse(block.test):
            for node in ast.walk(ast.Module(block.body, [])):
                if isinstance(node, ast.ImportFrom) and node.level:
                    module = imported_from(node, path)
                    yield from ((n.asname or n.name, f"{module}.{n.name}") for n in node.names)


def _names_in_functions(source: str, path: str, aliases: dict[str, str]) -> Iterator[str]:
    for node in certain_to_run(parsed(source) or _EMPTY):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
            visible = {alias: name for alias, name in aliases.items() if alias not in parameters}
            yield from _names_taken(ast.Module(until_it_may_end(node.body), []), path, visible)


def _names_taken(tree: ast.Module, path: str, aliases: dict[str, str]) -> Iterator[str]:
    """Keeps in `aliases` what each imported name stands for."""
    for node in certain_to_run(tree):
        if isinstance(node, ast.Import):
            for each in node.names:
                top = each.name.partition(".")[0]
                aliases[each.asname or top] = each.name if each.asname else top
                yield each.name
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                name = f"{imported_from(node, path)}.{each.name}".removesuffix(".*")
                aliases[each.asname or each.name] = name
                yield name
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            aliases.pop(node.name, None)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            aliases.pop(node.id, None)
        elif isinstance(node, ast.Attribute) and (name := _dotted(node, aliases)):
            yield name


def _names_set(tree: ast.Module, aliases: dict[str, str]) -> Iterator[str]:
    """Those that the module puts into other packages itself."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield _dotted(node, aliases)


def _dotted(node: ast.expr, aliases: dict[str, str]) -> str:
    if isinstance(node, ast.Attribute):
        base = _dotted(node.value, aliases)
        return base and f"{base}.{node.attr}"
    return aliases.get(node.id, "") if isinstance(node, ast.Name) else ""
