"""A package's plain tests of its environment, which the lock decides."""

import ast
import re
from collections.abc import Callable

from lockgen.api.guards import Branch, either_way, if_installed, words

_SIGNS: dict[type, str] = {ast.Lt: "<", ast.GtE: ">="}


class VersionTests:
    def __init__(self, path_of: Callable[[ast.Name], str]) -> None:
        self._path_of = path_of
        self._variables: dict[str, str] = {}

    def assign(self, name: str, value: ast.expr) -> None:
        if module := self._version_in(value):
            self._variables[name] = module

    def branches(self, test: ast.expr) -> tuple[Branch, Branch] | None:
        """For a comparison of a version with a constant, or a test of an optional import."""
        match test:
            case ast.Compare(ast.Name() as name, [ast.IsNot()], [ast.Constant(None)]):
                return if_installed(module) if (module := self._module(name)) else None
            case ast.Compare(left, [operator], [right]) if module := self._version_in(left):
                parts = (each.value for each in ast.walk(right) if type(each) is ast.Constant)
                version, sign = ".".join(map(str, parts)), _SIGNS.get(type(operator))
                if sign and re.fullmatch(r"\d+(\.\d+)*", version):
                    return either_way(f"={module}", (sign, version), is_among=True)
        return None

    def _version_in(self, node: ast.expr) -> str | None:
        """The module whose whole version this is, or `python`."""
        match node:
            case ast.Name(name):
                return self._variables.get(name)
            case ast.Attribute(ast.Name("sys"), "version_info"):
                return "python"
            case ast.Attribute(ast.Name() as module, "__version__"):
                return self._module(module)
            case ast.Attribute(inner, "base_version"):
                return self._version_in(inner)
            case ast.Call(function, [inner]) if re.search("ersion|parse", words(function)):
                return self._version_in(inner)
        return None

    def _module(self, name: ast.Name) -> str | None:
        path = self._path_of(name)
        return path[:-1].partition(".")[0] if path[-1] == ":" and "#" not in path else None
