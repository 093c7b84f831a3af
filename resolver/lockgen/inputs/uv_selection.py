"""uv's settings that decide which releases are chosen. In a list of tables, earlier ones win."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from packaging.utils import canonicalize_name

from lockgen.inputs.date_limits import DateLimit, parse_cutoff
from lockgen.inputs.selection import EVERY_PACKAGE, Resolution
from lockgen.inputs.specification import Specification
from lockgen.inputs.tables import Table
from lockgen.inputs.uv_settings import UvSettings
from lockgen.model.errors import BadInput
from lockgen.model.secrets import without_login

_Prerelease = Literal["allow", "disallow", "explicit", "if-necessary", "if-necessary-or-explicit"]


def with_pip_tables(tables: Sequence[Table], *, pip_first: bool) -> list[Table]:
    """`uv pip` lets its own table win, and uv's other commands do not."""
    pip = [table.under("pip") for table in tables]
    return [*pip, *tables] if pip_first else [*tables, *pip]


def apply_uv_selection(tables: Sequence[Table], spec: Specification) -> None:
    """The requirements must have been read, since `prerelease = "explicit"` looks at them."""
    _refuse_unsupported(tables)
    _date_limit(tables, spec)
    _prereleases(tables, spec)
    if resolution := _first(tables, "resolution", Resolution):
        spec.selection.resolution = resolution
    spec.select_formats(
        only_binary=_packages(tables, "no-build", "only-binary", "no-build-package"),
        no_binary=_packages(tables, "no-binary", "no-binary-package"),
    )


def without_unused_sources(project: UvSettings, tables: Sequence[Table]) -> UvSettings:
    unused = set(_packages(tables, "no-sources", "no-sources-package"))
    sources = {
        name: source
        for name, source in project.sources.items()
        if unused.isdisjoint((EVERY_PACKAGE, canonicalize_name(name)))
    }
    return msgspec.structs.replace(project, sources=sources)


def _first(tables: Sequence[Table], key: str, shape: Any) -> Any:
    return next((table.get(key, shape) for table in tables if key in table.data), None)


def _refuse_unsupported(tables: Sequence[Table]) -> None:
    def refusal(key: str, hint: str) -> BadInput:
        place = next(table.place(key) for table in tables if key in table.data)
        return BadInput(f"lockgen cannot obey uv's `{key}`", hint, place=place)

    # `auto` asks for the build that fits the GPU, which lockgen chooses anyway.
    if _first(tables, "torch-backend", str) not in (None, "auto"):
        raise refusal("torch-backend", "name PyTorch's index for that build in its place")
    if _first(tables, "no-deps", bool):
        raise refusal("no-deps", "list what to leave out under `exclude-dependencies`")


def _date_limit(tables: Sequence[Table], spec: Specification) -> None:
    place, default, packages, indexes = None, None, {}, {}
    for table in reversed(tables):
        for index in table.get("index", list[dict[str, Any]]) or ():
            if "exclude-newer" in index:
                place = table.place("exclude-newer")
                url = without_login(str(index.get("url")))
                indexes[url] = parse_cutoff(index["exclude-newer"], place)
        for name, value in (table.get("exclude-newer-package", dict[str, Any]) or {}).items():
            place = table.place("exclude-newer-package")
            packages[str(canonicalize_name(name))] = parse_cutoff(value, place)
        if "exclude-newer" in table.data:
            place = table.place("exclude-newer")
            default = parse_cutoff(table.data["exclude-newer"], place)
    if place:
        spec.selection.date_limits.append(DateLimit(place, default, packages, indexes))


def _prereleases(tables: Sequence[Table], spec: Specification) -> None:
    modes: dict[str, str] = {}
    for table in reversed(tables):
        if mode := _first([table], "prerelease", _Prerelease):
            modes[EVERY_PACKAGE] = mode
        for name, mode in (table.get("prerelease-package", dict[str, _Prerelease]) or {}).items():
            modes[canonicalize_name(name)] = mode
    if "explicit" in modes.values():
        for stated in (*spec.requirements, *spec.constraints, *spec.overrides):
            is_explicit = modes.get(stated.name, modes.get(EVERY_PACKAGE)) == "explicit"
            if is_explicit and stated.requirement.specifier.prereleases:
                modes[stated.name] = "if-necessary"
    meanings = {"allow": True, "disallow": False, "explicit": False}
    spec.selection.prereleases |= {name: meanings.get(mode) for name, mode in modes.items()}


def _packages(tables: Sequence[Table], *keys: str) -> Iterator[str]:
    """Each key holds a switch for all packages, or a list of them."""
    for key in keys:
        values = [table.data[key] for table in tables if key in table.data]
        if next((each for each in values if isinstance(each, bool)), False):
            yield EVERY_PACKAGE
        for table in reversed(tables):
            if not isinstance(table.data.get(key), bool):
                yield from map(canonicalize_name, table.get(key, list[str]) or ())
