"""The parts of some Python code that run whenever it does, with no handler around them."""

import ast
from collections.abc import Iterator


def certain_to_run(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of running, so that a node comes after its parts."""
    for child in _certain_parts(node):
        yield from certain_to_run(child)
    yield node


def until_it_may_end(body: list[ast.stmt]) -> list[ast.stmt]:
    """What follows an early return is often the way for other versions of a dependency."""
    for position, statement in enumerate(body):
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return body[: position + 1]
    return body


def _certain_parts(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
        case ast.AnnAssign():
            return [node.target, *filter(None, [node.value])]
        # NumPy's way to skip a package's imports while it is being built, which many have taken up.
        case ast.If(test=ast.Name(id=flag)) if flag.endswith("_SETUP__"):
            return [*node.orelse]
        case ast.If() | ast.IfExp() | ast.While():
            return [node.test]
        case ast.Try() if all(isinstance(each.body[-1], ast.Raise) for each in node.handlers):
            return [*node.body, *node.orelse]
        # Any other context manager could be one that makes an import optional.
        case ast.With() if all("catch_warnings" in ast.dump(each) for each in node.items):
            return [*node.items, *node.body]
        case ast.For() | ast.AsyncFor():
            return [node.iter, node.target]
        case ast.BoolOp():
            return [node.values[0]]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return [node.generators[0].iter]
        case ast.Try() | ast.TryStar() | ast.With() | ast.Match() | ast.Lambda():
            return []
    return list(ast.iter_child_nodes(node))
