"""What a path stands for in one environment."""

import builtins

from lockgen.api.distribution import Module
from lockgen.api.environment import Environment, NotRead
from lockgen.api.expressions import NONE
from lockgen.api.module_names import ModuleNames
from lockgen.api.summary import CALL, INDEX, INSTANCE, SELF, SUPER, Body, Class, Use
from lockgen.api.values import (
    SOMETHING,
    UNKNOWN,
    ClassValue,
    Either,
    FunctionValue,
    Instance,
    Method,
    Missing,
    Standard,
    Vague,
    Value,
    either,
    qualified_name,
)
from lockgen.rules.standard_library import standard_members

_ADD_NOTHING = {"enum.Enum", "builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"}
_ADD_NOTHING |= {f"typing.{name}" for name in ("Iterable", "Sized", "Container")}
_LONGEST_PATH = 400


class Lookup(ModuleNames):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self._values: dict[str, Value] = {}
        self._attributes: dict[ClassValue, dict[str, str]] = {}
        self._ancestors: dict[ClassValue, list[Value]] = {}

    def resolve(self, path: str) -> Value:
        """`self` must have been replaced, which `in_context` does."""
        if (value := self._values.get(path)) is None:
            self._values[path] = UNKNOWN  # for a path that leads back to itself
            circles = self.circles
            try:
                value = self._values[path] = self._resolve(path)
            except (NotRead, RecursionError):
                value = UNKNOWN
            if not self.is_final(value, circles):
                del self._values[path]
        return value

    def exact(self, use: Use, path: str) -> Use | None:
        """The use as far as it matters: up to what is missing, if anything is.

        None where it only uses what a missing function or class would have given.
        """
        if use.kind == "override" or not isinstance(self.resolve(path), Missing):
            return Use(path, use.kind, 0, use.call)
        short = path
        while short[-1] != ":" and isinstance(
            self.resolve(before := short.rpartition(".")[0]), Missing
        ):
            short = before
        if CALL in path[len(short) :] or INSTANCE in path[len(short) :]:
            return None
        return Use(short, use.kind if short == path or use.kind == "import" else "load")

    def ancestors(self, of: ClassValue) -> list[Value]:
        """The class and all that it inherits from, in the order in which Python searches them."""
        if of not in self._ancestors:
            self._ancestors[of] = [of]
            found: list[Value] = [of]
            for base in (self.within(of, each) for each in of.definition.bases):
                if isinstance(base, ClassValue):
                    found += self.ancestors(base)
                elif not (isinstance(base, Standard) and base.name in _ADD_NOTHING):
                    # What `namedtuple` or `with_metaclass` makes may have any member.
                    is_known = isinstance(base, Standard) and f".{CALL}" not in base.name
                    found.append(base if is_known else UNKNOWN)
            # A base that several share comes after the last of them.
            self._ancestors[of] = list(dict.fromkeys(reversed(found)))[::-1]
        return self._ancestors[of]

    def within(self, place: ClassValue | FunctionValue, path: str) -> Value:
        """For a path that stands in this definition, which may be in a stub."""
        return self.resolve(path.replace("#", "#stub", 1) if place.file[-1] == "i" else path)

    def member(self, receiver: Instance | ClassValue, name: str, *, skip: int = 0) -> Value:
        of = receiver.of if isinstance(receiver, Instance) else receiver
        ancestors, is_sure = self.ancestors(of)[skip:], True
        for each in ancestors:
            if isinstance(each, ClassValue):
                if path := each.definition.members.get(name):
                    value = self._as_member(self.within(each, path), receiver)
                    is_unset = value is SOMETHING or path == NONE
                    found = self._attribute(receiver, name) if is_unset else value
                    return (found or SOMETHING) if is_sure else SOMETHING
            elif isinstance(each, Standard):
                if _standard_class_may_have(each, name):
                    return Standard(f"{each.name}.{name}")
            else:
                is_sure = False
        if found := self._attribute(receiver, name):
            return found
        metaclass = of.definition.metaclass if receiver is of else None
        made_by = self.within(of, metaclass) if metaclass else None
        if isinstance(made_by, ClassValue) and name in made_by.definition.members:
            return SOMETHING
        if not is_sure or name.startswith("__") or name in ("name", "value"):
            return UNKNOWN
        searched = dict.fromkeys(each.module for each in ancestors if isinstance(each, ClassValue))
        # The user's own class goes by the package's class that it inherits from.
        named = (e for e in ancestors if isinstance(e, ClassValue) and e.module.distribution.name)
        return Missing("member", qualified_name(next(named, of)), name, tuple(searched), receiver)

    def getter(self, path: str) -> Method | None:
        """The property that the path's last step runs, if it is one."""
        before, _, name = path.rpartition(".")
        if before and isinstance(receiver := self.resolve(before), Instance):
            for each in self.ancestors(receiver.of):
                if isinstance(each, ClassValue) and name in each.definition.members:
                    found = self.within(each, each.definition.members[name])
                    if isinstance(found, FunctionValue) and "property" in str(
                        found.definition.decorators
                    ):
                        return Method(found, receiver)
                    break
        return None

    def result(self, function: FunctionValue, receiver: Instance | None) -> Value:
        """What a call gives, by the annotations, or else by what the function returns."""
        variants = self.overloads(function) or [function]
        paths = [p for each in variants for p in (each.body.returns if each.body else ["?"])]
        known = (in_context(path, receiver) for path in dict.fromkeys(paths) if path != NONE)
        values = [self.within(function, path) for path in known]
        if any(isinstance(each, Vague | Missing) for each in values):
            return SOMETHING
        return either(values)

    def overloads(self, function: FunctionValue) -> list[FunctionValue]:
        numbers = function.definition.overloads
        found = [self.within(function, f"{function.module.name}#{n}:") for n in numbers]
        if numbers and function.file[-1] == "i":
            found.append(function)
        return [each for each in found if isinstance(each, FunctionValue)]

    def _resolve(self, path: str) -> Value:
        if path[-1] == ":":
            return self._definition(path) if "#" in path else self.import_module(path[:-1])
        before, _, step = path.rpartition(".")
        if not before or len(path) > _LONGEST_PATH:
            return UNKNOWN
        if before[-1] == SUPER:
            owner = self.resolve(before[:-2])
            if isinstance(owner, ClassValue):
                return self.member(Instance(owner, True), step, skip=1)
            return UNKNOWN
        return self._step(self.resolve(before), step)

    def _definition(self, path: str) -> Value:
        name, _, number = path[:-1].partition("#")
        module = self.environment.module(name)
        file = module and (module.stub if number.startswith("stub") else module.source)
        if not (module and file and (summary := self.environment.summary(module, file))):
            return UNKNOWN
        definition = summary.definitions[int(number.removeprefix("stub"))]
        if isinstance(definition, Class):
            return ClassValue(module, file, path, definition)
        return FunctionValue(module, file, path, definition)

    def _step(self, value: Value, step: str) -> Value:
        match value:
            case Module():
                return self.name_in(value, step) if step.isidentifier() else UNKNOWN
            case Standard() if step in (CALL, INSTANCE) and value.name.startswith("typing"):
                return UNKNOWN
            case Standard():
                return Standard(f"{value.name}.{step}") if step != INDEX else self._indexed(value)
            case Missing():
                return value
            case ClassValue() if step in (CALL, INSTANCE):
                return Instance(value, step == CALL and "__new__" not in value.definition.members)
            case ClassValue() if step != SUPER:
                return value if step == INDEX else self.member(value, step)
            case Instance() if step == "__class__":
                return value.of
            case Instance() if step == CALL:
                return self._step(self.member(value, "__call__"), CALL)
            case Instance() if step.isidentifier():
                return self.member(value, step)
            case FunctionValue() if step == CALL:
                return self.result(value, None)
            case Method() if step == CALL:
                return self.result(value.function, value.receiver)
            case Either():
                return _combined([self._step(each, step) for each in value.options])
        return UNKNOWN

    def _indexed(self, value: Standard) -> Value:
        """`Generic[T]` is still that class, but an item of a list can be anything."""
        return UNKNOWN if value.name[-1] in ")!" or value.name.endswith(".modules") else value

    def _as_member(self, value: Value, receiver: Instance | ClassValue) -> Value:
        if isinstance(value, Vague | Missing):
            return SOMETHING
        if isinstance(value, Instance) and isinstance(self.member(value, "__get__"), Method):
            return SOMETHING
        if not isinstance(value, FunctionValue):
            return value
        decorators = " ".join(value.definition.decorators)
        instance = receiver if isinstance(receiver, Instance) else None
        if "staticmethod" in decorators:
            return value
        if "classmethod" in decorators and "property" not in decorators:
            return Method(value, instance or Instance(receiver, True))  # type: ignore[arg-type]
        if "property" in decorators or "cache_readonly" in decorators:
            if instance and value.body and value.body.only_refuses:
                owner, _, name = qualified_name(value).rpartition(".")
                return Missing("member", owner, name, (value.module,))
            return self.result(value, instance) if instance else SOMETHING
        return Method(value, instance) if instance else value

    def _attribute(self, receiver: Instance | ClassValue, name: str) -> Value | None:
        """What a constructor stores under the name, itself or through a method that it calls."""
        if not isinstance(receiver, Instance):
            return None
        if receiver.of not in self._attributes:
            found = self._attributes[receiver.of] = {}
            for each in self.ancestors(receiver.of)[::-1]:
                if isinstance(each, ClassValue) and (body := self._body(each, "__init__")):
                    called = (use.path[2:] for use in body.uses if use.call and use.path[0] == SELF)
                    for inner in filter(None, (self._body(each, method) for method in called)):
                        found.update(inner.attributes)
                    found.update(body.attributes)
        if (path := self._attributes[receiver.of].get(name)) is None:
            return None
        value = self.resolve(in_context(path, receiver))
        return SOMETHING if isinstance(value, Vague | Missing) or path == NONE else value

    def _body(self, of: ClassValue, name: str) -> Body | None:
        path = of.definition.members.get(name)
        method = self.within(of, path) if path else None
        return method.body if isinstance(method, FunctionValue) else None


