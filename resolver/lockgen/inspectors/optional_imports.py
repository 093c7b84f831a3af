"""Whether a wheel imports another package anywhere in its code, however guarded or late."""

import ast
import re
from collections.abc import Iterator, Sequence

from lockgen.inspectors.archive import Archive
from lockgen.inspectors.python_modules import module_files, parsed, source_of, with_parents

_NOT_THE_PRODUCT = re.compile(r"(^|/)(tests?/|conftest\.py$)|^(docs?|examples?|benchmarks?)/")
# Such as import_module, import_optional_dependency, LazyLoader and lazy.load.
_IMPORTER = re.compile(r"import|lazy", re.IGNORECASE)


def inspect_import_names(archive: Archive) -> list[str]:
    """What others import it by. Under a namespace such as `google`, that is a dotted name."""
    files = module_files(archive)
    outermost = {
        next(parent for parent in with_parents(module) if parent in files)
        for module, path in files.items()
        if not _NOT_THE_PRODUCT.search(path)
    }
    namespaces = {name.partition(".")[0] for name in outermost} - outermost
    # A folder with modules of its own but no __init__.py is a package, and shared with nobody.
    plain = {name for name in namespaces if _holds_a_module(name, archive)}
    return sorted(outermost | plain)


def _holds_a_module(folder: str, archive: Archive) -> bool:
    return any(re.fullmatch(rf"{folder}/\w+\.py", path) for path in archive.members())


def inspect_optional_import(archive: Archive, modules: Sequence[str]) -> bool:
    """Whether the wheel's code imports one of the modules anywhere."""
    words = {module.rpartition(".")[2] for module in modules}
    paths = [path for path in module_files(archive).values() if not _NOT_THE_PRODUCT.search(path)]
    # The files that are named after it come first, since a large wheel is read file by file.
    for path in sorted(paths, key=lambda path: not any(word in path for word in words)):
        source = source_of(archive, path) or ""
        tree = parsed(source) if any(word in source for word in words) else None
        if tree and any(set(with_parents(name)) & set(modules) for name in _imported(tree)):
            return True
    return False


def _imported(tree: ast.Module) -> Iterator[str]:
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If) and _last_name(node.test) == "TYPE_CHECKING":
            pending += node.orelse
            continue
        pending += ast.iter_child_nodes(node)
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Call) and _is_an_importer(node.func):
            for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    yield argument.value


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _is_an_importer(function: ast.expr) -> bool:
    owner = _last_name(function.value) if isinstance(function, ast.Attribute) else ""
    name = _last_name(function)
    return not name.endswith("Error") and bool(_IMPORTER.search(name) or "lazy" in owner)
