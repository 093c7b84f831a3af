"""What a path can turn out to stand for."""

from collections.abc import Iterable
from enum import Enum
from typing import Literal

from msgspec import Struct

from lockgen.api.distribution import Module
from lockgen.api.summary import CALL, INSTANCE, Body, Class, Function


class Vague(Enum):
    SOMETHING = "it exists, but what it is cannot be told"
    UNKNOWN = "whether it exists cannot be told"


class Standard(Struct, frozen=True):
    """Something from the standard library."""

    name: str

    @property
    def is_made(self) -> bool:
        """It is a result or an instance, or a part of one."""
        return CALL in self.name or INSTANCE in self.name


class ClassValue(Struct, eq=False):
    module: Module
    file: str
    path: str
    definition: Class


class Instance(Struct, frozen=True):
    of: ClassValue
    is_exact: bool
    """False where it is known only from an annotation, so that it may be of a subclass."""


class FunctionValue(Struct, eq=False):
    module: Module
    file: str
    path: str
    definition: Function

    @property
    def body(self) -> Body | None:
        return self.module.distribution.body(self.module, self.file, self.definition)

    @property
    def text(self) -> str:
        return self.module.distribution.function_text(self.file, self.definition)


class Method(Struct, frozen=True):
    """A function whose first parameter is already given."""

    function: FunctionValue
    receiver: Instance


class Either(Struct, frozen=True):
    options: "tuple[Value, ...]"


class Missing(Struct, frozen=True):
    """The summaries do not show it. The module's text may still cast doubt on that."""

    kind: Literal["module", "name", "member"]
    owner: str
    """The dotted name of what lacks it. Empty for a top-level module."""
    name: str
    searched: tuple[Module, ...] = ()
    receiver: Instance | ClassValue | None = None

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}".lstrip(".")


Value = (
    Vague | Standard | Module | ClassValue | Instance | FunctionValue | Method | Either | Missing
)
SOMETHING, UNKNOWN = Vague.SOMETHING, Vague.UNKNOWN


def either(values: Iterable[Value]) -> Value:
    options = tuple(dict.fromkeys(values))
    if len(options) == 1:
        return options[0]
    return Either(options) if 1 < len(options) < 6 else SOMETHING


def qualified_name(value: ClassValue | FunctionValue) -> str:
    return f"{value.module.name}.{value.definition.name}"


def module_of(value: Value) -> Module | None:
    """The one that defines it, or its class."""
    match value:
        case Module():
            return value
        case ClassValue() | FunctionValue():
            return value.module
        case Instance():
            return value.of.module
        case Method():
            return value.function.module
    return None
