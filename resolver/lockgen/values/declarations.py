"""What a distribution declares about itself, before any target is considered."""

import re
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lockgen.values.requirements import parse_requirement

_ONLY_WITH_EXTRA = re.compile(
    r""";\s*(?:(?:\([^()]*\)|(?:(?! or )[^();])+) and )?extra\s*==\s*["']([\w.-]+)["']\s*$"""
)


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


def parse_core_metadata(text: str) -> Declaration:
    """Only the headers are read: the description that follows them can be very long."""
    headers = re.split(r"\r?\n\r?\n", text, maxsplit=1)[0]
    fields: dict[str, list[str]] = {}
    for key, value in re.findall(r"^([\w-]+):(.*(?:\n[ \t].*)*)", headers, re.MULTILINE):
        fields.setdefault(key.lower(), []).append(" ".join(value.split()))
    if "name" not in fields:
        return Declaration(broken="its metadata names no package")
    return Declaration(
        requires=tuple(fields.get("requires-dist", ())),
        extras=tuple(fields.get("provides-extra", ())),
        requires_python=fields.get("requires-python", [""])[0] or None,
        name=fields["name"][0],
        version=fields.get("version", [""])[0] or None,
    )


def parse_dependency(text: str) -> Requirement:
    """Also takes slips that the pip of old releases allowed, such as `>=1.9.*` and `>=1<2`."""
    with suppress(ValueError):
        return parse_requirement(text)
    wanted, separator, marker = text.partition(";")
    wanted = re.sub(r"([<>~]=?\s*\d[\d.]*?)\.?\*", r"\1", wanted)
    wanted = re.sub(r"(?<=\d)\s*(?=[<>!~=]=?\s*\d)", ",", wanted)
    wanted = re.sub(r"""['"]|\.(?=\s*(?:[,)]|$))""", "", wanted)
    with suppress(ValueError):
        return parse_requirement(wanted + separator + marker)
    return parse_requirement(text)


def split_by_extra(requires: Iterable[str]) -> dict[str, list[str]]:
    """Under "" go those that might apply with no extra."""
    groups: dict[str, list[str]] = {}
    for text in requires:
        only = _ONLY_WITH_EXTRA.search(text) if "extra" in text else None
        groups.setdefault(canonicalize_name(only[1]) if only else "", []).append(text)
    return groups


def under_conditions(requirement: str, extra: str = "", marker: str = "") -> str:
    wanted, _, own_marker = (part.strip() for part in requirement.partition(";"))
    conditions = [f"({each})" for each in (own_marker, marker) if each]
    if extra:
        conditions.append(f'extra == "{extra}"')
    return f"{wanted} ; {' and '.join(conditions)}" if conditions else wanted
