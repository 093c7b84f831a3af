"""What a wheel takes from other packages as soon as it is imported itself."""

import ast
from collections.abc import Iterator

from lockgen.inspectors.archive import Archive
from lockgen.inspectors.python_modules import (
    imported_from,
    module_files,
    outline,
    source_of,
    with_parents,
)
from lockgen.model.wheel_facts import Imports

_MOST_MODULES = 600
_EMPTY = ast.Module([], [])
_MAY_NOT_RUN = (
    *(ast.If, ast.Try, ast.TryStar, ast.With, ast.For, ast.While, ast.Match),
    *(ast.IfExp, ast.BoolOp, ast.Lambda),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


def inspect_imports(archive: Archive, main: str, usual_use: str) -> Imports:
    """`usual_use` is a script, whose own imports show which other parts of the wheel matter."""
    walk = _Walk(archive)
    certain = walk.follow([main], lazily=False)
    used = _names_taken(outline(usual_use) or _EMPTY, "", set())
    names = walk.follow([main, *filter(walk.is_own, used)], lazily=True)
    return Imports(tuple(sorted({name.partition(".")[0] for name in certain})), tuple(names))


class _Walk:
    def __init__(self, archive: Archive) -> None:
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
        foreign = (name for name in reached if not self.is_own(name))
        return sorted(name for name in foreign if self._patched.isdisjoint(with_parents(name)))

    def _taken_by(self, module: str) -> list[str]:
        path = self._files.get(module)
        if path and module not in self._taken and len(self._taken) < _MOST_MODULES:
            tree = outline(source_of(self._archive, path) or "") or _EMPTY
            self._taken[module] = list(_names_taken(tree, path, self._patched))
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


def _names_taken(tree: ast.Module, path: str, patched: set[str]) -> Iterator[str]:
    """Adds to `patched` the names that the module puts into other packages itself."""
    aliases: dict[str, str] = {}
    for node in _certain_to_run(tree):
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
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            patched.add(_dotted(node, aliases))


def _certain_to_run(node: ast.AST) -> Iterator[ast.AST]:
    children: list[ast.AST] = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        children = [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
    elif isinstance(node, ast.AnnAssign):
        children.remove(node.annotation)
    elif isinstance(node, _MAY_NOT_RUN):
        children = [*_certain_branch(node)]
    for child in children:
        yield from _certain_to_run(child)
    yield node


def _certain_branch(node: ast.AST) -> list[ast.stmt]:
    # NumPy's way to skip a package's imports while it is being built, which many have taken up.
    if isinstance(node, ast.If) and getattr(node.test, "id", "").endswith("_SETUP__"):
        return node.orelse
    if isinstance(node, ast.Try) and all(isinstance(h.body[-1], ast.Raise) for h in node.handlers):
        return [*node.body, *node.orelse]
    return []


def _dotted(node: ast.expr, aliases: dict[str, str]) -> str:
    if isinstance(node, ast.Attribute):
        base = _dotted(node.value, aliases)
        return base and f"{base}.{node.attr}"
    return aliases.get(node.id, "") if isinstance(node, ast.Name) else ""
