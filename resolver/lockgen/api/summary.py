"""What one module defines and uses.

Everything is referred to by a *path*: a root, and then steps that each follow a dot.

    numpy.linalg:            the module of that name
    train#3:                 the fourth definition in the module `train`
    @                        `self`
    ?                        something unknown
    pandas:.read_csv.().loc  an attribute of what a call returns

Besides a name and `()`, a step is `[]` for an index, `!` for a value that is annotated with the
class, or `^` for `super()` inside the class.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

FORMAT = 54
"""Part of the cache's keys. Raise it when the same source would be read or judged differently."""

SELF, UNKNOWN = "@", "?"
CALL, INDEX, INSTANCE, SUPER = "()", "[]", "!", "^"
OWN = "~"
"""The package that all of the project's modules are in, by their paths."""
EXERCISES = f"{OWN}. ."
"""How the name of an exercise's module starts. No path of the project's gives a space."""
NOT_CONSTANT = "?"
DATACLASS = "dataclasses:.dataclass"


class Condition(Struct, array_like=True, frozen=True, gc=False):
    """A test that the arguments of a call, or the lock, may decide."""

    name: str
    """A parameter, `+module` if that is installed, `<path` if that imports, or `=module`.

    For the last, `values` is an operator and the version that it compares the module's with.
    """
    values: tuple[str, ...]
    is_among: bool
    doubt: int
    """What it adds to the doubt of a use where nothing decides it."""


class Call(Struct, array_like=True, frozen=True, gc=False):
    positional: int = 0
    keywords: tuple[str, ...] = ()
    unpacks_args: bool = False
    unpacks_keywords: bool = False
    forwards: bool = False
    """It passes on the `**kwargs` of the function that it is in."""
    constants: tuple[tuple[int | str, str], ...] = ()
    """By position or keyword: a constant's `repr`, or `$name` for the caller's own parameter."""


class Use(Struct, array_like=True, frozen=True, gc=False):
    path: str
    kind: Literal["import", "load", "call", "store", "override", "stray", "fields", "syntax"]
    """A stray is a use of a member of something of unknown type. Its path is `PACKAGE?.name`.

    `fields` is the defining of a dataclass. `syntax` has no path.
    """
    line: int = 0
    call: Call | None = None
    doubt: int = 0
    """How many branches lead to it that nothing can decide."""
    conditions: tuple[Condition, ...] = ()


class Signature(Struct, array_like=True, frozen=True, gc=False):
    positional: tuple[str, ...]
    positional_only: int
    keyword_only: tuple[str, ...]
    defaults: dict[str, str]
    takes_args: bool
    takes_keywords: bool


class Body(Struct, array_like=True, gc=False):
    """What a function does when it is called."""

    signature: Signature
    uses: list[Use]
    returns: list[str]
    attributes: dict[str, str]
    """What it stores in `self`."""
    patches: list[str]
    tested: list[str]
    """The parameters that its conditions are about, or that it passes on."""
    only_refuses: bool
    """All that it does is to say that it was removed."""
    strays: list[str]
    """In a package, the methods that it calls on something of unknown type."""


class Function(Struct, array_like=True, tag="f", gc=False):
    name: str
    decorators: list[str]
    decorator_words: list[str]
    """The strings and keywords in its decorators' arguments, which may name old parameters."""
    overloads: list[int]
    owner: int | None
    text: int | None = None
    """Which of the outline's texts it is. None where the body was read with the module."""
    body: Body | None = None
    conditions: tuple[Condition, ...] | None = ()
    """Those under which it is defined. None where that is behind a guard."""


class Class(Struct, array_like=True, tag="c", gc=False):
    name: str
    decorators: list[str]
    decorator_words: list[str]
    bases: list[str]
    metaclass: str | None
    members: dict[str, str]
    fields: list[str]
    """The members that are annotated, from which a dataclass takes its parameters."""
    required: list[str] = []
    """The fields that have no default."""
    lines: dict[str, int] = {}
    """Where each method starts, in the user's own code."""


class ImportTime(Struct, array_like=True, gc=False):
    """What importing a package's module does, but for most uses of the package's own names."""

    modules: list[str]
    """Those of the same distribution that it is sure to import."""
    uses: list[Use]
    patches: list[str]


class Summary(Struct, array_like=True, gc=False):
    names: dict[str, str] = {}
    """What each global stands for once the module has run, under any condition."""
    stars: list[str] = []
    """The modules whose names it takes with `import *`."""
    exported: list[str] | None = None
    """`__all__`, where that is a plain list."""
    definitions: list[Function | Class] = []
    uses: list[Use] = []
    """Those that importing it makes, in the user's own code. A package's are in `ImportTime`."""
    patches: list[str] = []
    """The attributes that it sets on other things, as in `np.float = float`."""
    guarded: list[str] = []
    """The paths that it uses behind a guard, and the modules that it imports there."""
    flags: list[str] = []
    """Its globals that show what the environment is like, and so make a test a guard."""
    only_refuses: bool = False
    error: str | None = None
    """Why it could not be read."""


def own_uses(summary: Summary) -> Iterator[tuple[str, list[Use]]]:
    """Those in a module of the project, by the top-level definition that they are in, if any."""
    yield "", summary.uses
    for each in summary.definitions:
        if isinstance(each, Function) and each.body:
            yield each.name.partition(".")[0], each.body.uses


def module_path(name: str) -> str:
    return f"{name}:"


def dotted(path: str) -> str:
    """The path as it would be written, such as `pandas.read_csv().loc`."""
    return path.replace(":", "").replace(".()", "()").replace(".[]", "[]").replace(".!", "()")
