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

_MOST_MODULES = 600
_EMPTY = ast.Module([], [])
_MAY_NOT_RUN = (
    *(ast.If, ast.Try, ast.TryStar, ast.With, ast.For, ast.While, ast.Match),
    *(ast.IfExp, ast.BoolOp, ast.Lambda),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


def inspect_imports(archive: Archive, script: str) -> list[str]:
    """Dotted names, such as `werkzeug.urls.url_quote`, that it needs for the script's imports."""
    files = module_files(archive)
    own = {parent for module in files for parent in with_parents(module)}
    patched: set[str] = set()
    lazy: dict[str, dict[str, str]] = {}
    pending = list(_names_taken(outline(script) or _EMPTY, "", set()))
    pending = [name for name in pending if name.partition(".")[0] in own]
    taken = set()
    while pending:
        if (name := pending.pop()) in taken:
            continue
        taken.add(name)
        for part in with_parents(name):
            if part in files and part not in lazy and len(lazy) < _MOST_MODULES:
                tree = outline(source_of(archive, files[part]) or "") or _EMPTY
                pending += _names_taken(tree, files[part], patched)
                lazy[part] = dict(_lazy_names(tree, files[part]))
            module, _, last = part.rpartition(".")
            if origin := lazy.get(module, {}).get(last):
                pending.append(origin)
    return sorted(
        name
        for name in taken
        if name.partition(".")[0] not in own and patched.isdisjoint(with_parents(name))
    )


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
