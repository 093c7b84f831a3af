"""The names that a module makes while it runs, through `__getattr__`, `globals()` and the like."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from lockgen.api.outline import UNPARSABLE, parse, with_some_functions, without_long_strings
from lockgen.api.summary import module_path

_MAY_MAKE_NAMES = re.compile(
    r"__getattr__|\b(?:globals|locals|vars)\(\)|\bexec\(|\bsetattr\((?!self|cls)|sys\.modules"
    r"|__class__ =|__dict__|\bglobal |[(=]__name__,"
)
# It hides newer syntax from older Pythons, and makes only names that it spells out.
_EXEC_OF_A_LITERAL = re.compile(r'(?s)exec\("""((?:(?!"""|import \*).)*)"""\)')
_MAKERS = {"globals", "locals", "vars", "exec", "setattr"}


class DynamicNames(Struct, array_like=True):
    served: set[str] = set()
    refused: set[str] = set()
    """Those for which it has an error ready."""
    borrowed_from: list[str] = []
    """The modules whose names it serves as its own, each as a path or as one of its globals."""
    helpers: list[str] = []
    """Its globals that it calls to make names. Their modules may have further tables."""
    is_open: bool = False
    """It makes names that no table lists."""
    hook_factory: str = ""
    """The global that makes its `__getattr__` from nothing but the module's name."""


def read_dynamic_names(source: str) -> DynamicNames:
    found = _read(_EXEC_OF_A_LITERAL.sub("None", source))
    found.served.update(re.findall(r"\w+", " ".join(_EXEC_OF_A_LITERAL.findall(source))))
    return found


def _read(source: str) -> DynamicNames:
    if not _MAY_MAKE_NAMES.search(without_long_strings(source)):
        return DynamicNames()
    try:
        try:
            tree = parse(with_some_functions(source, _MAY_MAKE_NAMES.search))
        except SyntaxError:
            tree = parse(source)
        return _Reader(tree).found
    except UNPARSABLE:
        return DynamicNames(is_open=True)


def read_made_hook(source: str, factory: str) -> DynamicNames:
    """For the `__getattr__` that one of the module's functions makes for other modules."""
    with suppress(*UNPARSABLE):
        tree = parse(source)
        functions = (each for each in tree.body if isinstance(each, ast.FunctionDef))
        bodies = (each.body for each in functions if each.name == factory)
        match [each for body in bodies for each in body if isinstance(each, ast.FunctionDef)]:
            case [hook]:
                hook.name = "__getattr__"
                tree.body.append(hook)
                if not (found := _Reader(tree).found).borrowed_from:
                    return found
    return DynamicNames(is_open=True)


class _Reader:
    def __init__(self, tree: ast.Module) -> None:
        self.found = DynamicNames()
        self._tables: defaultdict[str, set[str]] = defaultdict(set)
        self._returned: set[str] = set()
        # An empty one that nothing fills is a table too.
        self._dictionaries: set[str] = set()
        self._consulted: set[str] = set()
        self._spelled_out: set[str] = set()
        statements = list(_at_the_top(tree.body))
        self._tests = [ast.Expr(node.test) for node in tree.body if isinstance(node, ast.If)]
        has_a_made_hook = any(name == "__getattr__" for n in statements for name, _ in _filled(n))
        for node in statements:
            for name, value in _filled(node):
                strings = self._strings([value])
                # A variable that has served one table may be filled again for the next.
                if (
                    name in self._consulted
                    and value is getattr(node, "value", None)
                    and isinstance(node, ast.Assign)
                ):
                    self._tables[name] = set()
                self._consulted.discard(name)
                self._dictionaries.discard(name)
                if isinstance(value, ast.Dict) and isinstance(node, ast.Assign) and has_a_made_hook:
                    self._dictionaries.add(name)
                self._tables[name] |= strings
                self._spelled_out.discard(name)
                is_a_list = isinstance(node, ast.Assign) and isinstance(value, ast.List | ast.Tuple)
                if is_a_list and not _names([value]):
                    self._spelled_out.add(name)
        for node in statements:
            if isinstance(node, ast.FunctionDef) and node.name == "__getattr__":
                self._getattr(node.body, node)
            # matplotlib's decorator makes the hook from a class of properties.
            elif isinstance(node, ast.ClassDef) and node.name == "__getattr__":
                self.found.served |= _members(node)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                self._definition(node, statements)
            elif factory := _hook_factory(node):
                self.found.hook_factory = factory
            elif module_class := _class_without_a_hook(node, statements):
                self.found.served |= self._strings([module_class]) | _members(module_class)
            elif _makes_names(node):
                is_plain = isinstance(node, ast.For) and not _builds_names(node)
                is_listed = is_plain and self._strings([getattr(node, "iter", node)])
                self._serve([node], borrows=not (is_listed and self._is_only_tables(node)))
                self.found.is_open |= _hands_over_globals(node)
                self.found.is_open |= _copies_a_computed_table(node, statements)
                self.found.is_open |= _loops(node) and not (is_listed or any(_borrowed([node])))
        self.found.served -= self.found.refused
        # The global may have been deleted since, as SciPy deletes its alias of NumPy.
        paths = dict(each for node in statements for each in _imported(node))
        self.found.borrowed_from = [paths.get(each, each) for each in self.found.borrowed_from]

    def _definition(self, node: ast.FunctionDef | ast.ClassDef, statements: list[ast.stmt]) -> None:
        for each in ast.walk(node):
            if isinstance(each, ast.Global):
                self.found.served.update(each.names)
        if isinstance(node, ast.FunctionDef) and _writes_globals(node):
            others = (each for each in statements if not isinstance(each, ast.FunctionDef))
            callers = [each for each in (*others, *self._tests) if node.name in _names([each])]
            self._serve([node, *callers])
            self.found.is_open |= len(self._strings(callers)) < 2

    def _getattr(self, body: list[ast.stmt], function: ast.FunctionDef) -> None:
        for node in body:
            if isinstance(node, ast.If):
                listed = self._strings([node.test])
                if not any(isinstance(n, ast.Return) for each in node.body for n in ast.walk(each)):
                    is_negative = "Not" in ast.dump(node.test)
                    if isinstance(node.body[-1], ast.Raise) and not is_negative:
                        self.found.refused |= listed - self._returned
                elif listed and "swith" not in ast.dump(node.test):
                    self.found.served |= listed
                    self._returned |= listed
                else:
                    self._serve([function])
                    self.found.is_open |= bool(listed)
                self._getattr(node.orelse, function)
            elif any(isinstance(each, ast.Return) for each in ast.walk(node)):
                self._serve([node] if self._strings([node]) else [function])

    def _is_only_tables(self, loop: ast.stmt) -> bool:
        """Then it takes just the listed names from another module, and not all of them."""
        source = getattr(loop, "iter", loop)
        is_computed = any(isinstance(each, ast.Call | ast.Attribute) for each in ast.walk(source))
        return not is_computed and _names([source]) <= self._spelled_out

    def _serve(self, nodes: list[ast.AST], *, borrows: bool = True) -> None:
        listed, borrowed = self._strings(nodes), list(_borrowed(nodes)) if borrows else []
        self.found.served |= listed
        self.found.borrowed_from += borrowed
        self.found.helpers += sorted(_names(nodes))
        # A string beside a computed name, as in `prefix + name`, is no table.
        has_a_table = any(
            self._tables[n] or n in self._dictionaries for n in _names(nodes) & self._tables.keys()
        )
        is_spelled_out = len(listed) > 2 or (listed and not any(map(_loops, nodes)))
        self.found.is_open |= not (has_a_table or is_spelled_out or borrowed)

    def _strings(self, nodes: Iterable[ast.AST]) -> set[str]:
        """The words that are spelled out there, or in the tables that they lead to."""
        pending, found = list(nodes), set[str]()
        while pending:
            match node := pending.pop():
                case ast.Constant(str(text)):
                    found.update(part for part in re.split("[.:]", text) if _is_a_name(part))
                case ast.Name(name) if name in self._tables:
                    self._consulted.add(name)
                    found |= self._tables[name]
                case ast.Dict():
                    self.found.refused.update(_withdrawn(node))
                    pending += ast.iter_child_nodes(node)
                case ast.keyword(str(name)) if isinstance(node.value, ast.Tuple | ast.Name):
                    found.add(name)
                    pending.append(node.value)
                case ast.Raise() | ast.JoinedStr():
                    pass
                case _:
                    pending += ast.iter_child_nodes(node)
        return found


def _at_the_top(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try | ast.With):
            handlers = [each.body for each in getattr(node, "handlers", [])]
            for block in (node.body, getattr(node, "orelse", []), *handlers):
                yield from _at_the_top(block)
        else:
            yield node


def _imported(node: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each global with its path."""
    match node:
        case ast.Import(names):
            yield from ((each.asname or each.name, module_path(each.name)) for each in names)
        case ast.ImportFrom(str(module), names, 0):
            yield from ((n.asname or n.name, f"{module_path(module)}.{n.name}") for n in names)


def _filled(node: ast.stmt) -> Iterator[tuple[str, ast.AST]]:
    """The globals that the statement puts something into."""
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.AugAssign(ast.Name(name), _, value):
            yield name, value
        case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            yield name, value
        case ast.Assign([ast.Subscript(ast.Name(name))]):
            yield name, node
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name) | ast.Subscript(ast.Name(name))))):
            yield name, node
        case ast.ClassDef(name, bases) if "Enum" in ast.dump(ast.Tuple(bases)):
            members = (each for inner in node.body for each, _ in _filled(inner))
            yield name, ast.Tuple([ast.Constant(each) for each in members])
        case ast.For():
            yield from ((name, node) for each in node.body for name, _ in _filled(each))


def _makes_names(node: ast.stmt) -> bool:
    only_read: list[ast.expr] = []
    for each in ast.walk(node):
        match each:
            case ast.Attribute(table, "copy" | "items" | "keys" | "values" | "get"):
                only_read.append(table)
            case ast.Call(ast.Name(name)) if name in _MAKERS and each not in only_read:
                return True
            case ast.Name("__getattr__", ast.Store()) | ast.alias("__getattr__"):
                return True
            # As apipkg, or TensorFlow 1's hook, is given the module's name and what to put there.
            case ast.Expr(ast.Call(_, arguments, keywords)):
                match [*arguments, *(keyword.value for keyword in keywords)]:
                    case [ast.Name("__name__"), *rest] if any(map(_spells_out_names, rest)):
                        return True
            # Merely giving the module a name makes nothing.
            case ast.Subscript(ast.Attribute(attr="modules"), ast.Name("__name__")):
                if each is not getattr(node, "value", None):
                    return True
    return False


def _spells_out_names(node: ast.expr) -> bool:
    match node:
        case ast.Constant(str(text)):
            return all(map(_is_a_name, text.split(".")))
    return isinstance(node, ast.Dict)


def _hook_factory(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign([ast.Name("__getattr__")], ast.Call(ast.Name(name), [argument], [])):
            return name if getattr(argument, "id", "") == "__name__" else None
    return None


def _class_without_a_hook(node: ast.stmt, statements: list[ast.stmt]) -> ast.ClassDef | None:
    """The one that the module becomes an instance of, if it adds only its own members."""
    match node:
        case ast.Assign([ast.Attribute(attr="__class__")], ast.Name(name)):
            for each in statements:
                if isinstance(each, ast.ClassDef) and each.name == name:
                    is_plain = all(ast.unparse(base).endswith("ModuleType") for base in each.bases)
                    return each if is_plain and "__getattr__" not in _members(each) else None
    return None


def _members(of: ast.ClassDef) -> set[str]:
    functions = {each.name for each in of.body if isinstance(each, ast.FunctionDef)}
    return functions | {name for each in of.body for name, _ in _filled(each)}


def _writes_globals(function: ast.FunctionDef) -> bool:
    for each in ast.walk(function):
        match each:
            case ast.Subscript(ast.Call(ast.Name("globals")), _, ast.Store()):
                return True
            case ast.Attribute(ast.Call(ast.Name("globals")), "update" | "setdefault"):
                return True
            case ast.Call(ast.Name("setattr"), [module, *_]):
                if re.search(r"__name__|\b(this_?|current_)mod", ast.unparse(module)):
                    return True
            case ast.stmt() if _hands_over_globals(each):
                return True
    return False


def _copies_a_computed_table(node: ast.stmt, statements: list[ast.stmt]) -> bool:
    """As in `locals().update(table)`, where no assignment spells the table out."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name()), "update"), [ast.Name(table)])):
            values = (
                value for each in statements for name, value in _filled(each) if name == table
            )
            return not any(isinstance(each, ast.Dict) and each.keys for each in values)
    return False


def _hands_over_globals(node: ast.stmt) -> bool:
    match node:
        case ast.Assign(value=ast.Call(ast.Name("globals"))):
            return True
        case ast.Expr(call) | ast.Assign([ast.Name("__all__")], call):
            match call:
                case ast.Call(args=[*_, ast.Call(ast.Name("globals"))]):
                    return True
    return False


def _builds_names(node: ast.stmt) -> bool:
    keys = (each.slice for each in ast.walk(node) if isinstance(each, ast.Subscript))
    return any(isinstance(key, ast.BinOp | ast.JoinedStr) for key in keys)


def _is_a_name(text: str) -> bool:
    return text.isidentifier() and bool(text.strip("_"))


def _loops(node: ast.AST) -> bool:
    return any(isinstance(n, ast.For | ast.comprehension | ast.arguments) for n in ast.walk(node))


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def _borrowed(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for each in (each for node in nodes for each in ast.walk(node)):
        match each:
            case ast.Call(ast.Name("getattr"), [ast.Name() | ast.Attribute() as other, ast.Name()]):
                yield ast.unparse(other)
            # As `numba.types` puts in its own place a stand-in for the module that it names.
            case ast.Assign([ast.Subscript(_, ast.Name("__name__"))], ast.Call(args=arguments)):
                texts = (getattr(argument, "value", None) for argument in arguments)
                yield from (module_path(t) for t in texts if isinstance(t, str) and "." in t)


def _withdrawn(table: ast.Dict) -> Iterator[str]:
    """In a table of deprecations such as JAX's, None in place of the value marks a removal."""
    for entry in zip(table.keys, table.values, strict=True):
        match entry:
            case ast.Constant(str(name)), ast.Tuple([ast.Constant(str(text)), ast.Constant(None)]):
                if " " in text:
                    yield name
