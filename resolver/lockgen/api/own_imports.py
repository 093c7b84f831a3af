"""The import statements in the project's code, for verification to run."""

from collections.abc import Iterator
from typing import NamedTuple

from lockgen.api.project import Project, is_beside_the_program
from lockgen.api.summary import OWN, Function
from lockgen.model.errors import Place


class CodeImport(NamedTuple):
    module: str
    name: str | None
    """What `from module import` takes."""
    place: Place
    is_in_function: bool

    @property
    def statement(self) -> str:
        return f"from {self.module} import {self.name}" if self.name else f"import {self.module}"


def own_imports(project: Project, *, everywhere: bool) -> Iterator[CodeImport]:
    """But for the project's own modules, and those that an `if` or a `try` makes optional.

    Without `everywhere`, functions, tests and examples are left out too.
    """
    for name, path in project.roots.items():
        module = project.distribution.modules[name]
        if path not in project.code.roots or (is_beside_the_program(name) and not everywhere):
            continue
        summary = project.distribution.summary(module, module.source or "")
        bodies = [d.body for d in summary.definitions if isinstance(d, Function) and d.body]
        for code in (summary, *(bodies if everywhere else ())):
            for use in code.uses:
                is_optional = use.doubt or any(each.name != "__main__" for each in use.conditions)
                imported, _, taken = use.path.partition(":")
                top = imported.partition(".")[0]
                if use.kind != "import" or is_optional or top == OWN:
                    continue
                if not project.importable(top, lambda: False):
                    place = project.place(name, use.line)
                    yield CodeImport(imported, taken[1:] or None, place, code is not summary)
