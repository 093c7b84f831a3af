"""What the test of a branch says about whether the code under it runs."""

import ast
import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from lockgen.api.summary import Condition

_ABOUT_THE_ENVIRONMENT = re.compile(
    r"version(?<!conversion)|hasattr|getattr|find_spec|signature|argspec|installed|legacy|compat"
    r"|available(?<!cuda is_available)|importerror|under\d|older_than|newer_than|at_least"
    r"|_(?:[gl][et]_?\d|[gl][et]_|[gl]te_|v\d)"
)
_NAMES_A_RELEASE = re.compile(
    r"[_ ](?:(?:py|np|numpy|pd|pandas|tf|torch|mpl|keras|sklearn)_?v?\d|ver\b)"
)
_A_WORD_FOR_IT = re.compile(
    r" (?:platform|os name|dir|vars|__dict__|__all__|TYPE_CHECKING|_?HA(?:S|VE)_\w+|_?have_\w+)\b"
)
_IS_INSTALLED = re.compile(r"_?is_(\w+)_available")
_HIDES_A_MISSING_API = re.compile(
    r"\b(?:Import|ModuleNotFound|Attribute|Type|Name)Error|\b(?:Base)?Exception\b|NotAvailable"
    r"|(?:Distribution|Package)NotFound"
)
_EXPECTS_ERRORS = re.compile(r"(?i)raises|suppress|import|optional|skip|xfail|patch object")
_FALSE = ("None", "False", "0", "''")


class Branch(NamedTuple):
    """How sure it is that some code runs."""

    doubt: int = 0
    conditions: tuple[Condition, ...] = ()
    is_guarded: bool = False
    """The code is only for some environments, or is prepared to fail. Its uses do not count."""

    @property
    def is_about_the_lock(self) -> bool:
        return any(each.name[0] in "+<=" for each in self.conditions)

    def within(self, outer: "Branch") -> "Branch":
        return Branch(
            outer.doubt + self.doubt,
            outer.conditions + self.conditions,
            outer.is_guarded or self.is_guarded,
        )

    def without_doubt(self) -> "Branch":
        conditions = (Condition(c.name, c.values, c.is_among, 0) for c in self.conditions)
        return Branch(0, tuple(conditions), self.is_guarded)


CERTAIN, POSSIBLE, GUARDED = Branch(), Branch(doubt=1), Branch(is_guarded=True)
_OPTIONAL = Branch(doubt=2)


def words(node: ast.AST) -> str:
    """The names in an expression, with spaces between them."""
    if type(node) is ast.Name:
        return node.id
    if type(node) is ast.Attribute:
        return f"{words(node.value)} {node.attr}"
    if type(node) is ast.Constant:
        return ""
    if type(node) is ast.Call:
        return " ".join(map(words, (node.func, *node.args, *node.keywords)))
    if type(node) is ast.keyword:
        return words(node.value)
    if type(node) is ast.Subscript:
        return f"{words(node.value)} {words(node.slice)}"
    return " ".join([words(each) for each in ast.iter_child_nodes(node) if each._fields])


@lru_cache(maxsize=2**12)
def is_about_the_environment(names: str) -> bool:
    lower = f" {names.lower()}"
    is_about_it = _ABOUT_THE_ENVIRONMENT.search(lower) or _NAMES_A_RELEASE.search(lower)
    return bool(is_about_it or _A_WORD_FOR_IT.search(f" {names}"))


def branches(
    test: ast.expr, parameters: Collection[str], *, is_an_exercise: bool
) -> tuple[Branch, Branch] | None:
    """Where the test holds and where it does not, if a call or the lock could decide it."""
    match test:
        case ast.Constant(value):
            return (CERTAIN, GUARDED) if value else (GUARDED, CERTAIN)
        case ast.Name(name) if name in parameters:
            return either_way(name, _FALSE, is_among=False)
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return either_way("__main__", _FALSE, is_among=False)
        # NumPy's way to skip a package's imports while it is built, which many have taken up.
        case ast.Name(name) if name.endswith("_SETUP__"):
            return GUARDED, CERTAIN
        # A program that embeds Python, as torch 1.10 asks before it imports pkg_resources.
        case ast.Compare(ast.Attribute(ast.Name("sys"), "executable"), [ast.Eq()]):
            return GUARDED, CERTAIN
        case ast.Compare(ast.Name(name), [operator], [other]) if name in parameters:
            is_membership = isinstance(operator, ast.In | ast.NotIn)
            options = getattr(other, "elts", [test]) if is_membership else [other]
            is_ordering = isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            values = [repr(each.value) for each in options if isinstance(each, ast.Constant)]
            if len(values) == len(options) and not is_ordering:
                is_among = isinstance(operator, ast.In | ast.Eq | ast.Is)
                return either_way(name, tuple(values), is_among=is_among)
        case ast.Call(ast.Name(name), [], []) if found := _IS_INSTALLED.fullmatch(name):
            return if_installed(found[1])
        # How an exercise asks. Its own uses are not judged, so it may take both ways.
        case ast.Compare(ast.Call(ast.Name("version"), [ast.Constant(str())])) if is_an_exercise:
            return CERTAIN, CERTAIN
        case ast.Call(ast.Name("locked"), [ast.IfExp()]) | ast.Name() if is_an_exercise:
            return POSSIBLE, POSSIBLE
        case ast.Call(ast.Name("extra")) if is_an_exercise:
            return POSSIBLE, POSSIBLE
        case ast.Call(ast.Name("locked" | "requested"), [ast.Constant(str(name))]) if (
            is_an_exercise
        ):
            return if_installed(name)
    return None


