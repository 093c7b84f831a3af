"""Which locked package each import in the user's code belongs to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lockgen.api.own_imports import CodeImport
from lockgen.lockfile.record import Lock
from lockgen.model.text import listed
from lockgen.rules.standard_library import standard_modules
from lockgen.verify.site_packages import SitePackages


def by_package(
    imports: Sequence[CodeImport], lock: Lock, installed: SitePackages
) -> dict[str, list[CodeImport]]:
    """The distinct imports that each locked package serves."""
    found: dict[str, dict[str, CodeImport]] = defaultdict(dict)
    for each in imports:
        owner = _owner(each, installed)
        if owner and owner in lock.pins:
            found[owner].setdefault(each.statement, each)
    return {name: list(found[name].values()) for name in sorted(found)}


def missing_notes(imports: Sequence[CodeImport], installed: SitePackages) -> Iterator[str]:
    """No failure, since the image or the job's own path may hold the module."""
    missing: dict[str, CodeImport] = {}
    for each in imports:
        top = each.module.partition(".")[0]
        is_known = top in standard_modules() or installed.has_top_level(top)
        if not (is_known or each.is_in_function):
            missing.setdefault(top, each)
    if missing:
        where = listed(f"{top} ({each.place})" for top, each in missing.items())
        yield f"your code imports {where}, which no locked package provides"


def import_script(imports: Sequence[CodeImport]) -> str:
    return "".join(f"{each.statement}\n" for each in imports)


def _owner(each: CodeImport, installed: SitePackages) -> str | None:
    return installed.distribution_of(".".join(filter(None, (each.module, each.name))))
