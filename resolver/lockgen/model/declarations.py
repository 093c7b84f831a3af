"""What a distribution declares about itself, before any target is considered."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Literal

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.utils import canonicalize_name

from lockgen.model.requirements import parse_requirement

_ONLY_WITH_EXTRA = re.compile(
    r""";\s*(?:(?:\([^()]*\)|(?:(?! or )[^();])+) and )?extra\s*==\s*["']([\w.-]+)["']\s*$"""
)

_NEEDED_HEADER = re.compile(
    r"\n((?:name|version|requires-dist|requires-python|provides-extra):.*(?:\n[ \t].*)*)", re.I
)

_CLAUSE = re.compile(r"(===|[<>]=?|[=!]=)\s*([^\s,()<>=!~]+)")


class Declaration(msgspec.Struct, frozen=True, array_like=True):
    requires: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    requires_python: str | None = None
    compiles: bool = False
    assumed: str | None = None
    broken: str | None = None
    """Why the distribution cannot be read at all."""
    name: str | None = None
    version: str | None = None
    may_use_cuda: bool = True
    """False where a description exists and never mentions it."""
    modules: tuple[str, ...] = ()
    """Its top-level modules, where reading the metadata showed the wheel's directory anyway."""
    builds_with_torch: bool = False
    """Its build imports torch, and does not ask for it."""
    build_requires: tuple[str, ...] | None = None
    """What its build asks for, where setuptools is the backend."""
    builds_with_pkg_resources: bool = False
    is_computed: bool = False
    """Its build works them out, so any that are given here are those of the publisher's machine."""
    setup_needs: tuple[str, ...] = ()
    """The modules and old features that its setup.py relies on."""

    def built_like(self, source: "Declaration") -> "Declaration":
        """A wheel can stand in for a source release's dependencies, but not for its build."""
        return msgspec.structs.replace(
            self,
            compiles=source.compiles,
            builds_with_torch=source.builds_with_torch,
            build_requires=source.build_requires,
            builds_with_pkg_resources=source.builds_with_pkg_resources,
            setup_needs=source.setup_needs,
        )


def parse_core_metadata(text: str) -> Declaration:
    """Only the headers are read: the description that follows them can be very long."""
    # Imported late, since a lock from the cache parses no metadata.
    from packaging.metadata import parse_email

    headers, *description = re.split(r"\n\r?\n", text, maxsplit=1)
    # Licences and classifiers are most of the rest, and parsing them is a tenth of a cold lock.
    fields, repeated = parse_email("\n".join(_NEEDED_HEADER.findall(f"\n{headers}")))
    is_described = bool("".join(description).strip() or "\nDescription: " in headers)

    def single(key: Literal["name", "version", "requires_python"]) -> str | None:
        value = fields.get(key) or repeated.get(key.replace("_", "-"), [""])[0]
        return " ".join(value.split()) or None

    if single("name") is None:
        return Declaration(broken="its metadata names no package")
    return Declaration(
        requires=tuple(" ".join(each.split()) for each in fields.get("requires_dist", ())),
        extras=tuple(extra.strip() for extra in fields.get("provides_extra", ())),
        requires_python=single("requires_python"),
        name=single("name"),
        version=single("version"),
        may_use_cuda=not is_described or any(word in text for word in ("CUDA", "cuda", "NVIDIA")),
    )


def changelog_url(text: str) -> str:
    """A project on GitHub that names no changelog has its page of releases."""
    from packaging.metadata import parse_email

    fields = parse_email(text)[0]
    urls = fields.get("project_urls", {})
    for label, url in urls.items():
        if re.search(r"change|release|what.?s.?new|history", label, re.IGNORECASE):
            return url
    homes = (*urls.values(), fields.get("home_page", ""))
    found = (re.match(r"https://github\.com/(?!sponsors/)[\w.-]+/[\w.-]+", url) for url in homes)
    return next((f"{each[0].removesuffix('.git')}/releases" for each in found if each), "")


def parse_dependency(text: str) -> Requirement:
    """Also takes what pip allowed before 24.1, such as `>=1.9.*`, `>=1<2` and `>=2011k`."""
    with suppress(ValueError):
        return parse_requirement(text)
    wanted, separator, marker = _without_slips(text).partition(";")
    with suppress(ValueError):
        return parse_requirement(_CLAUSE.sub(_modern_clause, wanted) + separator + marker)
    return parse_requirement(text)


def is_only_a_slip(text: str) -> bool:
    """uv mends these by itself, and refuses a version such as `2011k`."""
    try:
        parse_requirement(_without_slips(text))
    except ValueError:
        return False
    return True


def _without_slips(text: str) -> str:
    wanted, separator, marker = text.partition(";")
    wanted = re.sub(r"([<>~]=?\s*\d[\d.]*?)\.?\*", r"\1", wanted)
    wanted = re.sub(r"(?<=\d)\s*(?=[<>!~=]=?\s*\d)", ",", wanted)
    wanted = re.sub(r"""['"]|\.(?=\s*(?:[,)]|$))""", "", wanted)
    return wanted + separator + marker


def _modern_clause(clause: re.Match[str]) -> str:
    """The clause that allows the same valid versions as a legacy one did."""
    with suppress(InvalidSpecifier):
        return str(Specifier(clause[0]))
    operator, version = clause.groups()
    if operator == "==":
        return f"==={version}"
    if operator == "!=":
        return ">=0"
    numbered = re.fullmatch(r"(\d+(?:\.\d+)*)[-_.+]?(.*)", version)
    number, suffix = numbered.groups() if numbered else ("0", "")
    # The legacy order compared a suffix with the word "final": 2011d < 2011 < 2011k.
    if suffix.lower() > "final" and "+" not in version:
        return f">{number}" if operator[0] == ">" else f"<={number}"
    return f">={number}" if operator[0] == ">" else f"<{number}"


def split_by_extra(requires: Iterable[str]) -> dict[str, list[str]]:
    """Under "" go those that might apply with no extra."""
    groups: dict[str, list[str]] = {}
    for text in requires:
        groups.setdefault(_only_extra(text[text.find(";") :]), []).append(text)
    return groups


@cache
def _only_extra(marker: str) -> str:
    only = _ONLY_WITH_EXTRA.search(marker)
    return canonicalize_name(only[1]) if only else ""


def under_conditions(requirement: str, extra: str = "", marker: str = "") -> str:
    """The requirement with the extra and the marker added to its own marker."""
    wanted, _, own_marker = (part.strip() for part in requirement.partition(";"))
    conditions = [f"({each})" for each in (own_marker, marker) if each]
    if extra:
        conditions.append(f'extra == "{extra}"')
    return f"{wanted} ; {' and '.join(conditions)}" if conditions else wanted
