"""Finding a module, and a name in it, through re-exports, `*`, stubs and binaries."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

from lockgen.api.distribution import Module
from lockgen.api.dynamic_names import DynamicNames
from lockgen.api.environment import Environment
from lockgen.api.summary import Summary, module_path
from lockgen.api.values import SOMETHING, UNKNOWN, FunctionValue, Missing, Standard, Vague, Value
from lockgen.rules.standard_library import standard_modules

_ADDS_MODULES = re.compile(r"__path__ ?(?:\+?=[^=]|\.(?:append|insert|extend))|meta_path")
_STORES_MODULES = re.compile(
    r"sys\.modules(?:\[(?!__name__\])[^\n]*\] = |\.setdefault|\.update)|\n[\w.]+\(__name__, .*\{"
)
_PART_OF_ALL = re.compile(r"(?m)^__all__ \+?= (?:(\w+)\.__all__|\[((?:\s*[\"']\w+[\"'],?)*\s*)\])$")
# Past this many stars, looking for the word first is quicker than reading each module.
_FEW_STARS = 3
_SHORTEST_LIST = 5


class ModuleNames(ABC):
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.circles = 0
        """How often a lookup has led back to itself, as modules that star each other do."""
        self._unfinished: set[tuple[Module, str]] = set()
        self._names: dict[tuple[Module, str], Value] = {}

    @abstractmethod
    def resolve(self, path: str) -> Value: ...

    def import_module(self, name: str) -> Value:
        parent_name, _, last = name.rpartition(".")
        top = name.partition(".")[0]
        if top in standard_modules():
            return Standard(name)
        if module := self.environment.module(name):
            summary = None if module.is_package else self.summary_of(module)
            is_a_tombstone = summary and summary.only_refuses
            return Missing("module", parent_name, last, (module,)) if is_a_tombstone else module
        if not parent_name:
            return self._absent(name)
        parent = self.resolve(module_path(parent_name))
        if not isinstance(parent, Module):
            return parent if isinstance(parent, Missing) else UNKNOWN
        if not parent.distribution.is_built or not parent.is_package or self._may_add(parent, last):
            return UNKNOWN
        return Missing("module", parent_name, last, (parent,))

    def _absent(self, top: str) -> Value:
        environment = self.environment
        if environment.project.importable(top, lambda: False) or environment.has_unopened:
            return UNKNOWN
        if (name := environment.namesake(top)) is None:
            return Missing("module", "", top)
        owner = environment.distribution(name)
        if owner is None or not owner.is_built:
            return UNKNOWN
        return Missing("module", "", top, (Module(top, owner),))

    def summary_of(self, module: Module) -> Summary | None:
        return self.environment.summary(module, module.source) if module.source else None

    def name_in(self, module: Module, name: str) -> Value:
        key = module, name
        if (found := self._names.get(key)) is not None:
            return found
        submodule = self.environment.module(f"{module.name}.{name}")
        if key in self._unfinished:
            self.circles += 1
            return submodule or Missing("name", module.name, name)
        circles = self.circles
        self._unfinished.add(key)
        try:
            found = self._look_up(module, name, submodule)
        finally:
            self._unfinished.remove(key)
        if self.is_final(found, circles):
            self._names[key] = found
        return found

    def is_final(self, found: Value, circles: int) -> bool:
        """What was missing from a lookup that ran in a circle may be found once that is over."""
        return not (isinstance(found, Missing) and self._unfinished and circles != self.circles)

    def _look_up(self, module: Module, name: str, submodule: Module | None) -> Value:
        summary = self.summary_of(module)
        if summary and name in summary.names:
            if summary.names[name] == f"{module_path(module.name)}.{name}":
                return submodule or SOMETHING
            found = self._bound(summary.names[name])
            return self._more_exactly(module, name, found)
        # A computed `__all__` may keep back what a star seems to give, as NumPy's does `object`.
        has_hook = summary and summary.stars and module.stub and "__getattr__" in summary.names
        is_refused = has_hook and isinstance(self._made(module, name), Missing)
        if is_refused and not self._in_stub(module, name):
            return Missing("name", module.name, name, (module,))
        searched, is_sure = [module], bool(summary or not module.source)
        # A function often has the name of the module that it is taken from.
        for other in self._starred(module, summary, name, submodule) if summary else ():
            found = self.name_in(other, name) if isinstance(other, Module) else UNKNOWN
            is_imported = isinstance(found, Standard) and not found.is_made
            if (
                is_imported
                and found != Standard("builtins.None")
                and self._keeps_to_itself(other, name)
            ):
                continue
            if not isinstance(found, Missing) and self._leaves_out(other, name):
                continue
            if isinstance(found, Missing):
                searched += found.searched
            elif found is UNKNOWN:
                is_sure = False
            else:
                return self._more_exactly(module, name, found)
        if submodule:
            return submodule
        if name.startswith("__") and name != "__version__":
            return UNKNOWN
        made = self._made(module, name) if summary else None
        if isinstance(made, Missing) and not module.stub:
            return made
        known = self._in_stub(module, name) or made
        if known and not (known is UNKNOWN and self._lists_its_names(module)):
            return known
        if module.is_package and module.source and self._has_an_importer_for(module, name):
            return UNKNOWN
        # Without a hook for its old names, it may get them from a star that its stub leaves out.
        is_sure = is_sure or (bool(has_hook) and self._lists_its_names(module))
        # A binary is searched only once something depends on the answer.
        is_listed = name[0] != "_" if module.stub else module.distribution.is_built
        if is_sure and (module.source or module.binary or is_listed):
            return Missing("name", module.name, name, tuple(dict.fromkeys(searched)))
        return UNKNOWN

    def _keeps_to_itself(self, module: Value, name: str) -> bool:
        """A computed `__all__` is most unlikely to hold a name that it does not spell out."""
        if not (isinstance(module, Module) and (summary := self.summary_of(module))):
            return False
        if summary.exported is not None or not {"__all__", name} <= summary.names.keys():
            return False
        lists = re.findall(r"__all__ \+?= [^]]*", module.distribution.text(module.source or ""))
        return not any(re.search(rf"\b{name}\b", each) for each in lists)

    def _leaves_out(self, module: Value, name: str) -> bool:
        """Where `__all__` only adds up lists and other modules' own, as `numpy.core`'s does."""
        if not (isinstance(module, Module) and module.is_package and module.source):
            return False
        text = module.distribution.text(module.source)
        parts = _PART_OF_ALL.findall(text)
        if not parts or len(parts) != len(re.findall(r"(?<![.\w])__all__", text)):
            return False
        if any(re.search(rf"\b{name}\b", listed) for _, listed in parts):
            return False
        others = (self.resolve(f"{module_path(module.name)}.{each}") for each, _ in parts if each)
        return all(isinstance(each, Module) and not self._exports(each, name) for each in others)

    def _exports(self, module: Module, name: str) -> bool:
        if (summary := self.summary_of(module)) and summary.exported is not None:
            return name in summary.exported
        return not isinstance(self.name_in(module, name), Missing)

    def _more_exactly(self, module: Module, name: str, found: Value) -> Value:
        """A stub may know what something is that the source only takes from a binary."""
        in_stub = self._in_stub(module, name) if found is SOMETHING else None
        return found if in_stub in (None, UNKNOWN) else in_stub or found

    def _bound(self, path: str) -> Value:
        found = self.resolve(path)
        return SOMETHING if isinstance(found, Missing | Vague) else found

    def _starred(
        self, module: Module, summary: Summary, name: str, submodule: Module | None
    ) -> Iterator[Value]:
        """The modules that could give the name: the last import first, or one named like it."""
        stars, is_long = summary.stars[::-1], len(summary.stars) > _FEW_STARS
        if is_long:
            stars.sort(
                key=lambda star: star.rpartition(".")[2].replace("_", "") not in name.lower()
            )
        for star in stars:
            other = self.environment.module(star)
            if submodule and other is not submodule:
                continue
            if other is None:
                # A star of one of its own modules that does not exist is only for type checkers.
                if not (module.distribution.is_built and star.startswith(f"{module.name}.")):
                    yield UNKNOWN
            elif not is_long or self._may_have(other, name, set()):
                inner = self.summary_of(other)
                if inner is None or inner.exported is None or name in inner.exported:
                    yield other

    def _may_have(self, module: Module, name: str, seen: set[Module]) -> bool:
        seen.add(module)
        if not module.source or not self.environment.affords(module.distribution, module.source):
            return True
        if not module.is_package and module.distribution.may_define(module.source, name):
            return True
        if not module.is_package:
            return False
        summary = self.summary_of(module)
        if summary is None or name in summary.names:
            return True
        if f"{module.name}.{name}" in module.distribution.modules:
            return True
        stars = [self.environment.module(star) for star in summary.stars]
        return not stars or any(
            each is None or (each not in seen and self._may_have(each, name, seen))
            for each in stars
        )

    def _in_stub(self, module: Module, name: str) -> Value | None:
        stub = self.environment.summary(module, module.stub) if module.stub else None
        if stub is None:
            return UNKNOWN if module.stub else None
        if name in stub.names:
            path = stub.names[name]
            return self._bound(path.replace("#", "#stub", 1) if "#" in path else path)
        if "__getattr__" in stub.names:
            return UNKNOWN
        others = (self.environment.module(star) for star in stub.stars)
        found = (self.name_in(other, name) for other in others if other)
        return next((each for each in found if not isinstance(each, Missing)), None)

    def _made(self, module: Module, name: str) -> Value | None:
        """What the module's own run-time tricks say about the name."""
        assert module.source
        dynamic = module.distribution.dynamic_names(module.source)
        here = module_path(module.name)
        if dynamic.hook_factory:
            factory = self.resolve(f"{here}.{dynamic.hook_factory}")
            has_other_ways = dynamic.is_open or dynamic.served or dynamic.borrowed_from
            if has_other_ways or not isinstance(factory, FunctionValue):
                return UNKNOWN
            maker = factory.module.distribution
            dynamic = maker.dynamic_names(factory.file, factory.definition.name)
        if name in dynamic.refused:
            return Missing("name", module.name, name, (module,))
        if name in dynamic.served:
            return SOMETHING
        for lender in self.lenders(module, dynamic):
            if not isinstance(lender, Module):
                if not dynamic.served:
                    return UNKNOWN
            elif not isinstance(found := self.name_in(lender, name), Missing):
                return found
        return UNKNOWN if dynamic.is_open else None

    def lenders(self, module: Module, dynamic: DynamicNames) -> Iterator[Value]:
        """What the module takes names from while it runs."""
        for each in dynamic.borrowed_from:
            yield self.resolve(each if ":" in each else f"{module_path(module.name)}.{each}")

    def _lists_its_names(self, module: Module) -> bool:
        """A stub lists what its module makes. A short one is there for something else."""
        stub = self.environment.summary(module, module.stub) if module.stub else None
        if not (stub and module.source) or "__getattr__" in stub.names or stub.stars:
            return False
        is_loaded_from_it = "attach_stub" in module.distribution.text(module.source)
        return is_loaded_from_it or len(stub.names) >= _SHORTEST_LIST

    def _has_an_importer_for(self, package: Module, name: str) -> bool:
        """As `pkg_resources.extern` has for the copies that it lists."""
        text = package.distribution.text(package.source or "")
        return "meta_path" in text and bool(re.search(rf"[\"']{re.escape(name)}[\"']", text))

    def wraps_a_binary(self, package: Module) -> bool:
        """As `cv2` is only the loader of `cv2.cv2`, which makes its names and submodules."""
        inner = self.environment.module(f"{package.name}.{package.name}")
        return bool(inner and inner.binary)

    def _may_add(self, parent: Module, name: str) -> bool:
        """Whether a package above puts modules of its own making into `sys.modules`."""
        above: Module | None = parent
        while above:
            if above.binary or self.wraps_a_binary(above):
                return True
            text = above.distribution.text(above.source) if above.source else ""
            if _ADDS_MODULES.search(text):
                return True
            if _STORES_MODULES.search(text) and re.search(rf"[\"'.]{re.escape(name)}[\"'.]", text):
                return True
            outer = above.name.rpartition(".")[0]
            above = self.environment.module(outer) if outer else None
        return False