def in_context(path: str, receiver: Instance | None) -> str:
    """With `self` replaced by a path that means the same in another environment."""
    if path[0] != SELF or receiver is None:
        return path
    of = receiver.of
    root = f"{of.module.name}:.{of.definition.name}" if of.module.distribution.name else of.path
    return f"{root}.{CALL if receiver.is_exact else INSTANCE}{path[1:]}"


def _standard_class_may_have(base: Standard, name: str) -> bool:
    module, _, last = base.name.rpartition(".")
    if module == "builtins":
        return hasattr(getattr(builtins, last, None), name)
    return name in standard_members() or name[0] == "_" or not name.islower()


def _combined(values: list[Value]) -> Value:
    """A value of several possible types lacks a name only if they all do."""
    if UNKNOWN in values:
        return UNKNOWN
    found = [each for each in values if not isinstance(each, Missing)]
    return (SOMETHING if SOMETHING in found else either(found)) if found else _likeliest(values)


def _likeliest(values: list[Value]) -> Value:
    """As `read_csv` gives a DataFrame far more often than its small reader of chunks."""

    def size(value: Value) -> int:
        receiver = value.receiver if isinstance(value, Missing) else None
        return len(receiver.of.definition.members) if isinstance(receiver, Instance) else 0

    return max(values, key=size)