def if_installed(module: str) -> tuple[Branch, Branch]:
    return either_way(f"+{module.partition('.')[0]}", _FALSE, is_among=False)


def if_importable(paths: list[str]) -> tuple[Branch, Branch]:
    """Where all of them can be imported, and where none can."""
    holds, fails = (tuple(Condition(f"<{p}", (), each, 0) for p in paths) for each in (True, False))
    return Branch(conditions=holds), Branch(conditions=fails)


def undecided(test: ast.expr) -> tuple[Branch, Branch]:
    """The branch that a setting turns on is less likely than one that the data may take."""
    match test:
        case ast.Attribute() | ast.Compare(ast.Attribute(), [ast.IsNot()]):
            return _OPTIONAL, POSSIBLE
        case ast.Compare(ast.Attribute(), [ast.Eq()], [ast.Attribute() | ast.Constant(str())]):
            return _OPTIONAL, POSSIBLE
    return POSSIBLE, POSSIBLE


def either_way(name: str, values: tuple[str, ...], *, is_among: bool) -> tuple[Branch, Branch]:
    holds, fails = (Condition(name, values, each, 1) for each in (is_among, not is_among))
    return Branch(conditions=(holds,)), Branch(conditions=(fails,))


def hides_failures(statement: ast.Try | ast.TryStar) -> bool:
    """Whether one of its handlers goes on after the kind of error that a missing API gives."""
    return not all(map(_fails_again, filter(catches_a_missing_api, statement.handlers)))


def catches_a_missing_api(handler: ast.ExceptHandler) -> bool:
    # A name that is not a class's holds some tuple of errors.
    names = words(handler.type) if handler.type else "errors"
    return bool(_HIDES_A_MISSING_API.search(names)) or names.islower() or names.isupper()


def imports_that_handlers_need(statement: ast.Try | ast.TryStar) -> list[ast.stmt]:
    """`except lib.Error` cannot catch a failure to import `lib`."""
    first = statement.handlers[0].type if statement.handlers else None
    if not (isinstance(first, ast.Attribute) and isinstance(head := statement.body[0], ast.Import)):
        return []
    return [head] if head.names[0].name == words(first).split()[0] else []


def _fails_again(handler: ast.ExceptHandler) -> bool:
    return isinstance(handler.body[-1], ast.Raise) and "Skip" not in words(handler.body[-1])


def after_success(statement: ast.Try | ast.TryStar) -> Branch:
    """For the `else` of a `try` that hides failures."""
    match statement.body:
        case [ast.Import([ast.alias(module)])] if "." not in module:
            return if_installed(module)[0]
    return GUARDED


def expects_failures(node: ast.expr) -> bool:
    """For a context manager or a decorator, such as `pytest.raises(...)` or `skipif(...)`."""
    if not isinstance(node, ast.Call):
        return bool(_EXPECTS_ERRORS.search(words(node)))
    is_given_errors = any(
        words(each).endswith(("ImportError", "AttributeError")) for each in node.args
    )
    return is_given_errors or expects_failures(node.func)


def leaves(block: list[ast.stmt]) -> bool:
    """Whether it ends by skipping what follows it, other than with an error."""
    match block[-1:]:
        case [ast.Return() | ast.Continue() | ast.Break()]:
            return True
        case [ast.Raise() as error]:
            return bool(re.search("Skip|NotImplemented", words(error)))
        case [ast.Expr(ast.Call(function))]:
            return bool(re.search(r"\b(skip|skipTest|xfail)\b", words(function)))
    return False
