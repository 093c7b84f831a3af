"""The settings of PDM, Poetry and Pipenv that decide which releases are chosen."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from lockgen.inputs.date_limits import DateLimit, parse_cutoff
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.selection import EVERY_PACKAGE
from lockgen.inputs.specification import Specification
from lockgen.inputs.tables import Table
from lockgen.model.requirements import requirement_name
from lockgen.model.secrets import without_login


def apply_pdm_selection(pyproject: Table, path: Path, spec: Specification) -> None:
    # Older releases of PDM kept two of these directly under [tool.pdm].
    older, table = pyproject.under("tool", "pdm"), pyproject.under("tool", "pdm", "resolution")
    for each, key in ((older, "allow_prereleases"), (table, "allow-prereleases")):
        if (allowed := each.get(key, bool)) is not None:
            spec.selection.prereleases[EVERY_PACKAGE] = allowed
    with spec.reading_overrides() as overrides:
        for each in (older, table):
            for name, value in (each.get("overrides", dict[str, str]) or {}).items():
                line = each.place(name).line or 1, _pdm_override(name, value.strip())
                RequirementsReader(overrides).read_lines(path, [line], constraints=True)
    for name in _names(table, "excludes"):
        spec.selection.exclude(requirement_name(name))
    _select_formats(table, spec)
    exceptions = table.get("exclude-newer-override", dict[str, Any]) or {}
    if exceptions or "exclude-newer" in table.data:
        place = table.place("exclude-newer")
        default = parse_cutoff(table.data.get("exclude-newer"), place, includes_day=False)
        packages = {
            str(canonicalize_name(name)): parse_cutoff(value, place, includes_day=False)
            for name, value in exceptions.items()
        }
        spec.selection.date_limits.append(DateLimit(place, default, packages))


def _pdm_override(name: str, value: str) -> str:
    """The value is a version, a range or a URL."""
    if ":" in value:
        return f"{name} @ {value}"
    return f"{name}=={value}" if value[:1].isdigit() else name + value.removeprefix("*")


def apply_poetry_toml(folder: Path, sources: Mapping[str, str], spec: Specification) -> None:
    """`sources` are the project's indexes by name."""
    settings = Table.in_file(folder / "poetry.toml", spec.root)
    _select_formats(settings.under("installer"), spec)
    solver = settings.under("solver")
    if days := solver.get("min-release-age", int):
        place = solver.place("min-release-age")
        packages = map(canonicalize_name, _names(solver, "min-release-age-exclude"))
        exempt = _names(solver, "min-release-age-exclude-source")
        indexes = (without_login(sources.get(each.lower(), each)) for each in exempt)
        limit = DateLimit(
            place,
            parse_cutoff(f"{days} days", place),
            dict.fromkeys(packages),
            dict.fromkeys(indexes),
            admits_undated=True,
        )
        spec.selection.date_limits.append(limit)


def apply_pipenv_selection(table: Table, spec: Specification) -> None:
    if table.get("allow_prereleases", bool):
        spec.selection.prereleases[EVERY_PACKAGE] = True
    if period := table.get("cool-down-period", str):
        place = table.place("cool-down-period")
        spec.selection.date_limits.append(DateLimit(place, parse_cutoff(period, place)))


def _select_formats(table: Table, spec: Specification) -> None:
    spec.select_formats(_names(table, "only-binary"), _names(table, "no-binary"))


def _names(table: Table, key: str) -> list[str]:
    """A list, one text with commas, or a switch for all packages."""
    value = table.data.get(key)
    if isinstance(value, bool):
        return [EVERY_PACKAGE] if value else []
    names = value.split(",") if isinstance(value, str) else table.get(key, list[str]) or []
    return [name.strip() for name in names if name.strip()]
